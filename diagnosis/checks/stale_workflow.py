"""A stored workflow no longer fits: its tools have changed, or it keeps failing."""

from collections import Counter
from collections.abc import Iterator

from ...tracing.conversation import Conversation
from ...tracing.events import LibraryStep
from ..findings import Finding
from .common import events, finding

FAILURES = 2
"""In a row. One may be the task's fault."""


def check(conversation: Conversation) -> Iterator[Finding]:
    """Once for each template, until it is stored anew."""
    failures = Counter[str]()
    reported: set[str] = set()
    for step in events(conversation, LibraryStep):
        if step.library != "workflow":
            continue
        name = ", ".join(step.names)
        if step.action == "store" or (step.action == "check" and step.passed):
            failures[name] = 0
        elif step.action == "check" and step.passed is False and name:
            failures[name] += 1
        if step.action == "store":
            reported.discard(name)
        if step.changed_tools:
            why = f"uses tools that have gone or changed since it was stored: {', '.join(step.changed_tools)}."
        elif failures[name] >= FAILURES:
            why = f"failed {failures[name]} times in a row{f': {step.reason[:160]}' if step.reason else '.'}"
        else:
            continue
        if name not in reported:
            reported.add(name)
            fix = "Drop the template, so that the agent plans the task afresh and stores the run that works."
            yield finding(conversation, "stale_workflow", step.turn, step.call, f"{name or 'A template'} {why}", fix)

"""A skill's tests all expect the same value, so a function that returns a constant passes them."""

from collections.abc import Iterator

from ...tracing.conversation import Conversation
from ...tracing.events import LibraryStep
from ..findings import Finding
from .common import events, finding


def check(conversation: Conversation) -> Iterator[Finding]:
    for step in events(conversation, LibraryStep):
        if step.library == "skill" and step.action in ("check", "discard") and len(set(step.expected)) == 1:
            subject = ", ".join(step.names) or (f'"{step.task[:120]}"' if step.task else "a skill")
            tests = "The only test" if len(step.expected) == 1 else f"Each of the {len(step.expected)} tests"
            value = step.expected[0][:80]
            message = f"{tests} for {subject} expects {value}, so a function that always returns it would pass."
            fix = f"Add a test whose expected value is not {value}."
            yield finding(conversation, "vacuous_test", step.turn, step.call, message, fix)

"""All that the front end shows of one conversation, as plain values. `web/model.js` reads it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from msgspec import Struct, structs

from ...diagnosis.findings import Diagnosed, Diagnosis, Finding
from ...diagnosis.kinds import KINDS
from ...diagnosis.pricing import call_cost, context_limit
from ...diagnosis.token_parts import token_parts
from ...tracing.conversation import Conversation, Purpose
from ...tracing.names import STAND_IN_MODEL
from ...tracing.store.rows import Mark
from .numbers import numbers_said
from .places import Places, Run
from .steps import Timeline

Json = dict[str, Any]

_CHANGING_ENDS = 6
"""How many runs at each end of a prompt may differ from the previous one while its middle counts as repeated."""


def view_model(diagnosed: Diagnosed, marks: Mapping[str, Mark]) -> Json:
    conversation, diagnosis = diagnosed.conversation, diagnosed.diagnosis or Diagnosis([], [])
    timeline = Timeline(conversation)
    places = Places(conversation, timeline, diagnosis.recalls)
    findings = [_finding(finding, timeline, marks) for finding in diagnosis.findings]
    return {
        "service": conversation.key.service,
        "id": conversation.key.id,
        "user": conversation.user,
        "window": named(conversation.window),
        "ranker": conversation.ranker,
        "stand_in": any(call.model == STAND_IN_MODEL for call in conversation.calls),
        "diagnosed": diagnosed.diagnosis is not None,
        "failures": diagnosis.failures,
        "problems": conversation.problems,
        "steps": timeline.steps,
        "turns": [named(turn) | {"step": timeline.answer_of_turn[turn.number]} for turn in conversation.turns],
        "entries": list(_entries(conversation, places)),
        "calls": list(_calls(conversation)),
        "events": [named(event) | {"type": type(event).__name__} for event in conversation.events],
        "cores": named(conversation.cores),
        "toolsets": named(conversation.toolsets),
        "numbers": named(numbers_said(conversation, timeline, places)),
        "recalls": named(diagnosis.recalls),
        "findings": sorted(findings, key=lambda finding: (finding["step"], finding["severity"])),
    }


def named(value: Any) -> Any:
    """The shared types encode as arrays, to keep the store small. The front end wants names, and no nulls."""
    if isinstance(value, Struct):
        return {name: named(field) for name, field in structs.asdict(value).items() if field is not None}
    if isinstance(value, list | tuple):
        return [named(item) for item in cast(Sequence[Any], value)]
    return value


def _finding(finding: Finding, timeline: Timeline, marks: Mapping[str, Mark]) -> Json:
    step = None if finding.call is None else timeline.of_call.get(finding.call)
    # A finding about an event names the next call, which may belong to a later turn.
    if step is None or timeline.steps[step].turn != finding.turn:
        step = timeline.answer_of_turn.get(finding.turn, 0)
    shown = {"key": finding.key, "step": step, "mark": marks.get(finding.key)}
    return named(finding) | KINDS[finding.kind]._asdict() | shown


def _entries(conversation: Conversation, places: Places) -> Iterator[Json]:
    in_other_calls = bytearray(len(conversation.entries))
    for call in conversation.calls:
        if call.purpose != "agent":
            for start, stop in (*call.prompt, *((entry, entry + 1) for entry in call.output)):
                in_other_calls[start:stop] = b"\1" * (stop - start)
    for index, entry in enumerate(conversation.entries):
        aside = in_other_calls[index] and index not in places.in_prompt and entry.kind not in ("person", "reply")
        placed = {"born": places.born[index], "stays": places.stays.get(index, ()), "aside": bool(aside)}
        yield named(entry.message) | {"kind": entry.kind, "turn": entry.turn, "tokens": entry.tokens} | placed


def _calls(conversation: Conversation) -> Iterator[Json]:
    latest: dict[Purpose, list[Run]] = {}
    for call, tokens in zip(conversation.calls, token_parts(conversation), strict=True):
        yield named(structs.replace(call, prompt=[])) | {
            "prompt": _after(latest.get(call.purpose, []), call.prompt),
            "parts": tokens.parts | {"unrecorded": tokens.unrecorded},
            "tokens": tokens.total if tokens.reported else tokens.total or None,
            "reported": tokens.reported,
            "cost": call_cost(call),
            "context_limit": context_limit(call),
        }
        if call.prompt:
            latest[call.purpose] = call.prompt


def _after(previous: list[Run], runs: list[Run]) -> Sequence[Run | Json]:
    """The runs, with those that repeat the previous prompt's given as one slice of it.

    A system prompt that changes at every turn cuts a full history into a run for each turn, which is quadratic in all.
    """
    for head, run in enumerate(runs[:_CHANGING_ENDS]):
        if len(runs) > 2 * _CHANGING_ENDS and run in previous:
            start = previous.index(run)
            most = min(len(runs) - head, len(previous) - start)
            for length in range(most, max(1, most - _CHANGING_ENDS), -1):
                if runs[head : head + length] == previous[start : start + length]:
                    return [*runs[:head], {"repeat": (start, start + length)}, *runs[head + length :]]
    return runs

"""All that the front end shows of one conversation, as plain values. `web/model.js` reads it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from msgspec import Struct, structs

from ...diagnosis.findings import Diagnosed, Diagnosis, Finding
from ...diagnosis.kinds import KINDS
from ...diagnosis.pricing import call_cost, context_limit
from ...diagnosis.token_parts import token_parts
from ...tracing.conversation import Conversation
from ...tracing.names import STAND_IN_MODEL
from ...tracing.store.rows import Mark
from .numbers import numbers_said
from .places import Places
from .steps import Timeline

Json = dict[str, Any]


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
    step = timeline.answer_of_turn.get(finding.turn, 0) if finding.call is None else timeline.of_call[finding.call]
    shown = {"key": finding.key, "step": step, "mark": marks.get(finding.key)}
    return named(finding) | KINDS[finding.kind]._asdict() | shown


def _entries(conversation: Conversation, places: Places) -> Iterator[Json]:
    aside = {
        entry
        for call in conversation.calls
        if call.purpose != "agent"
        for entry in (*call.prompt_entries(), *call.output)
        if entry not in places.stays and conversation.entries[entry].kind not in ("person", "reply")
    }
    for index, entry in enumerate(conversation.entries):
        placed = {"born": places.born[index], "stays": places.stays.get(index, ()), "aside": index in aside}
        yield named(entry.message) | {"kind": entry.kind, "turn": entry.turn, "tokens": entry.tokens} | placed


def _calls(conversation: Conversation) -> Iterator[Json]:
    for call, tokens in zip(conversation.calls, token_parts(conversation), strict=True):
        yield named(structs.replace(call, prompt=[])) | {
            "prompt": call.prompt,
            "parts": tokens.parts | {"unrecorded": tokens.unrecorded},
            "tokens": tokens.total if tokens.reported else tokens.total or None,
            "reported": tokens.reported,
            "cost": call_cost(call),
            "context_limit": context_limit(call),
        }

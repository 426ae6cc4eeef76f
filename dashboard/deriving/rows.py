"""Flattens a diagnosed conversation into the rows that lists, charts and alerts read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from ...diagnosis.findings import Diagnosed, Finding
from ...diagnosis.kinds import KINDS
from ...diagnosis.pricing import call_cost
from ...diagnosis.whatif import profile
from ...tracing.conversation import Conversation, ConversationKey, Turn
from ...tracing.events import LibraryStep
from ...tracing.store.derived_rows import (
    LIVE_WITHIN_NS,
    CallRow,
    Contents,
    DerivedRows,
    LibraryStepRow,
    Member,
    StoredConversation,
    StoredFinding,
    TurnVerdict,
)
from . import snapshots

TITLE_CHARACTERS = 120
QUOTE_CHARACTERS = 1000

Number = TypeVar("Number", int, float)


def _total(values: Iterable[Number | None]) -> Number | None:
    known = [value for value in values if value is not None]
    return sum(known[1:], known[0]) if known else None


def _cut(text: str | None, limit: int = QUOTE_CHARACTERS) -> str | None:
    return text if text is None or len(text) <= limit else f"{text[: limit - 1]}…"


def _call_rows(conversation: Conversation, members: Sequence[Member]) -> list[CallRow]:
    arrived = {member.trace_id: member.received_ns for member in members if member.live}
    return [
        CallRow(
            conversation.key.service,
            conversation.key.id,
            call.key,
            call.turn,
            call.purpose,
            call.start_ns,
            call.model,
            call.usage.input,
            call.usage.output,
            call.usage.cache_read,
            call_cost(call),
            has_content=not (call.gap and call.gap.what == "content"),
            live=call.trace_id in arrived and arrived[call.trace_id] - call.start_ns < LIVE_WITHIN_NS,
        )
        for call in conversation.calls
    ]


def _finding_row(conversation: Conversation, finding: Finding, turn: Turn | None, live: bool) -> StoredFinding:
    evidence = finding.evidence[0] if finding.evidence else None
    return StoredFinding(
        key=finding.key,
        service=conversation.key.service,
        conversation=conversation.key.id,
        user=conversation.user,
        kind=finding.kind,
        severity=KINDS[finding.kind].severity,
        turn=finding.turn,
        turn_key=finding.turn_key,
        time_ns=turn.start_ns if turn else conversation.start_ns,
        confidence=finding.confidence,
        message=finding.message,
        question=_cut(finding.question),
        answer=_cut(turn.answer) if turn else None,
        evidence=_cut(evidence.excerpt) if evidence else None,
        evidence_turn=evidence.turn if evidence and evidence.conversation is None else None,
        fix=" ".join(fix.text for fix in finding.fixes) or None,
        closed=turn.closed if turn else True,
        live=live,
    )


def _library_rows(conversation: Conversation) -> Iterator[LibraryStepRow]:
    key = conversation.key
    for step in (event for event in conversation.events if isinstance(event, LibraryStep)):
        for position, name in enumerate(step.names):
            # A composition saves its calls once, however many skills it uses.
            saved = step.calls_saved if position == 0 else None
            facts = step.task, step.description, step.body, step.passed, saved
            yield LibraryStepRow(key.service, key.id, step.time_ns, step.library, step.action, name, *facts)


def rows_of(diagnosed: Diagnosed, members: Sequence[Member], *, used_earlier: bool) -> DerivedRows:
    conversation, diagnosis = diagnosed.conversation, diagnosed.diagnosis
    key, window = conversation.key, conversation.window
    recalls, findings = (diagnosis.recalls, diagnosis.findings) if diagnosis else ([], [])
    turns = {turn.number: turn for turn in conversation.turns}
    calls = _call_rows(conversation, members)
    live_turns = {call.turn for call in calls if call.live}
    models = Counter(call.model for call in [c for c in calls if c.purpose == "agent"] or calls if call.model)
    opening = next((entry.message.text for entry in conversation.entries if entry.kind == "person"), None)
    row = StoredConversation(
        service=key.service,
        id=key.id,
        user=conversation.user,
        title=_cut(opening, TITLE_CHARACTERS),
        start_ns=conversation.start_ns,
        end_ns=conversation.end_ns,
        turns=len(turns),
        model_calls=len(calls),
        model=max(models, key=models.__getitem__, default=None),
        input_tokens=_total(call.input_tokens for call in calls),
        output_tokens=_total(call.output_tokens for call in calls),
        cost=_total(call.cost for call in calls),
        window=f"{window.size} {window.unit}" if window else None,
        run_group=conversation.run_group,
        diagnosed=diagnosis is not None,
        unjudged_turns=sum(recall.verdict == "cannot_judge" for recall in recalls),
        problem=next(iter([*(diagnosis.failures if diagnosis else ()), *conversation.problems]), None),
        received_ns=max(member.received_ns for member in members),
        used_earlier=used_earlier,
    )
    what_if = profile.encode(profile.profile_of(conversation, recalls)) if diagnosis else None
    snapshot = snapshots.encode(diagnosed)
    return DerivedRows(
        row,
        [Contents(snapshot.said, snapshot.packed, key.service, key.id, what_if)],
        calls,
        [TurnVerdict(key.service, key.id, r.turn, turns[r.turn].start_ns, r.verdict) for r in recalls],
        [_finding_row(conversation, f, turns.get(f.turn), f.turn in live_turns) for f in findings],
        list(_library_rows(conversation)),
    )


def failure_rows(key: ConversationKey, members: Sequence[Member], error: Exception) -> DerivedRows:
    """Keeps a conversation that could not be rebuilt in the list, with the reason."""
    received_ns = max(member.received_ns for member in members)
    unknown = dict.fromkeys(("user", "title", "model", "input_tokens", "output_tokens", "cost", "window", "run_group"))
    return DerivedRows(
        StoredConversation(
            service=key.service,
            id=key.id,
            start_ns=received_ns,
            end_ns=received_ns,
            turns=0,
            model_calls=0,
            diagnosed=True,
            unjudged_turns=0,
            problem=f"It could not be rebuilt ({type(error).__name__}); its spans are kept. Please report this.",
            received_ns=received_ns,
            used_earlier=False,
            **unknown,
        )
    )

"""Joins a conversation's fragments into what the agent saw and did."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import TypeVar

from msgspec.structs import replace

from ...memory.tokens import count_tokens, schema_tokens
from ..conversation import Conversation, ConversationKey, Gap, Purpose, Turn
from ..dialects.observed import NO_REPLY, Asked, Call, Observation, Settings, Stated, ToolRun
from .copies import without_copies
from .dialogue import LOST_SPANS
from .fragments import Fragment, Numbered
from .memory_tools import DEFAULT_TOOLS, MemoryTools
from .purposes import purposes_of
from .timeline import Timeline
from .window import inferred_window

Item = TypeVar("Item")

_UNREADABLE = Gap("spans", "A span of this turn could not be read. The conversation's problems say why.")
_start = attrgetter("start_ns")


def assemble(
    key: ConversationKey, fragments: Iterable[Fragment], tools: MemoryTools = DEFAULT_TOOLS
) -> Conversation | None:
    """None if there is no model call and no turn."""
    parts = sorted({part.link.id: part for part in fragments}.values(), key=attrgetter("link.start_ns", "link.id"))
    observations = sorted([seen for part in parts for seen in part.observations], key=_start)
    timeline = _play(observations, tools)
    turns = timeline.dialogue.turns
    if not timeline.calls and not turns:
        return None
    events = timeline.finish()

    problems = [problem for part in parts for problem in part.problems]
    _mark(turns, _holes([span for part in parts for span in part.numbered]), LOST_SPANS)
    _mark(turns, [start_ns for start_ns, _ in problems], _UNREADABLE)
    settings = [seen for seen in reversed(observations) if isinstance(seen, Settings)]
    role = timeline.uses.role
    return Conversation(
        key,
        parts[0].link.start_ns,
        max(part.end_ns for part in parts),
        timeline.history.entries,
        timeline.calls,
        turns,
        events,
        list(timeline.cores),
        [tuple(replace(tool, memory_role=role(tool.name)) for tool in toolset) for toolset in timeline.toolsets],
        [sum(count_tokens(block.text) for block in blocks) for blocks in timeline.cores],
        [schema_tokens(tool.schema for tool in toolset) for toolset in timeline.toolsets],
        _first(part.user for part in parts),
        _first(part.agent for part in parts),
        _first(stated.window for stated in settings) or inferred_window(timeline.samples),
        _first(stated.ranker for stated in settings),
        _first(stated.run_group for stated in settings),
        [problem for _, problem in problems],
    )


def _play(observations: list[Observation], tools: MemoryTools) -> Timeline:
    calls = without_copies(seen for seen in observations if isinstance(seen, Call))
    steps: list[tuple[Call, Purpose | None]] = list(zip(calls, purposes_of(calls), strict=True))
    if uncalled := list(_turns_without_calls(observations, [call for call, purpose in steps if purpose == "agent"])):
        steps = sorted([*((turn, None) for turn in uncalled), *steps], key=lambda step: step[0].start_ns)
    others = [seen for seen in observations if isinstance(seen, ToolRun | Stated)]
    timeline = Timeline(tools)
    taken = 0
    for call, purpose in steps:
        while taken < len(others) and _precedes(others[taken], call):
            timeline.note(others[taken])
            taken += 1
        timeline.add(call, purpose)
    for seen in others[taken:]:
        timeline.note(seen)
    return timeline


def _turns_without_calls(observations: list[Observation], calls: list[Call]) -> Iterator[Call]:
    """Each stated turn that has none of the agent's calls, in the form of the call that would have added it."""
    for asked in observations:
        if isinstance(asked, Asked):
            position = bisect_left(calls, asked.start_ns, key=_start)
            if position == len(calls) or calls[position].start_ns > asked.end_ns:
                yield Call(
                    trace_id=asked.trace_id,
                    span_id=asked.span_id,
                    start_ns=asked.start_ns,
                    end_ns=asked.start_ns,
                    prompt=asked.question and (asked.question,),
                    output=asked.answer or NO_REPLY,
                    continues=True,
                    run_start_ns=asked.start_ns,
                    run_ended=True,
                )


def _first(values: Iterable[Item | None]) -> Item | None:
    return next(filter(None, values), None)


def _precedes(seen: Observation, call: Call) -> bool:
    """Clocks that count whole milliseconds give ties. Of two that start together, the one to end first came first."""
    if seen.start_ns != call.start_ns:
        return seen.start_ns < call.start_ns
    return seen.end_ns <= call.end_ns or isinstance(seen, Stated) or seen.span_id == call.within


def _holes(spans: list[Numbered]) -> Iterable[int]:
    """For each break in the numbering, a time within the turn that it leaves in doubt."""
    spans.sort(key=attrgetter("session", "number"))
    present = {(span.session, span.number) for span in spans}
    turn_end = 0
    for before, span in pairwise([Numbered("", 0, None, 0), *spans]):
        if span.session != before.session:
            before, turn_end = Numbered(span.session, 0, None, 0), 0
        # A loss that the previous turn's own count explains is not held against this one.
        if span.number > max(before.number, turn_end if span.last else 0) + 1:
            yield span.start_ns
        if span.last:
            turn_end = span.last
            if (span.session, span.last) not in present:
                yield span.start_ns


def _mark(turns: Sequence[Turn], times: Iterable[int], gap: Gap) -> None:
    for time_ns in times if turns else ():
        turn = turns[max(bisect_right(turns, time_ns, key=attrgetter("start_ns")) - 1, 0)]
        turn.gap = turn.gap or gap

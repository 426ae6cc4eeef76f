"""Joins a conversation's fragments into what the agent saw and did."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import TypeVar

from msgspec.structs import replace

from ...memory.messages import Message
from ..conversation import Block, Conversation, ConversationKey, EntryKind, Gap, ModelCall, Purpose, Tool, Turn
from ..dialects.observed import Call, Observation, Settings, Stated, ToolRun
from ..events import CoreEdit, Event, PageOut, Summary, Trigger
from ..spans import call_key
from .context import Context
from .copies import without_copies
from .dialogue import LOST_SPANS, Dialogue
from .fragments import Fragment, Numbered
from .history import History
from .memory_tools import MemoryTools
from .purposes import purposes_of
from .runs import Runs, cut, extend, shared_length
from .tool_uses import ToolUses
from .window import Sample, inferred_window

Item = TypeVar("Item")

_UNREADABLE = Gap("spans", "A span of this turn could not be read. The conversation's problems say why.")
_ASIDE_KINDS: dict[str, EntryKind] = {"system": "instructions", "tool": "tool_result"}


def assemble(
    key: ConversationKey, fragments: Iterable[Fragment], tools: MemoryTools = MemoryTools()
) -> Conversation | None:
    """None if there is no model call."""
    parts = sorted(
        {fragment.link.id: fragment for fragment in fragments}.values(), key=attrgetter("link.start_ns", "link.id")
    )
    observations = sorted((seen for part in parts for seen in part.observations), key=attrgetter("start_ns"))
    calls = without_copies(seen for seen in observations if isinstance(seen, Call))
    if not calls:
        return None
    assembly = _Assembly(tools)
    others = [seen for seen in observations if isinstance(seen, ToolRun | Stated)]
    taken = 0
    for call, purpose in zip(calls, purposes_of(calls), strict=True):
        while taken < len(others) and _precedes(others[taken], call):
            assembly.note(others[taken])
            taken += 1
        assembly.add_call(call, purpose)
    for seen in others[taken:]:
        assembly.note(seen)
    events = assembly.finish()

    turns = assembly.dialogue.turns
    problems = [problem for part in parts for problem in part.problems]
    _mark(turns, _holes([span for part in parts for span in part.numbered]), LOST_SPANS)
    _mark(turns, [start_ns for start_ns, _ in problems], _UNREADABLE)
    settings = [seen for seen in reversed(observations) if isinstance(seen, Settings)]
    return Conversation(
        key,
        parts[0].link.start_ns,
        max(part.end_ns for part in parts),
        assembly.history.entries,
        assembly.calls,
        turns,
        events,
        list(assembly.cores),
        [
            tuple(replace(tool, memory_role=assembly.uses.role(tool.name)) for tool in tools)
            for tools in assembly.toolsets
        ],
        _first(part.user for part in parts),
        _first(part.agent for part in parts),
        _first(stated.window for stated in settings) or inferred_window(assembly.samples),
        _first(stated.ranker for stated in settings),
        _first(stated.run_group for stated in settings),
        [problem for _, problem in problems],
    )


def _first(values: Iterable[Item | None]) -> Item | None:
    return next(filter(None, values), None)


def _precedes(seen: Observation, call: Call) -> bool:
    """Clocks that count whole milliseconds give ties, in which what ends no later than the call begins came first."""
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


class _Assembly:
    def __init__(self, tools: MemoryTools) -> None:
        self.calls: list[ModelCall] = []
        self.history = History()
        self.uses = ToolUses(self.history.entries, tools)
        self.dialogue = Dialogue(self.history, self.uses, self.calls)
        self.cores: dict[tuple[Block, ...], int] = {}
        self.toolsets: dict[tuple[Tool, ...], int] = {}
        self.samples: list[Sample] = []
        self._context = Context(self.history, self.dialogue)
        self._events: list[Event] = []
        self._pending: list[tuple[ToolRun | Stated, int]] = []
        """What happened since the agent's last call, whose turn the next call will settle."""
        self._last: Call | None = None
        self._last_position = 0
        self._asides: dict[Message, int] = {}
        self._aside_prompts: dict[Message, tuple[tuple[Message, ...], Runs]] = {}

    def note(self, seen: ToolRun | Stated) -> None:
        if isinstance(seen, Stated) or not self.uses.attach(seen):
            self._pending.append((seen, len(self.calls)))

    def add_call(self, call: Call, purpose: Purpose) -> None:
        made = ModelCall(
            call_key(call.trace_id, call.span_id),
            call.trace_id,
            call.span_id,
            call.start_ns,
            call.end_ns,
            len(self.dialogue.turns),
            purpose,
            call.model,
            call.provider,
            [],
            [],
            call.usage,
            agent_estimate=call.agent_estimate,
            context_limit=call.context_limit,
            gap=call.gap,
            error=call.error,
        )
        if call.tools:
            if call.tools not in self.toolsets:
                for tool in call.tools:
                    self.uses.describe(tool.name, tool.description)
            made.tools = self.toolsets.setdefault(call.tools, len(self.toolsets))
        if purpose == "agent":
            self._agent_call(call, made)
        else:
            self._aside(call, made)
        self.calls.append(made)

    def _agent_call(self, call: Call, made: ModelCall) -> None:
        dialogue, position = self.dialogue, len(self.calls)
        turns_before = len(dialogue.turns)
        stated = [seen.event for seen, _ in self._pending if isinstance(seen, Stated)]
        is_triggered = any(isinstance(event, Trigger) for event in stated)
        if is_triggered:
            dialogue.trigger()
        inferred: list[Event] = []
        if call.prompt is not None:
            inferred = self._context.read(call, call.prompt, made, position)
            self.samples.append(
                Sample.of(inferred, self.history.entries, self._context.size, len(dialogue.turns) > turns_before, call)
            )
            inferred += dialogue.notices
            if self._context.blocks:
                made.core = self.cores.setdefault(self._context.blocks, len(self.cores))
        elif not is_triggered and (dialogue.in_turn or self._last is None or call.trace_id != self._last.trace_id):
            dialogue.take_unseen(call, made.key)
        self._events += _unstated(inferred, stated) if stated else inferred
        made.turn = len(dialogue.turns)
        if dialogue.in_turn:
            turn = dialogue.turns[-1]
            turn.calls.append(position)
            turn.gap = turn.gap or made.gap
        if self._pending or self._last_position + 1 < position:
            self._settle(call, turns_before, shows_page_outs=call.prompt is not None and not call.lost)
        made.output = dialogue.reply(call)
        self._last, self._last_position = call, position

    def _settle(self, following: Call | None, earlier_turn: int, shows_page_outs: bool) -> None:
        """Gives a turn to all that happened between the agent's last call and the `following` one."""
        later_turn = len(self.dialogue.turns)

        def turn_of(trace_id: str, start_ns: int, looks_ahead: bool) -> int:
            with_last = self._last is not None and trace_id == self._last.trace_id
            with_next = following is not None and trace_id == following.trace_id
            if with_last != with_next:
                return later_turn if with_next else earlier_turn
            if following and with_next and self._last and following.run_start_ns not in (None, self._last.run_start_ns):
                looks_ahead = start_ns >= (following.run_start_ns or 0)
            return later_turn if looks_ahead else earlier_turn

        for made in self.calls[self._last_position + (self._last is not None) :]:
            made.turn = turn_of(made.trace_id, made.start_ns, looks_ahead=made.purpose == "summary")
        for seen, position in self._pending:
            if isinstance(seen, Stated):
                turn = turn_of(seen.trace_id, seen.start_ns, looks_ahead=not isinstance(seen.event, CoreEdit))
                event = replace(seen.event, turn=turn, call=position, time_ns=seen.start_ns)
                if isinstance(event, PageOut):
                    event.entries = [] if shows_page_outs else self.history.remove(seen.messages)
                if not isinstance(event, PageOut) or event.entries:
                    self._events.append(event)
            elif not self.uses.attach_within(seen):
                is_search = (seen.role or self.uses.described(seen.name)) != "write"
                # Until its own turn's call arrives, a search must not be credited to the turn before.
                if following or not is_search or (self._last and seen.trace_id == self._last.trace_id):
                    self.uses.add(seen, turn_of(seen.trace_id, seen.start_ns, is_search), position)
        self._pending.clear()

    def _aside(self, call: Call, made: ModelCall) -> None:
        if prompt := call.prompt:
            earlier, runs = self._aside_prompts.get(prompt[0], ((), []))
            shared = shared_length(earlier, 0, prompt)
            made.prompt = extend(cut(runs, 0, len(earlier) - shared)[1], map(self._aside_entry, prompt[shared:]))
            self._aside_prompts[prompt[0]] = prompt, made.prompt
        if call.output and (call.output.text or call.output.tool_calls):
            made.output = [self._aside_entry(call.output)]

    def _aside_entry(self, message: Message) -> int:
        if (entry := self._asides.get(message)) is None:
            kind = "tool_call" if message.tool_calls else _ASIDE_KINDS.get(message.role, "notice")
            entry = self._asides[message] = self.history.add(message, kind, len(self.dialogue.turns), apart=True)
        return entry

    def finish(self) -> list[Event]:
        turns, last = self.dialogue.turns, self._last
        self._settle(None, len(turns), shows_page_outs=False)
        if turns and last:
            is_own_root = last.run_start_ns is None
            is_unfinished = is_own_root and (self.dialogue.awaits_tools or bool(last.error)) and not turns[-1].answer
            turns[-1].closed = not self.dialogue.in_turn or (last.run_ended and not is_unfinished)
        return sorted([*self._events, *self.uses.events()], key=attrgetter("call", "time_ns"))


def _unstated(inferred: list[Event], stated: list[Event]) -> list[Event]:
    """The agent's own account of an event stands in place of ours. Prompts are the better witness of what left them."""
    told = {(type(e), getattr(e, "block", None)) for e in stated if not isinstance(e, PageOut | Summary)}
    return [event for event in inferred if (type(event), getattr(event, "block", None)) not in told]

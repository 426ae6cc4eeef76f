"""Takes a conversation's calls, tool runs and stated events in order of time, and gives each its turn."""

from operator import attrgetter

from msgspec.structs import replace

from ...memory.messages import Message
from ..conversation import Block, EntryKind, ModelCall, Purpose, Tool
from ..dialects.observed import Call, Stated, ToolRun
from ..events import CoreEdit, Event, PageOut, Summary, Trigger
from ..spans import call_key
from .context import Context
from .dialogue import Dialogue
from .history import History
from .memory_tools import MemoryTools
from .purposes import SUMMARY_MATCH
from .runs import Runs, cut, extend, shared_length
from .tool_uses import ToolUses
from .window import Sample

_ASIDE_KINDS: dict[str, EntryKind] = {"system": "instructions", "tool": "tool_result"}


class Timeline:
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
        self._last: Call | None = None
        # What happened since the agent's last call. Its next call tells whether a new turn had begun.
        self._pending: list[tuple[ToolRun | Stated, int]] = []
        self._pending_calls: list[ModelCall] = []
        self._written: str | None = None
        self._asides: dict[Message, int] = {}
        self._aside_prompts: dict[Message, tuple[tuple[Message, ...], Runs]] = {}

    def note(self, seen: ToolRun | Stated) -> None:
        if isinstance(seen, Stated) or not self.uses.attach(seen):
            self._pending.append((seen, len(self.calls)))

    def add(self, call: Call, purpose: Purpose | None) -> None:
        """With no purpose, it stands for a turn and was never made."""
        made = ModelCall(
            call_key(call.trace_id, call.span_id),
            call.trace_id,
            call.span_id,
            call.start_ns,
            call.end_ns,
            len(self.dialogue.turns),
            purpose or "agent",
            call.model,
            call.provider,
            [],
            [],
            call.usage,
            tools=self._toolset(call.tools) if call.tools else None,
            agent_estimate=call.agent_estimate,
            context_limit=call.context_limit,
            gap=call.gap,
            error=call.error,
        )
        if made.purpose == "agent":
            self._agent_call(call, made)
        else:
            self._aside(call, made)
        if purpose == "agent" and self.dialogue.in_turn:
            turn = self.dialogue.turns[-1]
            turn.calls.append(len(self.calls))
            turn.gap = turn.gap or made.gap
        if purpose:
            self.calls.append(made)

    def finish(self) -> list[Event]:
        dialogue, last = self.dialogue, self._last
        self._settle(None, len(dialogue.turns))
        if dialogue.turns and last:
            turn = dialogue.turns[-1]
            # A call that is its own root has ended, which says nothing of its turn.
            is_midway = last.run_start_ns is None and not turn.answer and (dialogue.awaits_tools or bool(last.error))
            turn.closed = not dialogue.in_turn or (last.run_ended and not is_midway)
        return sorted([*self._events, *self.uses.events()], key=attrgetter("call", "time_ns"))

    def _toolset(self, tools: tuple[Tool, ...]) -> int:
        if (index := self.toolsets.get(tools)) is None:
            index = self.toolsets[tools] = len(self.toolsets)
            for tool in tools:
                self.uses.describe(tool.name, tool.description)
        return index

    def _agent_call(self, call: Call, made: ModelCall) -> None:
        dialogue, context = self.dialogue, self._context
        turns_before = len(dialogue.turns)
        stated = [seen.event for seen, _ in self._pending if isinstance(seen, Stated)]
        is_triggered = bool(stated) and any(isinstance(event, Trigger) for event in stated)
        dialogue.in_turn = dialogue.in_turn and not is_triggered
        if call.prompt is not None:
            events = context.read(call, call.prompt, made, len(self.calls), self._written)
            opens_turn = len(dialogue.turns) > turns_before
            self.samples.append(Sample.of(events, self.history.entries, context.size, opens_turn, call))
            events += dialogue.notices
            self._events += _unstated(events, stated) if stated else events
            if context.blocks:
                made.core = self.cores.setdefault(context.blocks, len(self.cores))
        elif not is_triggered and (dialogue.in_turn or self._last is None or call.trace_id != self._last.trace_id):
            dialogue.take_unseen(call, made.key)
        made.turn = len(dialogue.turns)
        self._settle(call, turns_before)
        made.output = dialogue.reply(call)
        self._last = call

    def _settle(self, following: Call | None, earlier_turn: int) -> None:
        """Gives a turn to all that happened between the agent's last call and the `following` one."""
        later_turn = len(self.dialogue.turns)
        for made in self._pending_calls:
            is_later = self._goes_with(following, made.trace_id, made.start_ns, made.purpose == "summary")
            made.turn = later_turn if is_later else earlier_turn
        for seen, position in self._pending:
            if isinstance(seen, Stated):
                is_later = self._goes_with(
                    following, seen.trace_id, seen.start_ns, not isinstance(seen.event, CoreEdit)
                )
                self._state(seen, later_turn if is_later else earlier_turn, position, following)
            elif not self.uses.attach_within(seen):
                is_search = (seen.role or self.uses.described(seen.name)) != "write"
                is_later = self._goes_with(following, seen.trace_id, seen.start_ns, is_search)
                # Until its own turn's call arrives, a search must not be credited to the turn before.
                if following or not is_search or not is_later:
                    self.uses.add(seen, later_turn if is_later else earlier_turn, position)
        self._pending.clear()
        self._pending_calls.clear()
        self._written = None

    def _goes_with(self, following: Call | None, trace_id: str, start_ns: int, prepares: bool) -> bool:
        """Traces and runs decide. Where they cannot, what `prepares` a prompt goes with the call after it."""
        last = self._last
        is_with_last = last is not None and trace_id == last.trace_id
        is_with_next = following is not None and trace_id == following.trace_id
        if is_with_last != is_with_next:
            return is_with_next
        if last and following and is_with_next and following.run_start_ns not in (None, last.run_start_ns):
            return start_ns >= (following.run_start_ns or 0)
        return prepares

    def _state(self, stated: Stated, turn: int, position: int, following: Call | None) -> None:
        event = replace(stated.event, turn=turn, call=position, time_ns=stated.start_ns)
        if isinstance(event, PageOut):
            # The next prompt is the better witness of what left it, and gives every agent the same page-outs.
            is_witnessed = following is not None and following.prompt is not None and not following.continues
            event.entries = [] if is_witnessed else self.history.remove(stated.messages)
            if not event.entries:
                return
        self._events.append(event)

    def _aside(self, call: Call, made: ModelCall) -> None:
        if prompt := call.prompt:
            earlier, runs = self._aside_prompts.get(prompt[0], ((), []))
            shared = shared_length(earlier, 0, prompt)
            made.prompt = extend(cut(runs, 0, len(earlier) - shared)[1], map(self._aside_entry, prompt[shared:]))
            self._aside_prompts[prompt[0]] = prompt, made.prompt
        if call.output and (call.output.text or call.output.tool_calls):
            made.output = [self._aside_entry(call.output)]
            if made.purpose == "summary":
                self._written = call.output.text.strip()[:SUMMARY_MATCH]
        self._pending_calls.append(made)

    def _aside_entry(self, message: Message) -> int:
        if (entry := self._asides.get(message)) is None:
            kind = "tool_call" if message.tool_calls else _ASIDE_KINDS.get(message.role, "notice")
            entry = self._asides[message] = self.history.add(message, kind, len(self.dialogue.turns), apart=True)
        return entry


def _unstated(inferred: list[Event], stated: list[Event]) -> list[Event]:
    """The agent's own account of a heartbeat, warning, trigger or core edit stands in place of ours."""

    def subject(event: Event) -> object:
        return event.block if isinstance(event, CoreEdit) else type(event)

    told = {subject(event) for event in stated if not isinstance(event, PageOut | Summary)}
    return [event for event in inferred if subject(event) not in told]

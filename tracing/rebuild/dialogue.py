"""Follows the agent's prompts in order: which messages are new, which begin a turn, and which left."""

from hashlib import blake2b
from itertools import takewhile

from ...memory.messages import Message
from ..conversation import EntryKind, Gap, ModelCall, Turn
from ..dialects.observed import Call
from ..dialects.values import as_dict, count, decoded, label
from ..dialects.wording import notice_of
from ..events import Event, Heartbeat, Pressure, Trigger
from .history import Alignment, History
from .kinds import kind_of
from .runs import Runs, extend
from .tool_uses import ToolUses

LOST_SPANS = Gap(
    "spans",
    "Spans of this turn never arrived. Flush the exporter before the process exits, turn sampling off, "
    "and raise OTEL_BSP_MAX_QUEUE_SIZE if the queue fills.",
)

_TOOL_FINISHES = ("tool_calls", "tool_call", "tool-calls", "tool_use", "function_call")
_SPEAKING_TOOLS = ("send_message", "final_answer")


def _history_length(kinds: list[EntryKind], last_question: int | None, call: Call) -> int:
    """Of a first prompt only the last question is a turn, and none if a notice has set the agent going since."""
    if call.lost == "end":
        return len(kinds)
    if last_question is None or (kinds[-1] == "notice" and "reply" in kinds[last_question:]):
        return len(kinds) - 1
    return last_question


class Dialogue:
    def __init__(self, history: History, uses: ToolUses, calls: list[ModelCall]) -> None:
        self.turns: list[Turn] = []
        self.notices: list[Event] = []
        """Events read from the newest prompt's notices."""
        self.in_turn = False
        """False while the agent acts on something other than a person's message."""
        self.awaits_tools = False
        self._history, self._uses, self._calls = history, uses, calls
        self._last: Call | None = None
        self._spoken: list[str] = []
        self._is_answered = False
        self._speaks_by_tool = False

    def take(self, found: Alignment, call: Call, key: str) -> Runs:
        """Makes entries and turns for what is new in a prompt, and returns all of its entries."""
        self.notices = []
        turns_before = len(self.turns)
        runs = extend(found.kept, self._place_scattered(found.scattered))
        kinds: list[EntryKind] = [kind_of(message) for message in found.fresh]
        last_question = max((n for n, kind in enumerate(kinds) if kind == "person"), default=None)
        history_end = 0 if self._last else _history_length(kinds, last_question, call)
        owed = self._owed_questions(kinds, call) if "person" in kinds else {}
        number = len(self.turns)
        for position, (message, kind) in enumerate(zip(found.fresh, kinds, strict=True)):
            if position < history_end:
                entry = self._history.add(message, kind, 0)
            elif position in owed:
                entry = self._late_question(message, number := owed[position])
            elif kind == "person":
                entry = self._question(message, call, key, is_asked_now=position == last_question)
                number = len(self.turns)
            elif kind in ("injected", "summary"):
                entry = self._history.add(message, kind, len(self.turns) + (position < (last_question or 0)))
            else:
                entry = self._history.add(message, kind, number)
                if number == len(self.turns):
                    self._follow(message, kind, entry, call)
                elif kind == "reply":
                    self.turns[number - 1].answer = message.text
            extend(runs, (entry,))
        if call.lost == "end" and len(self.turns) == turns_before:
            self.take_unseen(call, key)
        elif not found.fresh and found.after and self._is_answered:
            self._spoken, self._is_answered = [], False  # regenerated
        return runs

    def take_unseen(self, call: Call, key: str) -> None:
        """With no question to read, a call begins a turn unless the one before it left work to do."""
        last = self._last
        if last is None or not self.in_turn:
            begins = True
        elif last.run_start_ns is not None and call.run_start_ns is not None and last.trace_id != call.trace_id:
            begins = not (last.output and last.output.tool_calls and call.previous_response_id)
        elif last.output is None and last.finish_reason is None and not last.error:
            begins = (last.trace_id, last.run_start_ns) != (call.trace_id, call.run_start_ns)
        else:
            begins = not self.awaits_tools and not last.error
        if begins:
            self._begin_turn(key, call, None)

    def reply(self, call: Call) -> list[int]:
        """Takes a call's output, and returns its entries."""
        self._last = call
        output = call.output
        self.awaits_tools = bool(output and output.tool_calls) or call.finish_reason in _TOOL_FINISHES
        if output is None or not (output.text or output.tool_calls):
            return []
        kind = "tool_call" if output.tool_calls else "reply"
        entry = self._history.add(output, kind, len(self.turns))
        self._history.append(output, entry)
        if output.tool_calls:
            self._uses.requested(output, len(self.turns), len(self._calls) + 1, call.end_ns)
        self._answer(output)
        return [entry]

    def _owed_questions(self, kinds: list[EntryKind], call: Call) -> dict[int, int]:
        """Pairs new messages with the latest turns, which began in calls whose prompts did not show the question."""
        numbers = [turn.number for turn in takewhile(lambda turn: turn.question is None, reversed(self.turns))]
        positions = [position for position, kind in enumerate(kinds) if kind == "person"]
        if call.lost == "end":  # cut prompts show each question only later, as the window slides
            return dict(zip(positions, reversed(numbers), strict=False))
        if positions and "tool_call" not in kinds[positions[-1] :] and not (self._last and self._last.error):
            positions.pop()  # this call's own question
        return dict(zip(reversed(positions), numbers, strict=False))

    def _question(self, message: Message, call: Call, key: str, is_asked_now: bool) -> int:
        entry = self._history.add(message, "person", len(self.turns) + 1)
        if not is_asked_now:
            key = blake2b(f"{key}{len(self.turns)}".encode(), digest_size=8).hexdigest()
        self._begin_turn(key, call, entry)
        return entry

    def _begin_turn(self, key: str, call: Call, question: int | None) -> None:
        earliest = self._last.end_ns if self._last else 0
        # A run that began before the last call ended holds several turns, and does not say when this one began.
        start_ns = (
            call.run_start_ns if call.run_start_ns is not None and call.run_start_ns >= earliest else call.start_ns
        )
        if self.turns:
            before = self.turns[-1]
            before.closed = True
            if before.answer and not before.calls and before.start_ns == start_ns:  # known only from this prompt
                before.gap = LOST_SPANS
        self.turns.append(Turn(len(self.turns) + 1, key, start_ns, question, None, [], False))
        self.in_turn, self._spoken, self._is_answered = True, [], False

    def _follow(self, message: Message, kind: EntryKind, entry: int, call: Call) -> None:
        if kind == "tool_result":
            self._uses.answered(message, entry)
        elif kind in ("reply", "tool_call"):  # the model wrote it in a call whose output is not on record
            if message.tool_calls:
                self._uses.requested(message, len(self.turns), len(self._calls), call.start_ns)
            if not self._is_answered:
                self._answer(message)
        elif kind == "notice":
            self._notice(notice_of(message.text) or {}, call)

    def _notice(self, fields: dict[str, object], call: Call) -> None:
        place = len(self.turns), len(self._calls), call.start_ns
        kind = label(fields, "type") or ""
        if kind == "heartbeat":
            self.notices.append(Heartbeat(*place, label(fields, "reason")))
        elif kind == "memory_pressure" or "trim" in (label(fields, "message") or ""):
            self.notices.append(Pressure(*place, count(fields, "tokens"), count(fields, "budget", "limit")))
            self.in_turn = self.in_turn and not self._is_answered
        elif kind not in ("system_alert", "system_message") or not self._is_working(call):
            self.notices.append(Trigger(*place, kind))
            self.in_turn = False

    def _is_working(self, call: Call) -> bool:
        """The turn is unanswered, and this call is part of the run that is answering it."""
        if not self.in_turn or self._is_answered:
            return False
        return call.run_start_ns is None or call.run_start_ns <= self.turns[-1].start_ns or not self.turns[-1].answer

    def _answer(self, message: Message) -> None:
        if not self.in_turn:
            return
        sent = [
            label(as_dict(decoded(call.arguments)), "message", "answer")
            for call in message.tool_calls
            if call.name in _SPEAKING_TOOLS
        ]
        spoken = [text for text in sent if text] if message.tool_calls else [message.text]
        self._spoken += spoken
        self._is_answered = self._is_answered or bool(spoken)
        self._speaks_by_tool = self._speaks_by_tool or any(sent)
        # Words beside a tool call stand as the answer until a proper one comes, unless they are an inner monologue.
        aside = None if self._speaks_by_tool or self._offers_speaking_tool() else message.text
        self.turns[-1].answer = "\n".join(self._spoken) or aside or self.turns[-1].answer

    def _offers_speaking_tool(self) -> bool:
        return any(tool.name in _SPEAKING_TOOLS for tool in (self._last and self._last.tools) or ())

    def _place_scattered(self, scattered: list[int | Message]) -> list[int]:
        """Gives entries, in place, to the messages that turn up for the first time among older ones."""
        turn = len(self.turns)
        placed: list[int] = []
        for item in reversed(scattered):
            if isinstance(item, int):
                entry = self._history.entries[item]
                turn = turn if entry.kind == "summary" else max(entry.turn - (entry.kind == "person"), 0)
            elif (kind := kind_of(item)) == "person":
                item = self._late_question(item, turn)
            else:
                item = self._history.add(item, kind, len(self.turns) if kind in ("summary", "injected") else turn)
            placed.append(item)
        placed.reverse()
        scattered[:] = placed
        return placed

    def _late_question(self, message: Message, number: int) -> int:
        history = self._history
        turn = self.turns[number - 1] if number else None
        if turn is None or turn.question is None:
            entry = history.add(message, "person", number)
            if turn:
                turn.question = entry
            return entry
        sent = history.entries[turn.question].message.text
        if message.text not in sent or not turn.calls:
            return history.add(message, "injected", len(self.turns))
        # The question was sent inside a template with retrieved text, and kept without it.
        wrapping = history.add(
            Message("user", sent.replace(message.text, "", 1).strip()), "injected", number, apart=True
        )
        history.reword(turn.question, message)
        for call in turn.calls:
            self._calls[call].prompt = [*self._calls[call].prompt, (wrapping, wrapping + 1)]
        return turn.question

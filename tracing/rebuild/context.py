"""Turns each of the agent's prompts into entries, and the differences between prompts into events."""

from ...memory.messages import Message
from ...memory.tokens import message_tokens
from ..conversation import Block, EntryKind, Gap, ModelCall
from ..dialects.gaps import PROVIDER_HISTORY
from ..dialects.observed import Call
from ..dialects.wording import summary_section
from ..events import CoreEdit, Event, PageOut, Summary
from .core import blocks_in
from .dialogue import Dialogue
from .history import Alignment, History
from .kinds import kind_of
from .runs import cut, extend, joined

_UNRECORDED_HISTORY = Gap(
    "provider_history",
    "The token counts show history that the span leaves out. Record whole prompts (in pydantic-ai, "
    "include_message_history=True), and send the history with each request.",
)
_WINDOW_KINDS = ("person", "reply", "tool_call", "tool_result", "notice")


class Context:
    def __init__(self, history: History, dialogue: Dialogue) -> None:
        self.blocks: tuple[Block, ...] = ()
        self.size = 0
        """How many messages the newest prompt holds after its system messages and summary."""
        self._history, self._dialogue = history, dialogue
        self._head: list[Message] = []
        self._head_entries: list[int] = []
        self._summary: int | None = None
        self._summary_section: str | None = None
        self._last: Call | None = None
        self._held_at_provider: Gap | None = None

    def read(
        self, call: Call, prompt: tuple[Message, ...], into: ModelCall, position: int, written: str | None
    ) -> list[Event]:
        """Sets the prompt of `into`, the model call at `position`. `written` is what a summariser just wrote."""
        history = self._history
        head = self._head_of(prompt, written)
        body = list(prompt)
        del body[: len(head)]
        first_new = len(history.entries)
        found, view = self._align(call, body, into)
        if not head and (call.continues or call.previous_response_id or call.lost):
            head = self._head
        head_is_new, blocks = head != self._head, self.blocks
        if head_is_new:
            self._replace_head(head, written)
        head_end = len(history.entries)

        newest_kept = found.kept[-1][1] - 1 if found.kept else None
        runs = self._dialogue.take(found, call, into.key)
        history.show(view, runs)
        into.prompt = joined(extend([], self._head_entries), runs)
        self.size = len(view)
        turn = len(self._dialogue.turns)
        for entry in history.entries[first_new:head_end]:
            entry.turn = turn
        if call.core is not None:
            self.blocks = call.core
        elif head_is_new:
            self.blocks = tuple(block for message in head for block in blocks_in(message.text))

        place = turn, position, call.start_ns
        left = self._left(found, newest_kept, first_new) if found.before or found.after else []
        events: list[Event] = [PageOut(*place, left)] if left else []
        if (summary := self._new_summary(first_new, head_is_new, written)) is not None:
            previous = [] if self._summary is None or into.saw(self._summary) else [self._summary]
            if self._last:
                events.append(Summary(*place, summary, previous + left))
            self._summary = summary if history.entries[summary].kind == "summary" else None
        elif written and left and self._summary is not None and into.saw(self._summary):
            events.append(Summary(*place, self._summary, left))  # it came out word for word as before
        if self._last and blocks is not self.blocks:
            before = {block.name: block.text for block in blocks}
            after = {block.name: block.text for block in self.blocks}
            changed = [name for name in before | after if before.get(name, "") != after.get(name, "")]
            events += [CoreEdit(*place, name, before.get(name, ""), after.get(name, "")) for name in changed]
        self._last = call
        return events

    def _head_of(self, prompt: tuple[Message, ...], written: str | None) -> list[Message]:
        """The system messages that open a prompt, and any summary or retrieved memory straight after them."""
        for position, message in enumerate(prompt):
            if message.role == "system" or message in self._head:
                continue
            if position == len(prompt) - 1 or _kind_in_head(message, position, written) not in ("summary", "injected"):
                return list(prompt[:position])
        return list(prompt)

    def _replace_head(self, head: list[Message], written: str | None) -> None:
        known = dict(zip(self._head, self._head_entries, strict=True))
        entries: list[int] = []
        for position, message in enumerate(head):
            if (entry := known.pop(message, None)) is None:
                entry = self._history.add(message, _kind_in_head(message, position, written), 0, apart=True)
            entries.append(entry)
        self._head, self._head_entries = head, entries

    def _align(self, call: Call, body: list[Message], into: ModelCall) -> tuple[Alignment, list[Message]]:
        """Also returns the messages of the whole prompt, with those put back that were there but not recorded."""
        history, last = self._history, self._last
        if call.previous_response_id:
            is_chained = last is not None and last.response_id == call.previous_response_id
            self._held_at_provider = self._held_at_provider if is_chained else PROVIDER_HISTORY
            into.gap = into.gap or self._held_at_provider
        if call.continues or call.previous_response_id:
            history.view.extend(body)
            return Alignment(history.runs, [], body, [], []), history.view
        found = history.align(body)
        if call.lost == "start" and found.kept:
            # The numbering shows how many messages came first. They can only be those that came first last time.
            evicted = max(len(found.before) - max(call.lost_messages - len(self._head), 0), 0)
            body = history.view[evicted : len(found.before)] + body
            found.kept = joined(extend([], found.before[evicted:]), found.kept)
            del found.before[evicted:]
        elif call.lost == "end" and not found.fresh and not found.scattered:
            _, kept, _ = cut(history.runs, len(found.before) if body else 0, 0)
            body = history.view[len(found.before) if body else 0 :]
            found = Alignment(kept, [], [], found.before if found.kept else [], [])
        elif call.lost:
            found.before, found.after = [], []
        elif last and not found.kept and not found.scattered and self._counts_show_history(last, call, body):
            self._held_at_provider = _UNRECORDED_HISTORY
            into.gap = into.gap or _UNRECORDED_HISTORY
            return Alignment(history.runs, [], body, [], []), history.view + body
        return found, body

    def _counts_show_history(self, last: Call, call: Call, body: list[Message]) -> bool:
        """The provider counted all of the last exchange again, although the span shows none of it."""
        if last.usage.input is None or not last.usage.output or call.usage.input is None or not body:
            return False
        if last.tools != call.tools or (call.prompt or ())[: len(self._head)] != tuple(self._head):
            return False
        grown = call.usage.input - last.usage.input - last.usage.output
        if self._held_at_provider or body[0].role == "tool":
            return grown >= 0
        # A long question after a short exchange could account for the growth by itself.
        tokens = sum(map(message_tokens, body))
        return 4 * last.usage.output > tokens and grown >= 0.75 * tokens

    def _left(self, found: Alignment, newest_kept: int | None, first_new: int) -> list[int]:
        entries = self._history.entries
        staying = {item for item in found.scattered if isinstance(item, int)}
        newest_kept = max((index for index in staying if index < first_new), default=newest_kept)
        gone = [index for index in found.before + found.after if index not in staying]
        if newest_kept is not None and found.after and gone and gone[-1] == found.after[-1]:
            # The newest messages went while older ones stayed: they were regenerated or edited, not evicted.
            gone = [index for index in gone if index < newest_kept]
        return [index for index in gone if entries[index].kind in _WINDOW_KINDS]

    def _new_summary(self, first_new: int, head_is_new: bool, written: str | None) -> int | None:
        entries = self._history.entries
        for index in range(first_new, len(entries)):
            if entries[index].kind == "summary":
                return index
        if head_is_new and self._head and entries[self._head_entries[0]].kind == "instructions":
            instructions = self._head[0].text
            before, self._summary_section = self._summary_section, summary_section(instructions)
            if self._summary_section not in (None, before) or (written and written in instructions):
                return self._head_entries[0]
        return None


def _kind_in_head(message: Message, position: int, written: str | None) -> EntryKind:
    """A summary needs no heading where we saw it written, unless it is only a part of the system prompt."""
    is_system_prompt = position == 0 and message.role == "system"
    return "summary" if written and written in message.text and not is_system_prompt else kind_of(message)

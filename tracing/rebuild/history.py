"""Lines a prompt up with the one before it, to tell what is new in it, what stayed and what left."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec import Struct

from ...memory.messages import Message
from ...memory.tokens import message_tokens
from ..conversation import Entry, EntryKind
from ..dialects.memo import Memo
from .kinds import kind_of
from .runs import Runs, cut, extend, shared_length

_SURE_MATCH = 8
"""So many messages in a row do not agree by chance."""
_REPEATS_TRIED = 64

_tokens: Memo[Message, int] = Memo(32_000_000)


def _tokens_of(message: Message) -> int:
    return _tokens.get(message) or _tokens.keep(message, message_tokens(message), len(message.text))


def identity(message: Message) -> object:
    """What stays the same when a framework stores a message and sends it again."""
    if message.tool_calls:
        return tuple([call.id or (call.name, call.arguments) for call in message.tool_calls]), message.tool_calls[
            0
        ].name
    return message.role, message.text.strip(), message.tool_call_id


class Alignment(Struct):
    """A prompt is `kept`, then `scattered`, then `fresh`."""

    kept: Runs
    """An unbroken stretch of the previous prompt and its output."""
    scattered: list[int | Message]
    """Older messages: an entry where it is known, and the message where it has not been seen before."""
    fresh: Sequence[Message]
    before: list[int]
    """The entries of the previous prompt and output that came before `kept`."""
    after: list[int]


class History:
    """All entries, and the view: the previous prompt, less its system messages, and then its output."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.view: list[Message] = []
        self.runs: Runs = []
        self._prompted = 0
        self._by_identity: dict[object, list[int]] = {}
        self._indexed = 0
        self._apart: set[int] = set()

    def add(self, message: Message, kind: EntryKind, turn: int, apart: bool = False) -> int:
        """An entry that is `apart` is no part of the dialogue, and is never matched."""
        self.entries.append(Entry(message, kind, turn, _tokens_of(message)))
        if apart:
            self._apart.add(len(self.entries) - 1)
        return len(self.entries) - 1

    def reword(self, entry: int, message: Message) -> None:
        old = self.entries[entry]
        self.entries[entry] = Entry(message, old.kind, old.turn, _tokens_of(message))
        self._by_identity[identity(message)] = sorted([*self.known(message), entry])

    def known(self, message: Message) -> list[int]:
        """The dialogue's entries that hold this message, oldest first."""
        for index in range(self._indexed, len(self.entries)):  # on demand: a plain sliding window never asks
            if index not in self._apart:
                self._by_identity.setdefault(identity(self.entries[index].message), []).append(index)
        self._indexed = len(self.entries)
        return self._by_identity.get(identity(message), [])

    def show(self, messages: list[Message], runs: Runs) -> None:
        self.view, self.runs, self._prompted = messages, runs, len(messages)

    def append(self, message: Message, entry: int) -> None:
        self.view.append(message)
        extend(self.runs, (entry,))

    def remove(self, messages: Sequence[Message]) -> list[int]:
        """Takes messages out of the view, the oldest of each, and returns their entries."""
        wanted = Counter(map(identity, messages))
        removed: list[int] = []
        view, runs = self.view, self.runs
        self.view, self.runs = [], []
        for message, entry in zip(view, cut(runs, len(view), 0)[0], strict=True):
            wanted[identity(message)] -= 1
            if wanted[identity(message)] >= 0:
                removed.append(entry)
            else:
                self.append(message, entry)
        self._prompted -= len(removed)
        return removed

    def align(self, body: list[Message]) -> Alignment:
        if not self.view or not body:
            return self._alignment(len(self.view), 0, body)
        slid = self._slid(body)
        if slid and not any(message.role == "assistant" for message in slid.fresh):
            return slid
        is_repeat = slid is None and len(body) == self._prompted and body == self.view[: self._prompted]
        if is_repeat and any(message.role == "assistant" for message in body):
            return self._alignment(0, len(body), [])  # regenerated; with no history, it may as well be asked again

        start = next(self._starts(body[0]), 0)
        length = shared_length(self.view, start, body)
        if length < _SURE_MATCH:
            start = length = 0
        found = self._alignment(start, length, body[length:])
        in_view = {*found.before, *found.after}
        old = self._old_length(found.fresh, in_view, follows_known=length > 0)
        found.scattered, found.fresh = self._match(found.fresh[:old], found.kept), found.fresh[old:]
        # Replies that we never saw written mean lost turns, unless they are old ones and the overlap was chance.
        is_explained = _known_in_order(found.scattered) and found.scattered[-1:] == found.after[-1:]
        return slid if slid and not (is_explained and len(found.fresh) < len(slid.fresh)) else found

    def _slid(self, body: list[Message]) -> Alignment | None:
        """Where the prompt begins with the end of the view: nothing left but from the front."""
        view = self.view
        for start in self._starts(body[0]):
            length = len(view) - start
            if length <= len(body) and body[length - 1] == view[-1]:
                fresh = body[length:]
                del body[length:]  # and put back, which spares a copy of a long history
                agrees = body == (view[start:] if start else view)
                body += fresh
                if agrees:
                    return self._alignment(start, length, fresh)
        return None

    def _starts(self, first: Message) -> Iterator[int]:
        start = -1
        with suppress(ValueError):
            for _ in range(_REPEATS_TRIED):
                yield (start := self.view.index(first, start + 1))

    def _alignment(self, start: int, length: int, fresh: Sequence[Message]) -> Alignment:
        before, kept, after = cut(self.runs, start, len(self.view) - start - length)
        return Alignment(kept, [], fresh, before, after)

    def _old_length(self, messages: Sequence[Message], in_view: set[int], follows_known: bool) -> int:
        """How many of these lead up to the last one that was said before. Words alone do not tell: "yes" recurs."""
        last = identity(self.view[-1])
        is_answered = len(self.view) > self._prompted
        for position in range(len(messages) - 1, -1, -1):
            if identity(messages[position]) == last and (is_answered or position == len(messages) - 1):
                return position + 1
        questions = [position for position, message in enumerate(messages) if kind_of(message) == "person"]
        for position in range((questions[-1] if questions and is_answered else len(messages)) - 1, -1, -1):
            entries = self.known(messages[position])
            if entries and (
                self.known(messages[position - 1])
                if position and entries[-1] not in in_view
                else follows_known or entries[-1] in in_view
            ):
                return position + 1
        return 0

    def _match(self, messages: Sequence[Message], kept: Runs) -> list[int | Message]:
        """From the newest back, each message takes the latest entry that keeps them in order."""
        matched: list[int | Message] = []
        used: set[int] = set()
        bound = len(self.entries)
        for message in reversed(messages):
            entries = self.known(message)
            entry = entries[max(bisect_left(entries, bound) - 1, 0)] if entries else None
            if entry is None or entry in used or (kept and kept[0][0] <= entry < kept[-1][1] and _holds(kept, entry)):
                matched.append(message)
            else:
                matched.append(bound := entry)
                used.add(entry)
        return matched[::-1]


def _known_in_order(items: Sequence[int | Message]) -> bool:
    entries = [item for item in items if isinstance(item, int)]
    return len(entries) == len(items) and entries == sorted(entries)


def _holds(runs: Runs, entry: int) -> bool:
    return any(start <= entry < stop for start, stop in runs)

"""Which messages a piece of text carries: word for word, as a search result does, or in brief, as a summary does."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from ...diagnosis.recall.quantities import Quantity, quantities
from ...memory.text import stems
from ...tracing.conversation import Entry

_WORD = re.compile(r"\w+")
OPENING_WORDS = 12
"""Search results are often cut short, so a message is known by its opening."""
KEY_WORDS = 3


class Quotations:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._openings: dict[tuple[str, ...], int] = {}
        self._lengths: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for index, entry in enumerate(entries):
            if entry.kind in ("person", "reply"):
                opening = tuple(_WORD.findall(entry.message.text[:400].lower())[:OPENING_WORDS])
                if len(opening) >= KEY_WORDS:
                    self._openings.setdefault(opening, index)
                    self._lengths[opening[:KEY_WORDS]].add(len(opening))

    def within(self, text: str, before: int) -> set[int]:
        """The messages older than entry `before` that the text quotes. Of equal ones, the first."""
        words = tuple(_WORD.findall(text.lower()))
        found = (
            self._openings.get(words[start : start + length])
            for start in range(len(words))
            for length in self._lengths.get(words[start : start + KEY_WORDS], ())
        )
        return {entry for entry in found if entry is not None and entry < before}


class Wording:
    def __init__(self, entries: Sequence[Entry]) -> None:
        @cache
        def gist(entry: int) -> tuple[set[str], list[Quantity]]:
            text = entries[entry].message.text
            return set(stems(text)), quantities(text)

        self._gist = gist

    def kept_in(self, text: str, entries: Iterable[int]) -> list[int]:
        """The messages whose gist is in the text: all their numbers and a word more, or else most of their words."""
        words, numbers = set(stems(text)), quantities(text)

        def kept(entry: int) -> bool:
            own_words, own_numbers = self._gist(entry)
            shared = own_words & words
            if own_numbers:
                has_word = any(word.isalpha() for word in shared)
                return has_word and all(any(map(number.matches, numbers)) for number in own_numbers)
            return len(shared) > 1 and len(shared) * 2 > len(own_words)

        return [entry for entry in entries if kept(entry)]

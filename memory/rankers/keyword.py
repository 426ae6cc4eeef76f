"""The naive search, kept for comparison: it counts shared words, and punctuation stays attached to them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

import numpy as np

from ..text import keywords
from .arrays import best
from .ranker import Ranked


class KeywordRanker:
    def __init__(self) -> None:
        self._entries: defaultdict[str, list[int]] = defaultdict(list)
        self._count = 0

    def add(self, texts: Sequence[str], days: Sequence[date] | None = None) -> None:
        for text in texts:
            for word in keywords(text):
                self._entries[word].append(self._count)
            self._count += 1

    def search(self, query: str, limit: int, among: Sequence[int] | None = None) -> list[Ranked]:
        shared = np.zeros(self._count, np.float32)
        for word in self._entries.keys() & keywords(query):
            shared[self._entries[word]] += 1
        return best(shared, limit, among, above=0)

"""Okapi BM25 over stemmed words, with an inverted index that grows in place."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from math import log

import numpy as np
from numpy.typing import NDArray

from ..text import stems
from .arrays import Scores, best
from .ranker import Ranked

K1 = 1.2
MOST_TERMS = 64
"""A longer query is searched for by its rarest words."""


class Bm25Ranker:
    def __init__(self, length_penalty: float = 0.75) -> None:
        self._b = length_penalty
        self._postings: dict[str, array[int]] = {}
        """For each stem: an entry that has it, how often, the next entry, how often, and so on."""
        self._lengths = array("f")

    @property
    def lengths(self) -> Scores:
        """Of each entry, in stems."""
        return np.array(self._lengths)

    def add(self, texts: Sequence[str], days: Sequence[date] | None = None) -> None:
        for text in texts:
            terms = stems(text)
            for term, count in Counter(terms).items():
                if term not in self._postings:
                    self._postings[term] = array("i")
                self._postings[term].extend((len(self._lengths), count))
            self._lengths.append(len(terms))

    def term_scores(self, terms: Iterable[str]) -> Iterator[Scores]:
        """What each distinct term adds to the score of every entry."""
        lengths = self.lengths
        known = sorted(self._postings.keys() & terms, key=lambda term: (len(self._postings[term]), term))
        for term in known[:MOST_TERMS]:
            entries, counts = self._entries(term)
            rarity = log(1 + (len(lengths) - len(entries) + 0.5) / (len(entries) + 0.5))
            damping = K1 * (1 - self._b + self._b * lengths[entries] / lengths.mean())
            scores = np.zeros_like(lengths)
            scores[entries] = rarity * counts * (K1 + 1) / (counts + damping)
            yield scores

    def holding(self, terms: Iterable[str]) -> NDArray[np.bool_]:
        """Which entries have every one of the terms."""
        distinct = set(terms)
        held = np.zeros(len(self._lengths), np.int32)
        for term in distinct & self._postings.keys():
            held[self._entries(term)[0]] += 1
        return held == len(distinct)

    def search(self, query: str, limit: int, among: Sequence[int] | None = None) -> list[Ranked]:
        return best(sum(self.term_scores(stems(query)), np.zeros_like(self.lengths)), limit, among, above=0)

    def _entries(self, term: str) -> NDArray[np.int32]:
        return np.array(self._postings[term]).reshape(-1, 2).T

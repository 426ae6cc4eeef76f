"""Okapi BM25 over stemmed words, with an inverted index that grows in place."""

from array import array
from collections import Counter
from collections.abc import Sequence
from datetime import date
from math import log

import numpy as np

from ..text import stems
from .arrays import Scores, best
from .ranker import Ranked

K1 = 1.2
B = 0.75


class Bm25Ranker:
    def __init__(self) -> None:
        self._postings: dict[str, tuple[array[int], array[int]]] = {}
        self._lengths = array("f")

    def add(self, texts: Sequence[str], days: Sequence[date] | None = None) -> None:
        for text in texts:
            terms = stems(text)
            for term, count in Counter(terms).items():
                if term not in self._postings:
                    self._postings[term] = array("i"), array("i")
                entries, counts = self._postings[term]
                entries.append(len(self._lengths))
                counts.append(count)
            self._lengths.append(len(terms))

    def scores(self, query: str) -> Scores:
        lengths = np.array(self._lengths)
        scores = np.zeros(len(lengths), np.float32)
        for term in sorted(self._postings.keys() & stems(query)):
            entries, counts = (np.array(column) for column in self._postings[term])
            rarity = log(1 + (len(lengths) - len(entries) + 0.5) / (len(entries) + 0.5))
            damping = K1 * (1 - B + B * lengths[entries] / lengths.mean())
            scores[entries] += rarity * counts * (K1 + 1) / (counts + damping)
        return scores

    def search(self, query: str, limit: int, among: Sequence[int] | None = None) -> list[Ranked]:
        return best(self.scores(query), limit, among, above=0)

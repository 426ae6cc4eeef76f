"""The default ranker: words and meaning together, read in the context of the conversation.

A message often holds the answer without the question's words ("Twelve days ago."), since they were said just before
it. So each entry also gets credit for what its neighbours match. docs/search.md describes every signal.
"""

import re
from array import array
from collections.abc import Sequence
from datetime import date
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ..embedding import Embedder
from ..text import sentences, stems, words
from .arrays import Scores, best
from .bm25 import MOST_TERMS, Bm25Ranker
from .dense import EmbeddingRanker
from .periods import periods
from .ranker import Ranked

LENGTH_PENALTY = 0.25
"""BM25's b. In a chat, a longer message mostly says more, and is not just wordier."""
FROM_PREVIOUS, FROM_NEARBY, NEARBY = 0.75, 0.25, 2
"""The credit for a word that the previous entry has, or any within `NEARBY` entries."""
FROM_QUESTION = 0.25
"""The credit for the meaning of the previous entry, if that asks something."""
FULL_LENGTH = 20
"""An entry of fewer stems, such as "Thanks!", takes that much less credit from its neighbours."""
MEANING = 1.0
"""The weight of the closest meaning, where the best match of words has 1."""
SPEAKER, DAY, QUESTION = 1.5, 2.0, 0.25
"""Factors for an entry by a speaker or from a day that the query names, and the share lost by one that only asks."""
TOLD_WITHIN_DAYS = 7
"""People tell of things some days after they happen."""

_LABEL = re.compile(r"\[([^\]\n]{1,80})\] ")
_TOKEN = re.compile(r"\w+(?:[-./:@]\w+)*")


class HybridRanker:
    def __init__(self, embedder: Embedder) -> None:
        self._words = Bm25Ranker(LENGTH_PENALTY)
        self._meaning = EmbeddingRanker(embedder)
        self._labels: dict[str, int] = {}
        """A number for each speaker or document title, as in "[user] ..."."""
        self._years: set[int] = set()
        self._label = array("i")
        self._day = array("i")
        self._asking = array("f")
        """The share of each entry's text that is questions."""

    def add(self, texts: Sequence[str], days: Sequence[date] | None = None) -> None:
        labels = [_LABEL.match(text) for text in texts]
        bodies = [text[label.end() :] if label else text for text, label in zip(texts, labels, strict=True)]
        self._meaning.add(bodies)  # First, because it alone can fail.
        self._words.add(texts)
        names = (" ".join(_bare_words(label[1])) if label else "" for label in labels)
        self._label.extend(self._labels.setdefault(name, len(self._labels)) for name in names)
        self._day.extend([day.toordinal() for day in days] if days else [0] * len(texts))
        self._years.update(day.year for day in days or ())
        self._asking.extend(map(_asking_share, bodies))

    def search(self, query: str, limit: int, among: Sequence[int] | None = None) -> list[Ranked]:
        if not self._label:
            return []
        asking = np.array(self._asking)
        substance = np.minimum(self._words.lengths / FULL_LENGTH, 1) ** 0.5
        spoken = f" {' '.join(_bare_words(query))} "
        named = [name for name in self._labels if name and f" {name} " in spoken]

        matches = np.zeros_like(asking)
        for scores in self._words.term_scores(stems(query)):
            context = np.maximum(FROM_PREVIOUS * _from_previous(scores), FROM_NEARBY * _best_nearby(scores))
            matches += np.maximum(scores, substance * context)
        meaning = self._meaning.scores(_without(named, query))
        meaning = np.maximum(meaning - meaning.mean(), 0) if len(meaning) > 1 else meaning
        meaning += FROM_QUESTION * substance * _from_previous(meaning * (asking > 0))

        scores = (_up_to_one(matches) + MEANING * _up_to_one(meaning)) * (1 - QUESTION * asking)
        scores[np.isin(self._label, [self._labels[name] for name in named])] *= SPEAKER
        scores[self._on_named_days(query)] *= DAY
        for identifier in islice(filter(_is_identifier, _TOKEN.findall(query)), MOST_TERMS):
            # To an embedding all ids look alike, so nothing may outrank an entry that has the very one.
            scores[self._words.holding(stems(identifier))] += (1 + MEANING) * SPEAKER * DAY
        return best(scores, limit, among)

    def _on_named_days(self, query: str) -> NDArray[np.bool_]:
        days = np.array(self._day)
        chosen = np.zeros(len(days), np.bool_)
        for first, last in periods(query, self._years):
            chosen |= (days >= first.toordinal()) & (days <= last.toordinal() + TOLD_WITHIN_DAYS)
        return chosen


def _bare_words(text: str) -> list[str]:
    return [word.removesuffix("'s") for word in words(text)]


def _without(names: list[str], query: str) -> str:
    """People do not say their own names, so a name would only draw the search to those who address them."""
    for name in names:
        query = re.sub(rf"\b{re.escape(name)}(?:['\u2019]s)?\b", "", query, flags=re.IGNORECASE).strip() or query
    return query


def _is_identifier(token: str) -> bool:
    return len(token) >= 5 and sum(map(str.isdigit, token)) >= 3


def _asking_share(text: str) -> float:
    return sum(len(part) for part in sentences(text) if part.endswith("?")) / len(text) if "?" in text else 0


def _from_previous(scores: Scores) -> Scores:
    return np.pad(scores[:-1], (1, 0))


def _best_nearby(scores: Scores) -> Scores:
    padded, nearby = np.pad(scores, NEARBY), scores.copy()
    for shift in range(2 * NEARBY + 1):
        np.maximum(nearby, padded[shift : shift + len(scores)], out=nearby)
    return nearby


def _up_to_one(scores: Scores) -> Scores:
    return scores / max(float(scores.max()), 1e-9)

"""Sentences, indexed by their words, and by their meaning where that is worth the embeddings."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...memory.embedding import Embedder, Vectors
from ...memory.text import sentences, stem, words
from .question import Term

_PIECE = re.compile(
    r"\S.{0,179}$|\S.{50,200}?(?:[,;](?= (?:and|but|so|though|because) .{30})|;| -(?= ))|\S.{0,259}(?!\S)|\S{1,260}"
)
"""A whole sentence, or of a long one as many clauses, or else words, as an embedding can tell apart."""
_DIGIT = re.compile(r"\d")
_LONGEST_CACHED = 8000

_UNRELATED = 0.45
"""The similarity of two words' embeddings up to which one says nothing about the other."""
_BEST_SYNONYM = 0.85
_SYNONYMS = 8
_LARGEST_VOCABULARY = 8000
_ENDS_EMBEDDED = 8
"""The passages at each end of a document that are found by meaning. The middle of a long one was pasted."""
_MOST_EMBEDDED = 10_000


class _Parsed(NamedTuple):
    passages: tuple[tuple[str, frozenset[str], bool], ...]
    """Each one's text, its stems, and whether it has a digit."""
    spellings: dict[str, str]
    """A word for each stem that is spelled like one."""


def passages_of(text: str) -> list[str]:
    return [piece for sentence in sentences(text) for piece in _PIECE.findall(sentence)]


def _parse(text: str) -> _Parsed:
    passages: list[tuple[str, frozenset[str], bool]] = []
    spellings: dict[str, str] = {}
    for piece in passages_of(text):
        found = {root: word for word in words(piece) if (root := stem(word))}
        spellings |= found
        if found:
            passages.append((piece, frozenset(found), _DIGIT.search(piece) is not None))
    return _Parsed(
        tuple(passages), {root: word for root, word in spellings.items() if word.isalpha() and 2 < len(word) < 20}
    )


_parse_cached = lru_cache(maxsize=512)(_parse)


class _Embedded:
    """A growing list of texts, each embedded when it is first compared."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self.texts: list[str] = []
        self.vectors: Vectors = np.empty((0, 0), np.float32)

    def similarity(self, queries: Vectors) -> Vectors:
        """A row for each query and a column for each text."""
        if not self.texts:
            return np.empty((len(queries), 0), np.float32)
        if unknown := self.texts[len(self.vectors) :]:
            new = self._embedder.embed(unknown)
            self.vectors = np.concatenate([self.vectors, new]) if len(self.vectors) else new
        # Not `@`, which wakes a pool of BLAS threads that then spin on the cores that the model needs.
        return np.einsum("qd,td->qt", queries, self.vectors)


class PassageIndex:
    """Documents are numbered in the order they are added, and so are their passages."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self.texts: list[str] = []
        self._documents = array("i")
        self._has_digit = array("b")
        self._postings: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self._spellings: dict[str, str] = {}
        self._word_vectors = _Embedded(embedder)
        self._embedded = array("i")
        self._passage_vectors = _Embedded(embedder)
        self._added = 0

    def add(self, text: str, *, by_meaning: bool) -> None:
        """`by_meaning` costs an embedding for each passage and each new word, once a question is asked."""
        parsed = _parse_cached(text) if len(text) <= _LONGEST_CACHED else _parse(text)
        for at, (passage, roots, has_digit) in enumerate(parsed.passages):
            is_near_an_end = min(at, len(parsed.passages) - 1 - at) < _ENDS_EMBEDDED
            if by_meaning and is_near_an_end and len(self._embedded) < _MOST_EMBEDDED:
                self._embedded.append(len(self.texts))
                self._passage_vectors.texts.append(passage)
            for root in roots:
                self._postings[root].append(len(self.texts))
            self.texts.append(passage)
            self._documents.append(self._added)
            self._has_digit.append(has_digit)
        self._added += 1
        for root, word in parsed.spellings.items() if by_meaning else ():
            if root not in self._spellings and len(self._spellings) < _LARGEST_VOCABULARY:
                self._spellings[root] = word
                self._word_vectors.texts.append(word)

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        return 250 * len(self.texts) + self._word_vectors.vectors.nbytes + self._passage_vectors.vectors.nbytes

    def documents(self) -> NDArray[np.intp]:
        """Each passage's document."""
        return np.array(self._documents, np.intp)

    def digits(self) -> NDArray[np.bool_]:
        return np.array(self._has_digit, np.bool_)

    def count(self, roots: Iterable[str]) -> Vectors:
        """For each passage, how many of these stems it has."""
        found = np.zeros(len(self.texts), np.float32)
        for root in roots:
            found[self._passages_with(root)] += 1
        return found

    def rarity(self, root: str) -> float:
        """From 1, for a word in one document at most, down towards 0 for one in all."""
        found = np.count_nonzero(np.diff(self.documents()[self._passages_with(root)], prepend=-1))
        return float(np.log((self._added + 20) / max(found, 1)) / np.log(self._added + 20))

    def matches(self, terms: Sequence[Term]) -> Vectors:
        """A row for each term and a column for each passage: 1 for the word itself, less for a synonym."""
        found = np.zeros((len(terms), len(self.texts)), np.float32)
        for row, term, synonyms in zip(found, terms, self._synonyms(terms), strict=True):
            for root, likeness in [*synonyms, (term.stem, 1.0)]:
                row[self._passages_with(root)] = likeness
        return found

    def similarity(self, queries: Vectors) -> Vectors:
        """A row for each query and a column for each passage; 0 for one that is not found by meaning."""
        found = np.zeros((len(queries), len(self.texts)), np.float32)
        found[:, np.array(self._embedded, np.intp)] = self._passage_vectors.similarity(queries)
        return found

    def _passages_with(self, root: str) -> NDArray[np.intp]:
        return np.array(self._postings.get(root, ()), np.intp)

    def _synonyms(self, terms: Sequence[Term]) -> list[list[tuple[str, float]]]:
        """For each term, the weakest first."""
        if not self._spellings or not terms:
            return [[] for _ in terms]
        similarity = self._word_vectors.similarity(self._embedder.embed([term.word for term in terms]))
        likeness = np.minimum((similarity - _UNRELATED) / (_BEST_SYNONYM - _UNRELATED), 1) * 0.9
        roots = list(self._spellings)
        alike = ([(roots[at], float(row[at])) for at in np.flatnonzero(row > 0).tolist()] for row in likeness)
        return [sorted(found, key=lambda pair: pair[1])[-_SYNONYMS:] for found in alike]

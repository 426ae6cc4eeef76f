"""The sentences that may hold a question's fact, wherever they are, each with how well it fits the question."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...memory.embedding import Embedder, Vectors
from ...tracing.conversation import ConversationKey
from ..findings import Place
from . import wording
from .asks import Ask, asks_in
from .classifier import odds_of
from .history import History
from .index import PassageIndex
from .quantities import Quantity
from .question import Question, Speaker
from .scene import Scene

Mask = NDArray[np.bool_]

_NOT_A_WORD = re.compile(r"(?:\\u[0-9a-f]{4}|\\[nrt]|[^a-z0-9])+")
_FAINT = 0.45
"""Passages that match less than this share of what the best one matches are not worth an embedding."""


@dataclass(eq=False)
class Passage:
    text: str
    message: str
    """All of the text that it is part of."""
    place: Place
    matches: Vectors
    """How well it matches each of the question's terms."""
    message_matches: Vectors
    speaker: Speaker | None = None
    turn: int = 0
    entry: int | None = None
    """None for what was only supplied with the prompt."""
    conversation: ConversationKey | None = None
    second_hand: bool = False
    """It answers an earlier recall question, and so is a copy of the fact or a guess at it."""
    elliptical: bool = False
    values: Sequence[Quantity] = ()
    vector: Vectors | None = None
    relevance: float = 0.0

    @property
    def in_prompt(self) -> bool:
        return self.place not in ("archive", "earlier_conversation")


class Retrieval:
    """One question's search through the history, the prompt and earlier conversations."""

    def __init__(self, question: Question, scene: Scene, history: History, embedder: Embedder) -> None:
        self._question, self._scene, self._history, self._embedder = question, scene, history, embedder
        weights = np.array([term.weight * history.index.rarity(term.stem) for term in question.terms], np.float32)
        self.weights: Vectors = weights / max(float(weights.sum()), 1e-6)
        self._results = _flat(" ".join(text for place, text in scene.supplied if place == "recalled"))

    def here(self) -> list[Passage]:
        """From this conversation and the turn's prompt, not yet scored."""
        said = list(self._said(self._history, self._scene.seen, None))
        quoted = [_flat(passage.text) for passage in said if passage.place == "recalled"]
        return said + [each for each in self._supplied() if not any(quote in _flat(each.text) for quote in quoted)]

    def elsewhere(self, history: History, key: ConversationKey) -> list[Passage]:
        return list(self._said(history, np.zeros(len(history.entries), np.bool_), key))

    def overlap(self, passage: Passage) -> float:
        return float(self.weights @ _blend(passage.matches, passage.message_matches))

    def score(self, passages: Sequence[Passage]) -> None:
        question = self._question
        asked, *vectors = self._embedder.embed([question.text, *(passage.text for passage in passages)])
        for passage, vector in zip(passages, vectors, strict=True):
            passage.vector, passage.values = vector, question.values_in(passage.text)
            passage.relevance = 0.5 * float(asked @ vector) + 0.5 * self.overlap(passage) - _doubt(question, passage)

    def _said(self, history: History, seen: Mask, key: ConversationKey | None) -> Iterator[Passage]:
        documents = history.index.documents()
        person = np.array([speaker == "person" for speaker in history.speakers], np.bool_)[documents]
        assistant = np.array([speaker == "assistant" for speaker in history.speakers], np.bool_)[documents]
        asks_assistant = self._question.speaker != "person"
        groups = [(person, 5), (assistant, 5 if asks_assistant else 2), (seen[documents], 3)]
        for at, entry, matches, message_matches in self._shortlist(history.index, groups):
            text, source, speaker = history.index.texts[at], history.entries[entry], history.speakers[entry]
            if speaker == "person" and _asks_to_recall(text):
                continue
            place: Place = "earlier_conversation" if key else "archive"
            if seen[entry]:
                place = "injected" if source.kind == "injected" else "window"
            elif _flat(text) in self._results:
                place = "recalled"
            second_hand = speaker == "assistant" and _asks_to_recall(history.question_before(entry))
            message = history.texts[entry]
            yield Passage(text, message, place, matches, message_matches, speaker, source.turn, entry, key, second_hand)

    def _supplied(self) -> Iterator[Passage]:
        index, supplied = PassageIndex(self._embedder), self._scene.supplied
        for place, text in supplied:
            index.add(text, synonyms=place != "window")
        for at, document, matches, whole in self._shortlist(index, [(np.ones(len(index.texts), np.bool_), 4)]):
            place, text = supplied[document]
            yield Passage(index.texts[at], text, place, matches, whole if place == "recalled" else matches)

    def _shortlist(
        self, index: PassageIndex, groups: Sequence[tuple[Mask, int]]
    ) -> Iterator[tuple[int, int, Vectors, Vectors]]:
        """The best few of each group: position, document, and the term matches of the passage and of its document."""
        if not index.texts:
            return
        documents, matches = index.documents(), index.matches(self._question.terms)
        first = np.diff(documents, prepend=-1) != 0
        whole = np.maximum.reduceat(matches, np.flatnonzero(first), axis=1)[:, np.cumsum(first) - 1]
        blended = _blend(matches, whole)
        overlap = self.weights @ blended
        # Among equals, a passage with a number wins if one is asked for, and then the latest.
        rank = overlap * (1 + 0.25 * index.digits() * bool(self._question.dimensions)) + 1e-9 * documents
        chosen: set[int] = set()
        for group, count in groups:
            chosen.update(_top(rank, group & (overlap > _FAINT * overlap[group].max(initial=0)), count))
        if self._question.has(wording.JOINS_FACTS):
            for row in matches:
                chosen.update(_top(rank, groups[0][0] & (row > 0.5), 2))
        for at in sorted(chosen):
            yield at, int(documents[at]), matches[:, at].copy(), whole[:, at].copy()


def _top(rank: NDArray[np.floating], among: Mask, count: int) -> list[int]:
    positions = np.flatnonzero(among)
    return positions[np.argsort(rank[positions])[-count:]].tolist()


def _blend(matches: Vectors, message_matches: Vectors) -> Vectors:
    return 0.65 * matches + 0.35 * message_matches


def _doubt(question: Question, passage: Passage) -> float:
    """What speaks against a passage, however close its topic."""
    doubt = 0.1 if question.dimensions and not passage.values else 0.0
    if passage.speaker is None:
        doubt += 0.05
    elif question.speaker not in (None, passage.speaker):
        doubt += 0.15
    return doubt + 0.1 * passage.second_hand + 0.05 * passage.text.endswith("?")


def _asks_to_recall(text: str) -> bool:
    return len(text) < 400 and any(odds_of(Ask(ask.sentence, ())).other < 0.35 for ask in asks_in(text))


def _flat(text: str) -> str:
    """The same for a sentence and for its quotation in a search result, which may be JSON."""
    return _NOT_A_WORD.sub(" ", f" {text.lower()} ")

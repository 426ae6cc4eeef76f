"""Shortlists the passages that may hold a question's fact, by words and by meaning."""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ...memory.embedding import Embedder, Vectors
from ...memory.text import stems
from ...tracing.conversation import ConversationKey
from ..findings import Place
from . import wording
from .answer import BRIEF, Answer
from .asks import asks_in
from .classifier import fitted_classifier
from .history import History
from .index import PassageIndex
from .passage import MEANING, Passage, Similarity, blend
from .question import Question
from .scene import Scene

Mask = NDArray[np.bool_]

_NOT_A_WORD = re.compile(r"(?:\\u[0-9a-f]{4}|\\[nrt]|[^a-z0-9])+")
_FROM_ELSEWHERE = 16


class _Pool:
    """An index, as one question sees it."""

    def __init__(
        self, index: PassageIndex, question: Question, weights: Vectors, queries: Vectors, replies: Mask | None = None
    ) -> None:
        self.index, self.documents = index, index.documents()
        self._first = np.diff(self.documents, prepend=-1) != 0
        self._replies = replies
        self.matches = index.matches(question.terms) * weights[:, None]
        self.message_matches = self._best_in_message(self.matches)
        similarity = index.similarity(queries)
        asked = similarity[:2].max(axis=0)
        self.message_similarity: Vectors = self._best_in_message(asked[None])[0]
        overlap = blend(self.matches, self.message_matches).sum(axis=0)
        meaning = 0.6 * np.maximum(asked, similarity[2] - 0.05) + 0.4 * self.message_similarity
        # A passage with a number goes first if one is asked for, and the latest among equals.
        numbered = index.digits() * bool(question.dimensions)
        self._rank = MEANING * meaning + (1 - MEANING) * overlap + 0.08 * numbered + 1e-9 * self.documents

    def best(self, among: Mask, count: int, bonus: Vectors | float = 0.0) -> list[int]:
        positions = np.flatnonzero(among)
        return positions[np.argsort((self._rank + bonus)[positions], kind="stable")[-count:]].tolist()

    def _best_in_message(self, scores: Vectors) -> Vectors:
        by_document = np.maximum.reduceat(scores, np.flatnonzero(self._first), axis=1)
        if self._replies is not None:
            # A reply is about what it answers, whether or not it repeats the words.
            at = np.flatnonzero(self._replies[self.documents[self._first]][1:]) + 1
            by_document[:, at] = np.maximum(by_document[:, at], by_document[:, at - 1])
        return by_document[:, np.cumsum(self._first) - 1]


class Retrieval:
    def __init__(self, question: Question, answer: Answer, scene: Scene, history: History, embedder: Embedder) -> None:
        self._question, self._answer, self._scene, self._history = question, answer, scene, history
        self._embedder = embedder
        opening = "" if answer.admits else answer.text[:BRIEF]
        self._queries = embedder.embed([question.text, question.message, f"{question.text} {opening}"])
        words = embedder.embed([term.word for term in question.terms])
        weights = [
            term.weight * history.index.rarity(term.stem) * max(float(word @ self._queries[1]), 0.1)
            for term, word in zip(question.terms, words, strict=True)
        ]
        self._weights: Vectors = np.array(weights, np.float32) / np.float32(sum(weights) or 1)
        """For each term: how rare it is in this conversation, times how much of the question's meaning it carries."""
        self._results = _flat(" ".join(text for place, text in scene.supplied if place == "recalled"))

    def here(self) -> list[Passage]:
        """From this conversation in the order said, after those that were only supplied with the prompt."""
        said = self._said(self._history, self._scene.seen, None)
        return self._supplied([_flat(passage.text) for passage in said if passage.place == "recalled"]) + said

    def elsewhere(self, histories: Iterable[tuple[ConversationKey, History]]) -> list[Passage]:
        """From earlier conversations, in the order said."""
        passages: list[Passage] = []
        for key, history in histories:
            passages += self._said(history, np.zeros(len(history.entries), np.bool_), key)
        best = set(sorted(passages, key=lambda each: each.relevance)[-_FROM_ELSEWHERE:])
        return [each for each in passages if each in best]

    def _supplied(self, quoted: list[str]) -> list[Passage]:
        index = PassageIndex(self._embedder)
        for place, text in self._scene.supplied:
            index.add(text, by_meaning=place != "window")
        pool = _Pool(index, self._question, self._weights, self._queries)
        everything = np.ones(len(pool.documents), np.bool_)
        passages: list[Passage] = []
        for at, vector in self._embedded(pool, {*pool.best(everything, 6), *self._sources(pool, everything)}):
            (place, message), text = self._scene.supplied[int(pool.documents[at])], index.texts[at]
            if not any(quote in _flat(text) and len(quote) > 0.6 * len(text) for quote in quoted):
                # Neighbours in a summary or a memory block are separate facts.
                passages.append(self._passage(pool, at, vector, message, place, stands_alone=place != "recalled"))
        return passages

    def _said(self, history: History, seen: Mask, key: ConversationKey | None) -> list[Passage]:
        pool = _Pool(history.index, self._question, self._weights, self._queries, history.spoken()[1])
        chosen = self._shortlist(pool, history, seen)
        # "Sorry, make that 40" shares no word with the question, and is found by what it follows.
        amended: dict[int, int] = {}
        for earlier in chosen:
            entry = int(pool.documents[earlier])
            if history.speakers[entry] == "person" and self._question.values_in(pool.index.texts[earlier]):
                following = np.flatnonzero(pool.documents == history.person_after(entry)).tolist()[:2]
                amended |= {at: earlier for at in following if _amends(pool.index.texts[at])}

        passages: dict[int, Passage] = {}
        for at, vector in self._embedded(pool, {*chosen, *amended}):
            entry = int(pool.documents[at])
            place = self._place(pool.index.texts[at], history, entry, seen, key)
            passage = self._passage(pool, at, vector, history.texts[entry], place, stands_alone=False)
            passage.speaker, passage.turn = history.speakers[entry], history.entries[entry].turn
            passage.entry, passage.conversation = entry, key
            passage.second_hand = passage.speaker == "assistant" and _asks_to_recall(history.person_before(entry))
            passage.amends = passages.get(amended.get(at, -1)) if passage.values else None
            if not self._is_recall_question(passage):
                passages[at] = passage
        return list(passages.values())

    def _shortlist(self, pool: _Pool, history: History, seen: Mask) -> set[int]:
        """The best few of each speaker and of the prompt, so that the many of one kind cannot crowd out another."""
        question = self._question
        person, assistant, visible = (mask[pool.documents] for mask in (*history.spoken(), seen))
        chosen = {
            *pool.best(person, 12),
            *pool.best(assistant, 3 if question.speaker == "person" else 8),
            *pool.best(visible & ~assistant, 4),
            *pool.best(visible & assistant, 1),
            *self._sources(pool, visible),
            *self._sources(pool, person & ~visible & pool.index.digits() & bool(self._answer.claims)),
        }
        if question.asks(wording.JOINS_FACTS):
            for row, weight in zip(pool.matches, self._weights, strict=True):
                chosen.update(pool.best(person & (row > 0.5 * weight) & (weight > 0.08), 2))
        return chosen

    def _sources(self, pool: _Pool, among: Mask) -> list[int]:
        """The passages that the answer seems to be taken from."""
        news = self._answer.news
        shared = pool.index.count(news) + 2 * pool.index.count(root for root in news if root[0].isdigit())
        return pool.best(among & (shared >= min(max(len(news) // 2, 1), 3)), 2, 0.1 * shared)

    def _embedded(self, pool: _Pool, chosen: set[int]) -> Iterable[tuple[int, Vectors]]:
        positions = sorted(chosen)
        return zip(positions, self._embedder.embed([pool.index.texts[at] for at in positions]), strict=True)

    def _passage(
        self, pool: _Pool, at: int, vector: Vectors, message: str, place: Place, *, stands_alone: bool
    ) -> Passage:
        text, matches = pool.index.texts[at], pool.matches[:, at].copy()
        asked, in_scene, answered = (self._queries @ vector).tolist()
        nearby = max(asked, in_scene, 0.0 if stands_alone else float(pool.message_similarity[at]))
        return Passage(
            text,
            message,
            place,
            matches,
            matches if stands_alone else pool.message_matches[:, at].copy(),
            self._question.values_in(text),
            vector,
            Similarity(asked, in_scene, answered, nearby),
        )

    def _place(self, text: str, history: History, entry: int, seen: Mask, key: ConversationKey | None) -> Place:
        source = history.entries[entry]
        if seen[entry]:
            return "injected" if source.kind == "injected" else "window"
        is_persons = history.speakers[entry] == "person"
        if self._was_returned(text, 20) or (is_persons and self._was_returned(source.message.text, 1)):
            return "recalled"
        return "earlier_conversation" if key else "archive"

    def _is_recall_question(self, passage: Passage) -> bool:
        """An earlier one has the question's words and no fact, unless the answer was taken from it."""
        is_short = passage.speaker == "person" and len(passage.text) < 150
        return is_short and _asks_to_recall(passage.text) and self._answer.drawn_from(passage) < 1

    def _was_returned(self, text: str, least: int) -> bool:
        """Whether a search of this turn quoted the text. A few characters can be there by chance."""
        flat = _flat(text) if len(text) <= len(self._results) + 100 else ""
        return len(flat.strip()) >= least and flat in self._results


def _amends(text: str) -> bool:
    return bool(wording.AMENDS.search(text)) and sum(root.isalpha() for root in stems(text)) <= 6


@lru_cache(maxsize=4096)
def _asks_to_recall(text: str) -> bool:
    return any(ask.is_marked and fitted_classifier().wording_odds(ask) > 0 for ask in asks_in(text))


def _flat(text: str) -> str:
    """The same for a sentence and for its quotation in a search result, which may be JSON."""
    return _NOT_A_WORD.sub(" ", f" {text.lower()} ")

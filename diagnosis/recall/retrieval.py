"""Finds the passages that may hold a question's fact: by words first, and by meaning only for a shortlist."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ...memory.embedding import Embedder, Vectors
from ...memory.text import stems
from ...tracing.conversation import ConversationKey
from ..findings import Place
from . import wording
from .answer import Answer
from .asks import Ask, asks_in
from .classifier import odds_of
from .history import History
from .index import PassageIndex
from .passage import Passage, blend
from .question import Question
from .relevance import Scorer
from .scene import Scene

Mask = NDArray[np.bool_]

_NOT_A_WORD = re.compile(r"(?:\\u[0-9a-f]{4}|\\[nrt]|[^a-z0-9])+")
_PLAIN_MATCH = 0.42
"""With no passage this relevant, the fact may be in quite other words, and the shortlist is widened."""
_WIDENED = 24


class _Pool:
    """An index, as one question sees it."""

    def __init__(self, index: PassageIndex, question: Question, weights: Vectors, replies: Mask | None = None) -> None:
        self.index, self.documents = index, index.documents()
        self.matches = index.matches(question.terms) * weights[:, None]
        first = np.diff(self.documents, prepend=-1) != 0
        by_document = np.maximum.reduceat(self.matches, np.flatnonzero(first), axis=1)
        if replies is not None:
            # A reply is about what it answers, whether or not it repeats the words.
            at = np.flatnonzero(replies[self.documents[first]][1:]) + 1
            by_document[:, at] = np.maximum(by_document[:, at], by_document[:, at - 1])
        self.message_matches = by_document[:, np.cumsum(first) - 1]
        self.overlap: Vectors = blend(self.matches, self.message_matches).sum(axis=0)
        # A passage with a number goes first if one is asked for, and the latest among equals.
        numbered = index.digits() * bool(question.dimensions)
        self._rank = (self.overlap + 0.05) * (1 + 0.25 * numbered) + 1e-9 * self.documents

    def best(self, among: Mask, count: int, bonus: Vectors | float = 0.0) -> list[int]:
        positions = np.flatnonzero(among)
        return positions[np.argsort((self._rank + bonus)[positions], kind="stable")[-count:]].tolist()


class Retrieval:
    def __init__(self, question: Question, answer: Answer, scene: Scene, history: History, embedder: Embedder) -> None:
        self._question, self._answer, self._scene, self._history = question, answer, scene, history
        self._embedder = embedder
        self._scorer = Scorer(question, answer, scene, history.index, embedder)
        self._results = _flat(" ".join(text for place, text in scene.supplied if place == "recalled"))

    def here(self) -> list[Passage]:
        """From this conversation in the order said, after those that were only supplied with the prompt."""
        supplied = PassageIndex(self._embedder)
        for place, text in self._scene.supplied:
            supplied.add(text, synonyms=place != "window")
        pools = (self._pool(self._history), _Pool(supplied, self._question, self._scorer.weights))
        passages = self._scorer.score(self._scorer.promising(self._gather(*pools, widen=False)))
        return self._scorer.score(self._gather(*pools, widen=True)) if self._must_widen(passages) else passages

    def elsewhere(self, histories: Iterable[tuple[ConversationKey, History]]) -> list[Passage]:
        """From earlier conversations, in the order said."""
        passages: list[Passage] = []
        for key, history in histories:
            unseen = np.zeros(len(history.entries), np.bool_)
            passages += self._said(self._pool(history), history, unseen, key, widen=self._question.odds.recall > 0.5)

        def best_of(some: Sequence[Passage], count: int) -> list[Passage]:
            best = set(sorted(some, key=self._scorer.promise)[-count:])
            return self._scorer.score([each for each in some if each in best])

        found = best_of(self._scorer.promising(passages), 16)
        return best_of(passages, _WIDENED) if self._must_widen(found) else found

    def _must_widen(self, found: Sequence[Passage]) -> bool:
        return self._question.odds.recall > 0.5 and all(passage.relevance < _PLAIN_MATCH for passage in found)

    def _pool(self, history: History) -> _Pool:
        return _Pool(history.index, self._question, self._scorer.weights, history.spoken()[1])

    def _gather(self, history: _Pool, supplied: _Pool, *, widen: bool) -> list[Passage]:
        said = self._said(history, self._history, self._scene.seen, None, widen=widen)
        quoted = [_flat(passage.text) for passage in said if passage.place == "recalled"]
        everything = np.ones(len(supplied.documents), np.bool_)
        passages: list[Passage] = []
        for at in sorted({*supplied.best(everything, 8 if widen else 4), *self._sources(supplied, everything)}):
            (place, message), text = self._scene.supplied[int(supplied.documents[at])], supplied.index.texts[at]
            if not any(quote in _flat(text) and len(quote) > 0.6 * len(text) for quote in quoted):
                matches = supplied.matches[:, at]
                # Neighbours in a summary or a memory block are separate facts.
                nearby = supplied.message_matches[:, at] if place == "recalled" else matches
                passages.append(Passage(text, message, place, matches, nearby, self._question.values_in(text)))
        return passages + said

    def _said(
        self, pool: _Pool, history: History, seen: Mask, key: ConversationKey | None, *, widen: bool
    ) -> list[Passage]:
        chosen = self._shortlist(pool, history, seen, widen=widen)
        passages = {at: self._passage(pool, at, history, seen, key) for at in chosen}
        passages = {at: each for at, each in passages.items() if not self._is_recall_question(each)}
        # "Sorry, make that 40" shares no word with the question, and is found by what it follows.
        for earlier in [each for each in passages.values() if each.speaker == "person" and each.values]:
            for at in np.flatnonzero(pool.documents == history.person_after(earlier.entry or 0)).tolist()[:2]:
                if _amends(pool.index.texts[at]) and (amendment := self._passage(pool, at, history, seen, key)).values:
                    amendment.amends, passages[at] = earlier, amendment
        return [passages[at] for at in sorted(passages)]

    def _shortlist(self, pool: _Pool, history: History, seen: Mask, *, widen: bool) -> set[int]:
        """The best few of each speaker and of the prompt, so that the many of one kind cannot crowd out another."""
        question = self._question
        person, assistant, visible = (mask[pool.documents] for mask in (*history.spoken(), seen))
        matching = pool.overlap > 0
        chosen = {
            *pool.best(person & (matching | widen), _WIDENED if widen else 6),
            *pool.best(assistant & matching, 2 if question.speaker == "person" else 6),
            *pool.best(visible & (matching | (person & widen)), 3),
            *self._sources(pool, visible),
            *self._sources(pool, person & ~visible & pool.index.digits() & bool(self._answer.claims)),
        }
        if question.asks(wording.JOINS_FACTS):
            for row, weight in zip(pool.matches, self._scorer.weights, strict=True):
                chosen.update(pool.best(person & (row > 0.5 * weight) & (weight > 0.08), 2))
        return chosen

    def _passage(self, pool: _Pool, at: int, history: History, seen: Mask, key: ConversationKey | None) -> Passage:
        entry, text = int(pool.documents[at]), pool.index.texts[at]
        source, speaker = history.entries[entry], history.speakers[entry]
        place: Place = "earlier_conversation" if key else "archive"
        if seen[entry]:
            place = "injected" if source.kind == "injected" else "window"
        elif self._was_returned(text, 20) or (speaker == "person" and self._was_returned(source.message.text, 1)):
            place = "recalled"
        return Passage(
            text,
            history.texts[entry],
            place,
            pool.matches[:, at].copy(),
            pool.message_matches[:, at].copy(),
            self._question.values_in(text),
            speaker,
            source.turn,
            entry,
            key,
            second_hand=speaker == "assistant" and _asks_to_recall(history.person_before(entry)),
        )

    def _is_recall_question(self, passage: Passage) -> bool:
        """An earlier one has the question's words and no fact, unless the answer was taken from it."""
        is_short = passage.speaker == "person" and len(passage.text) < 150
        return is_short and _asks_to_recall(passage.text) and self._answer.drawn_from(passage) < 1

    def _was_returned(self, text: str, least: int) -> bool:
        """Whether a search of this turn quoted the text. A few characters can be there by chance."""
        flat = _flat(text) if len(text) <= len(self._results) + 100 else ""
        return len(flat.strip()) >= least and flat in self._results

    def _sources(self, pool: _Pool, among: Mask) -> list[int]:
        """The passages that the answer seems to be taken from."""
        news = self._answer.news
        shared = pool.index.count(news) + 2 * pool.index.count(root for root in news if root[0].isdigit())
        return pool.best(among & (shared >= min(max(len(news), 1), 3)), 2, 0.1 * shared)


def _amends(text: str) -> bool:
    return bool(wording.AMENDS.search(text)) and sum(root.isalpha() for root in stems(text)) <= 6


@lru_cache(maxsize=4096)
def _asks_to_recall(text: str) -> bool:
    return any(odds_of(Ask(ask.sentence, ())).other < 0.5 for ask in asks_in(text))


def _flat(text: str) -> str:
    """The same for a sentence and for its quotation in a search result, which may be JSON."""
    return _NOT_A_WORD.sub(" ", f" {text.lower()} ")

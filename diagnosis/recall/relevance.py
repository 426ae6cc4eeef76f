"""How well a passage fits a question, and which passages are worth the embedding that it takes to tell."""

import math
from collections.abc import Sequence

import numpy as np

from ...memory.embedding import Embedder, Vectors
from . import wording
from .answer import Answer
from .index import PassageIndex
from .passage import A_PART, FAINT, RELATED, Passage
from .question import Question
from .scene import Scene

_MEANING = 0.55
"""The embeddings' share of relevance. The rest is the overlap of words."""
_LARGEST_LEAD = 0.3
"""Meaning seldom makes up for more overlap than this."""


class Scorer:
    def __init__(
        self, question: Question, answer: Answer, scene: Scene, history: PassageIndex, embedder: Embedder
    ) -> None:
        self._question, self._answer, self._embedder = question, answer, embedder
        self._asked, *words = embedder.embed([question.text, *(term.word for term in question.terms)])
        weights = [
            term.weight * history.rarity(term.stem) * max(float(word @ self._asked), 0.1)
            for term, word in zip(question.terms, words, strict=True)
        ]
        self.weights: Vectors = np.array(weights, np.float32) / np.float32(sum(weights) or 1)
        """For each term: how rare it is in this conversation, times how much of the question's meaning it carries."""
        # Of two passages that fit alike, one among the few in the prompt is likelier than one among the many outside.
        self._head_start = 0.03 * math.log(2 + len(scene.seen) / (int(scene.seen.sum()) + 3))

    def promise(self, passage: Passage) -> float:
        """Relevance, as far as words alone can tell."""
        return self.promise(passage.amends) if passage.amends else passage.overlap - self._doubt(passage)

    def promising(self, passages: Sequence[Passage]) -> list[Passage]:
        question = self._question
        promise = {each: self.promise(each) for each in passages}

        def is_promising(passage: Passage, leader: Passage) -> bool:
            if (passage.in_prompt or passage.speaker == "person") and self._answer.drawn_from(passage) > 0.6:
                return True
            may_correct = passage.speaker == "person" and wording.CORRECTS.search(passage.text) is not None
            return promise[passage] >= 0.1 and (
                promise[passage] >= promise[leader] - _LARGEST_LEAD
                or (promise[passage] >= 0.3 and (passage.in_prompt or may_correct))
                or (question.asks(wording.JOINS_FACTS) and passage.adds_to([leader]) >= A_PART)
                or (question.asks(wording.GATHERS_FACTS) and passage.speaker == leader.speaker)
            )

        leader = max(passages, key=promise.__getitem__, default=None)
        return [each for each in passages if leader and is_promising(each, leader)]

    def score(self, passages: list[Passage]) -> list[Passage]:
        """Fills in their vectors, relevance and standing."""
        for passage, vector in zip(passages, self._embedder.embed([each.text for each in passages]), strict=True):
            passage.vector = vector
            passage.relevance = _MEANING * float(self._asked @ vector) + (1 - _MEANING) * passage.overlap
            passage.relevance -= self._doubt(passage)
            if passage.amends and passage.amends.relevance >= RELATED:
                passage.relevance = max(passage.relevance, passage.amends.relevance)
            passage.standing = passage.relevance + self._testimony(passage)
        return passages

    def _doubt(self, passage: Passage) -> float:
        """What speaks against a passage, however close its topic."""
        question = self._question
        doubt = 0.1 * passage.second_hand + 0.3 * question.means_another(passage.text)
        if question.dimensions:
            doubt += 0.12 * (0.9 - passage.fit(question))
        if passage.speaker is None:
            doubt += 0.05
        elif question.speaker not in (None, passage.speaker):
            doubt += 0.3 if question.speaker == "person" and question.has(wording.QUOTES_PERSON) else 0.15
        # A puzzle about other people can share the question's words and have numbers too.
        may_be_puzzle = passage.speaker == "person" and passage.message.endswith("?") and len(passage.message) < 1000
        if may_be_puzzle and question.has(wording.FIRST_PERSON) and not wording.FIRST_PERSON.search(passage.message):
            doubt += 0.1
        doubt += 0.1 * passage.only_asks
        if not passage.values:
            # Asking can mention a fact in passing. Saying the question's own words again cannot.
            asks = passage.text.endswith("?") or wording.SEEKS_ADVICE.search(passage.text) is not None
            doubt += 0.7 if question.adds(passage.text) <= 2 * asks else asks * (0.2 if question.dimensions else 0.1)
        return doubt

    def _testimony(self, passage: Passage) -> float:
        """An agent that answers has usually taken it from its prompt. One that cannot has usually not had the fact."""
        drawn = self._answer.drawn_from(passage)
        if not passage.in_prompt:
            return max(0.08 * drawn, 0.12 * self._answer.resembles(passage))
        if self._answer.admits:
            return -0.1
        # Its own long replies hold so many words and values that a match with one means less.
        if passage.speaker == "assistant" and self._question.speaker == "person":
            return 0.15 * drawn
        if not drawn and not self._question.dimensions and self._answer.news and passage.relevance < 0.42:
            return -0.04
        could_answer = bool(passage.values or not self._question.dimensions)
        fit = could_answer * min(max((passage.relevance - RELATED) / 0.15, 0), 1)
        is_quoted = passage.relevance > FAINT and any(map(passage.has_very_value, self._answer.claims[:1]))
        shown = max(0.25 * drawn + 0.1 * is_quoted, 0.12 * self._answer.resembles(passage))
        return shown + max(self._head_start * fit, 0.02)

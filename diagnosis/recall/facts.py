"""Follows the best passage to the question's facts: their other parts, their copies and their versions."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from . import signals
from .examiner import Case
from .passage import Passage
from .scorer import Decision, fitted_scorer

_MOST_FACTS = 4
_LEAST_ODDS: dict[Decision, float] = {"copy": 0.3, "version": -0.3, "part": 0.0}


class Fact(NamedTuple):
    source: Passage
    """Where it was said, as far as the record shows."""
    copies: Sequence[Passage]
    """Every passage that holds it, the source first."""

    @property
    def in_prompt(self) -> Passage | None:
        """A copy that the agent had, and if possible one that it had without searching."""
        held = [copy for copy in self.copies if copy.in_prompt]
        return min(held, key=lambda copy: copy.place == "recalled", default=None)

    @property
    def needed(self) -> int | None:
        """The latest message that holds it, which is the one that the smallest window keeps."""
        if any(copy.place == "core" for copy in self.copies):
            return None
        said = (copy.entry for copy in self.copies if copy.speaker and not copy.conversation)
        return max((entry for entry in said if entry is not None), default=None)


class _Kin(NamedTuple):
    """The passages that stand in each relation to one, the surest first."""

    copies: list[Passage]
    versions: list[Passage]
    parts: list[Passage]


class FactFinder:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._kin = cache(self._kin_of)

    def trace(self, passage: Passage) -> Fact:
        """The fact that the passage holds, with its source and its other copies."""
        speaker = self._case.question.speaker
        copies = [passage, *self._kin(passage).copies]
        said = [each for each in copies if each.speaker and speaker in (None, each.speaker) and not each.second_hand]
        source = passage if passage in said else max(said, key=lambda each: each.standing, default=passage)
        return Fact(source, list(dict.fromkeys([source, *copies, *self._kin(source).copies])))

    def with_other_parts(self, first: Fact) -> list[Fact]:
        """A question about "the flights and the hotel" needs two facts."""
        facts = [first]
        for part in self._kin(first.source).parts:
            if len(facts) < _MOST_FACTS and all(part not in fact.copies for fact in facts):
                facts.append(self.trace(part))
        # An agent that answers with two parts at hand has likelier had them all than lacked a third.
        held = [fact for fact in facts if fact.in_prompt]
        return held if first.in_prompt and len(held) > 1 and not self._case.answer.admits else facts

    def versions(self, fact: Fact) -> list[Passage]:
        """Its source, between what it replaced and what replaced it. Only the person can correct a fact."""
        passages = self._case.passages
        others = [each for each in self._kin(fact.source).versions if each not in fact.copies]
        at = passages.index(fact.source)
        chain = [each for each in others if each.speaker == "person" or passages.index(each) < at]
        return sorted([fact.source, *chain], key=passages.index)

    def _kin_of(self, passage: Passage) -> _Kin:
        question, answer, _, passages = self._case
        at = passages.index(passage)
        rows = {
            other: signals.of_pair(question, answer, passage, other, is_later=place > at)
            for place, other in enumerate(passages)
            if other is not passage and signals.may_be_related(passage, other)
        }
        odds = [fitted_scorer(relation).odds(list(rows.values())) for relation in _LEAST_ODDS]
        kin = _Kin([], [], [])
        for other, *own in sorted(zip(rows, *odds, strict=True), key=lambda row: -max(row[1:])):
            margins = [each - least for each, least in zip(own, _LEAST_ODDS.values(), strict=True)]
            if max(margins) > 0:
                kin[margins.index(max(margins))].append(other)
        return kin

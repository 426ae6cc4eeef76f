"""Follows a fact to its latest value."""

from collections.abc import Sequence
from typing import NamedTuple

from ...memory.text import stems
from . import wording
from .answer import Answer
from .passages import Passage
from .quantities import Quantity
from .question import Question


class Correction(NamedTuple):
    old: Passage
    new: Passage
    """The same as `old` where one sentence gives both values: "we moved from 8080 to 9090"."""


def current_values(passage: Passage) -> list[Quantity]:
    """Its values, less those that it takes back."""
    kept = [value for value in passage.values if not wording.RETRACTED.search(passage.text[: value.start][-30:])]
    return kept or list(passage.values)


def find_correction(question: Question, best: Passage, passages: Sequence[Passage]) -> Correction | None:
    """`passages` are in the order they were said, those of unknown age first."""
    if question.has(wording.ASKS_OLD_VALUE) or question.has(wording.GATHERS_FACTS) or question.speaker == "assistant":
        return None
    latest, found = best, None
    for later in passages[passages.index(best) + 1 :]:
        if _corrects(later, latest, question):
            latest, found = later, Correction(best, later)
    return found


def superseded(question: Question, answer: Answer, fact: Passage, passages: Sequence[Passage]) -> Passage | None:
    """The earlier version of the fact that the answer gives in place of this one, if it does."""
    if question.has(wording.ASKS_OLD_VALUE) or question.has(wording.GATHERS_FACTS) or answer.admits:
        return None
    before = passages[: passages.index(fact)]
    versions = [each for each in reversed(before) if _corrects(fact, each, question)]
    versions += [
        each
        for each in reversed(before)
        if any(_corrects(middle, each, question) for middle in versions if before.index(middle) > before.index(each))
    ]
    if not fact.values:
        if answer.news.intersection(stems(fact.text)):
            return None
        return next((each for each in versions if answer.drawn_from(each) >= 0.3), None)
    if not answer.claims or any(claim.matches(value) for claim in answer.claims for value in current_values(fact)):
        return None
    return next((each for each in [*versions, fact] if any(map(answer.claims[0].matches, each.values))), None)


def _corrects(new: Passage, old: Passage, question: Question) -> bool:
    """Whether the person, in saying `new`, replaced what `old` says."""
    if new.speaker != "person" or (new.entry, new.conversation) == (old.entry, old.conversation):
        return False
    assert new.vector is not None and old.vector is not None
    says_so = wording.CORRECTS.search(new.text) is not None
    likeness = float(new.vector @ old.vector)
    as_relevant = new.relevance >= old.relevance - 0.12
    if not old.values and not question.dimensions:
        return says_so and as_relevant and likeness >= 0.45
    pairs = [
        (a, b)
        for a in current_values(old)
        for b in current_values(new)
        if a.dimension == b.dimension or (a.form == b.form and not (a.unit and b.unit))
    ]
    if not pairs or any(a.matches(b) for a, b in pairs):
        return False
    if any(a.matches(b) for a in old.values for b in new.values):
        return True
    if new.elliptical:
        return new.turn - old.turn <= 1 and new.conversation == old.conversation
    lost = (old.matches >= 0.99) & (new.message_matches < 0.5)
    if says_so:
        return likeness >= 0.35 and new.relevance >= old.relevance - 0.2 and lost.mean() <= 0.34
    return old.speaker == "person" and as_relevant and likeness >= 0.6 and not lost.any()

"""What a correction takes back, and whether the answer gives that in place of the latest version."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ...memory.text import stems
from . import wording
from .answer import Answer
from .passage import FAINT, Passage
from .quantities import Quantity
from .question import Question


def current_values(passage: Passage) -> list[Quantity]:
    """Its values, less those that it takes back: "we moved from 8080 to 9090"."""
    retracted = _retractions(passage.text)
    kept = [
        value for value in passage.values if not any(each.start() <= value.start < each.end() for each in retracted)
    ]
    return kept or list(passage.values)


def current_names(passage: Passage, question: Question) -> frozenset[str]:
    """The stems of the names that it adds to the question, less those that it takes back."""
    return _current_names(passage.text) - question.stems


@lru_cache(maxsize=4096)
def _current_names(text: str) -> frozenset[str]:
    retracted = " ".join(each[0] for each in _retractions(text))
    return frozenset(stems(" ".join(wording.NAME.findall(text)))).difference(stems(retracted))


@lru_cache(maxsize=4096)
def _retractions(text: str) -> list[re.Match[str]]:
    return list(wording.RETRACTION.finditer(text)) if wording.CORRECTS.search(text) else []


def superseded(
    question: Question, answer: Answer, chain: Sequence[Passage], passages: Sequence[Passage]
) -> Passage | None:
    """The version that the answer gives in place of the latest, if it does. Where it was said, if that is known."""
    *older, latest = chain
    older.sort(key=lambda each: each.speaker != "person")
    if answer.admits or question.asks(wording.ASKS_OLD_VALUE) or question.asks(wording.CALCULATES):
        return None
    if latest.values:
        if not answer.claims or any(a.matches(b) for a in answer.claims for b in current_values(latest)):
            return None
        claim = answer.claims[0]
        if wording.CORRECTS.search(latest.text) and any(map(claim.is_like, current_values(latest))):
            # The first statement may not name the subject. A correction, and the answer's very value, tie it in.
            before = [each for each in passages[: passages.index(latest)] if each.speaker == "person"]
            older += [each for each in before if each.relevance > FAINT and each.has_very_value(claim)]
        return next((each for each in [*older, latest] if any(map(claim.matches, each.values))), None)
    retracted = {root for each in _retractions(latest.text) for root in stems(each[0])}
    if answer.news & (set(stems(latest.text)) - retracted):
        return None
    return next((each for each in older if answer.drawn_from(each) >= 0.3), None)

"""Follows a fact to its latest version, and sees whether the answer gives an earlier one."""

import re
from collections.abc import Sequence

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


def current_names(passage: Passage, question: Question) -> set[str]:
    """The stems of the names that it adds to the question, less those that it takes back."""
    retracted = " ".join(each[0] for each in _retractions(passage.text))
    return set(stems(" ".join(wording.NAME.findall(passage.text)))) - set(stems(retracted)) - question.stems


def _retractions(text: str) -> list[re.Match[str]]:
    return list(wording.RETRACTION.finditer(text)) if wording.CORRECTS.search(text) else []


def versions(question: Question, passage: Passage, passages: Sequence[Passage]) -> list[Passage]:
    """The passage, with what it replaced before it and what replaced it after. `passages` are in the order said."""
    chain = [passage]
    if any(map(question.asks, (wording.ASKS_OLD_VALUE, wording.GATHERS_FACTS, wording.JOINS_FACTS))):
        return chain
    at = passages.index(passage)
    for later in passages[at + 1 :]:
        if _corrects(later, chain[-1], question):
            chain.append(later)
    for earlier in reversed(passages[:at]):
        if any(_corrects(each, earlier, question) for each in chain):
            chain.insert(0, earlier)
    return chain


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


def _corrects(new: Passage, old: Passage, question: Question) -> bool:
    """Whether the person, in saying `new`, replaced what `old` says."""
    if new.speaker != "person" or new.message == old.message:
        return False
    says_so = wording.CORRECTS.search(new.text) is not None
    if not old.values and not question.dimensions:
        same_subject = new.keeps(old) >= (0.5 if wording.REPLACES.search(new.text) else 0.85)
        return says_so and same_subject and new.likeness(old) >= 0.4 and new.relevance >= old.relevance - 0.3

    pairs = [(a, b) for a in current_values(old) for b in current_values(new) if a.is_like(b)]
    if not pairs or any(a.matches(b) for a, b in pairs):
        return False
    names_old_value = any(a.matches(b) for a in current_values(old) for b in new.values)
    if new.amends is old or (names_old_value and new.likeness(old) >= 0.3):
        return True
    if all(question.is_wish(value, new.text) or wording.MORE_AFTER.match(new.text, value.end) for _, value in pairs):
        return False
    is_named = any(question.is_about(a, old.text) and question.is_about(b, new.text) for a, b in pairs)
    if says_so:
        is_close = new.keeps(old) >= 0.65 and new.relevance >= old.relevance - 0.25
        if new.keeps(old) >= 0.9 and min(new.relevance, old.relevance) >= 0.55:
            return True
        return new.likeness(old) >= 0.35 and (is_close or (is_named and new.keeps(old) >= 0.5))
    # A plain second statement replaces the first only if it is about the very same thing.
    counts_the_same = any(a.dimension == b.dimension and len({a.counts, b.counts} - {None}) < 2 for a, b in pairs)
    is_same = new.keeps(old) >= (0.7 if is_named else 0.9) and new.likeness(old) >= (0.45 if is_named else 0.52)
    is_same &= new.relevance >= old.relevance - 0.12
    return old.speaker == "person" and counts_the_same and is_same

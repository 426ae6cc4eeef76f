"""Chooses the passages that hold a question's facts, and finds every copy of each."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...memory.text import stems
from . import wording
from .answer import Answer
from .corrections import current_names, current_values
from .passage import A_PART, RELATED, Passage
from .question import Question

_MOST_FACTS = 4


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


def choose(question: Question, answer: Answer, passages: Sequence[Passage]) -> list[Passage]:
    """The best passage, then one for each part of the question that it leaves open."""
    ranked = sorted(passages, key=lambda passage: passage.standing)[::-1]  # The latest first among equals.
    chosen = ranked[:1]
    if chosen and question.dimensions and chosen[0].fit(question) <= 0.5:
        # One sentence often names the subject, and the next gives its figure.
        near = [
            each for each in ranked if each.message == chosen[0].message and each.standing > chosen[0].standing - 0.1
        ]
        chosen = [max(near, key=lambda each: each.fit(question))]
    others = [
        each
        for each in ranked
        if each is not chosen[0] and (each.speaker == "assistant") == (chosen[0].speaker == "assistant")
    ]
    if others and question.asks(wording.JOINS_FACTS):
        chosen = _with_other_parts(answer, chosen[0], others)
    if question.asks(wording.GATHERS_FACTS):
        for each in others:
            if len(chosen) < _MOST_FACTS and _is_one_more(each, chosen, question, answer):
                chosen.append(each)
    return chosen


def _is_one_more(passage: Passage, chosen: Sequence[Passage], question: Question, answer: Answer) -> bool:
    """Whether it is a further item of the kind that the question gathers."""
    best = chosen[0]
    if any(
        restates(passage, each, question) or (passage.message == each.message and not passage.values) for each in chosen
    ):
        return False
    if not (passage.values and question.dimensions):
        return passage.relevance >= max(0.45, best.relevance - 0.05)
    counted = [{value.counts for value in each.values} - {None} for each in (passage, best)]
    counts_something_else = all(counted) and counted[0].isdisjoint(counted[1])
    if counts_something_else and not passage.in_prompt and not answer.admits:
        return False
    return passage.relevance >= max(RELATED, best.relevance - 0.1)


def _with_other_parts(answer: Answer, best: Passage, others: Sequence[Passage]) -> list[Passage]:
    at_hand = [each for each in others if each.in_prompt and not answer.admits]
    # An answer taken whole from the prompt shows that the question had no further part outside it.
    is_settled = best.in_prompt and answer.drawn_from(best) > 0.6 and len(answer.claims) < 2
    least_outside = math.inf if is_settled else max(0.8 * RELATED, 0.4 * best.relevance)
    possible = [each for each in others if each.relevance >= (0.5 * RELATED if each.in_prompt else least_outside)]
    chosen = [best]
    while len(chosen) < _MOST_FACTS and (parts := [each for each in possible if each.adds_to(chosen) >= A_PART]):
        chosen.append(max(parts, key=lambda each: each.standing + each.adds_to(chosen) + 0.1 * (each in at_hand)))
    # A part is not missing if the prompt has another telling of it, or a further statement that fits as well.
    for at, part in enumerate(chosen if len(chosen) > 1 else ()):
        spare = [
            each for each in at_hand if each.relevance >= RELATED and all(each.message != one.message for one in chosen)
        ]
        as_good = (each for each in spare if each.keeps(part) >= 0.9 or each.relevance >= part.relevance - 0.05)
        chosen[at] = part if part.in_prompt else next(as_good, part)
    return chosen


def trace(passage: Passage, passages: Sequence[Passage], question: Question) -> Fact:
    """The fact that the passage holds, with its source and its other copies."""
    copies = [each for each in passages if restates(each, passage, question)]

    def is_first_hand(each: Passage) -> bool:
        return each.speaker is not None and question.speaker in (None, each.speaker) and not each.second_hand

    said = [passage] if is_first_hand(passage) else [each for each in copies if is_first_hand(each)]
    source = max(said, key=lambda each: each.relevance, default=passage)
    return Fact(source, [source, *(each for each in copies if each is not source)])


def restates(copy: Passage, original: Passage, question: Question) -> bool:
    """Whether it gives the original's fact, in whatever words."""
    if copy is original:
        return True
    likeness = copy.likeness(original)
    names = current_names(original, question)
    if original.values and (question.dimensions or (copy.values and not names)):
        # Of a sentence's several values, it must have those that fit the question best.
        fits = {value: question.fit(value, original.text) for value in current_values(original)}
        meant = [value for value, fit in fits.items() if fit == max(fits.values())]
        shared = [(a, b) for a in meant for b in copy.values if a.matches(b)]
        if not shared or 2 * len(shared) < len(meant):
            return False
        if any(a.is_distinctive or (a.counts and a.counts == b.counts) for a, b in shared):
            return likeness >= 0.3 or copy.relevance >= RELATED
        return copy.relevance >= max(RELATED, 0.6 * original.relevance)
    added, has = (set(stems(each.text)) - question.stems for each in (original, copy))
    if question.dimensions and not original.values and copy.speaker:
        return likeness >= 0.8
    if names:
        return 2 * len(names & has) >= len(names) and likeness >= 0.35 and copy.relevance >= RELATED
    kept = len(added & has)
    return likeness >= 0.5 and copy.relevance >= RELATED and kept >= max(1, 0.5 * min(len(added), len(has)))

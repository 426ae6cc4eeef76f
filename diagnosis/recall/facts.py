"""Chooses the passages that hold a question's facts, and finds where each fact was when it was asked for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...memory.embedding import Vectors
from ...memory.text import stems
from . import wording
from .answer import Answer
from .passages import Passage
from .question import Question

RELATED = 0.25
"""The relevance below which a passage is about something else."""
_MOST_FACTS = 4


class Fact(NamedTuple):
    source: Passage
    """Where it was first said, as far as the record shows."""
    copies: Sequence[Passage]
    """Every passage that holds it, the source first."""

    @property
    def in_prompt(self) -> Passage | None:
        return next((copy for copy in self.copies if copy.in_prompt), None)


def standing(passage: Passage, answer: Answer) -> float:
    """Relevance, helped by the agent's own testimony: an answer tends to come from what was in the prompt."""
    if passage.in_prompt and not answer.admits:
        return passage.relevance + 0.04 + 0.15 * answer.drawn_from(passage)
    return passage.relevance + 0.08 * answer.drawn_from(passage)


def choose(question: Question, answer: Answer, passages: Sequence[Passage], weights: Vectors) -> list[Passage]:
    """The best passage, then one for each part of the question that it leaves open."""
    ranked = sorted(passages, key=lambda passage: -standing(passage, answer))
    chosen = ranked[:1]
    others = [each for each in ranked[1:] if each.relevance >= RELATED and each.speaker == chosen[0].speaker]
    while others and len(chosen) < _MOST_FACTS and question.has(wording.JOINS_FACTS):
        still_open = weights * (1 - np.max([each.matches for each in chosen], axis=0))
        fitting = [each for each in others if still_open @ each.matches >= 0.14]
        if not fitting:
            break
        chosen.append(max(fitting, key=lambda each: standing(each, answer) + 0.5 * float(still_open @ each.matches)))
    if question.has(wording.GATHERS_FACTS):
        for each in others:
            is_new = each not in chosen and not any(restates(each, other, question) for other in chosen)
            if is_new and each.values and each.relevance >= chosen[0].relevance - 0.1 and len(chosen) < _MOST_FACTS:
                chosen.append(each)
    return chosen


def trace(passage: Passage, passages: Sequence[Passage], question: Question) -> Fact:
    """The fact that the passage holds, with its source and its other copies."""
    copies = [passage, *(each for each in passages if each is not passage and restates(each, passage, question))]
    source = passage
    if passage.speaker is None or passage.second_hand or question.speaker not in (None, passage.speaker):
        said = [each for each in copies if each.speaker == (question.speaker or each.speaker) and each.speaker]
        source = max(said, key=lambda each: each.relevance, default=passage)
    return Fact(source, [source, *(each for each in copies if each is not source)])


def restates(copy: Passage, original: Passage, question: Question) -> bool:
    """Whether it gives the original's fact, in whatever words."""
    assert copy.vector is not None and original.vector is not None
    likeness = float(copy.vector @ original.vector)
    if original.values and (question.dimensions or copy.values):
        shared = any(a.matches(b) for a in original.values for b in copy.values)
        return shared and (likeness >= 0.45 or copy.relevance >= 0.6 * original.relevance >= RELATED)
    asked = set(stems(question.text))
    added = set(stems(original.text)) - asked
    kept = added.intersection(stems(copy.text))
    return likeness >= 0.6 and len(kept) >= max(1, 0.5 * min(len(added), len(set(stems(copy.text)) - asked)))

"""Weighs the question's wording, the evidence and the agent's conduct into probabilities. Set by hand, in log odds."""

import math
from collections.abc import Sequence

from . import wording
from .answer import Answer
from .facts import Fact
from .passage import RELATED, Passage
from .question import Question
from .scene import Scene

_ESSAY = 700
"""A fact is given back in fewer characters than this. Advice takes more."""


def is_recall(question: Question, answer: Answer, scene: Scene, fact: Fact) -> float:
    """The probability that the question needs this fact."""
    source, relevance = fact.source, max(copy.relevance for copy in fact.copies)
    # "What port is the gateway on?" is a recall question if someone said so, and general knowledge otherwise.
    was_stated = source.speaker != "assistant" and source.place != "core" and (source.values or not question.dimensions)
    prior = min(max(question.odds.recall + question.odds.lookup * (0.7 if was_stated else 0.15), 0.01), 0.97)
    score = math.log(prior / (1 - prior)) + 9 * (min(relevance, 0.7 if was_stated and source.values else 0.6) - 0.42)
    score += 1.0 * bool(scene.searches) + 1.0 * answer.admits
    score -= 0.7 * (question.speaker == "person" and source.speaker == "assistant")
    if not question.has(wording.CITES_CONVERSATION):
        score -= 4.0 * scene.used_other_tool + 2.5 * question.carries_facts
        score -= 1.5 * min(max(len(answer.text) / _ESSAY - 1, 0), 1.5)
    return _probability(score)


def is_evidence(fact: Fact) -> float:
    """The probability that this is the fact asked for, and not merely the nearest thing that was said."""
    return _probability(20 * (max(copy.standing for copy in fact.copies) - RELATED))


def is_placed_right(fact: Fact, rivals: Sequence[Passage]) -> float:
    """The probability that no rival on the other side of the prompt's edge holds the fact instead."""
    across = [each.standing for each in rivals if each.in_prompt != bool(fact.in_prompt)]
    return _probability(1.0 + 14 * (max(copy.standing for copy in fact.copies) - max(across, default=0.0)))


def _probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))

"""Weighs the question's wording, the evidence and the agent's conduct into probabilities. The weights are log odds."""

import math
from collections.abc import Sequence

from ...memory.text import stems
from . import wording
from .answer import Answer
from .corrections import current_names
from .facts import Fact
from .passage import RELATED, Passage
from .question import Question
from .scene import Scene

_STATED = 0.3
"""From here on, `_how_plainly_stated` means that the person said something that could answer the question."""


def is_recall(question: Question, answer: Answer, scene: Scene, fact: Fact) -> float:
    """The probability that the question needs this fact."""
    source, relevance = fact.source, max(copy.relevance for copy in fact.copies)
    stated = _how_plainly_stated(question, answer, source)
    prior = _prior(question, answer, fact, stated)
    score = math.log(prior / (1 - prior)) + 9 * (min(relevance, 0.7 if stated > 0.5 else 0.58) - 0.42)
    score += 1.5 * answer.admits + 2.0 * scene.search_surprise
    score -= 0.7 * (question.speaker == "person" and source.speaker == "assistant")
    if question.cites:
        score += 0.7 - 0.5 * _unlike_a_fact(question, answer)
    else:
        score -= 1.5 * bool(question.carries_facts) + 4.0 * question.carries_facts + 1.0 * question.is_aside
        score -= 3.0 * (question.asks(wording.ASKS_ADVICE) and not question.has(wording.OWN_PAST))
        score -= 2.0 * question.asks(wording.SUPPOSES_FIGURE)
        score -= 4.0 * scene.used_other_tool + 4.0 * _comes_from_other_tool(answer, scene)
        score -= _unlike_a_fact(question, answer)
        score += _manner(question, answer, scene, source, stated)
    return _probability(score)


def _prior(question: Question, answer: Answer, fact: Fact, stated: float) -> float:
    """What the wording says. It cannot rule out a question that matches a statement, or that the agent is lost on."""
    odds, overlap = question.odds, max(copy.overlap for copy in fact.copies)
    is_at_a_loss = answer.admits and answer.is_brief
    is_particular = question.has(wording.PARTICULAR) or is_at_a_loss or answer.drawn_from(fact.source) == 1
    is_that_figure = question.asks_for_figure and stated > 0.5
    is_that_figure &= overlap >= (0.55 if question.has(wording.FIRST_PERSON) else 0.75)
    is_that_thing = odds.lookup > 0.15 and stated >= _STATED and overlap >= 0.8 and len(question.terms) > 1
    is_that_thing &= not question.asks(wording.YES_OR_NO)
    if question.resumes or (is_particular and (is_that_figure or is_that_thing)):
        least = 0.25
    else:
        least = 0.08 if stated >= _STATED and is_at_a_loss else 0.01
    return min(max(odds.recall + odds.lookup * stated * (1.0 if is_particular else 0.3), least), 0.97)


def _manner(question: Question, answer: Answer, scene: Scene, source: Passage, stated: float) -> float:
    """Whether the agent answers as about the person's own affairs, or as about things in general."""
    drawn, is_past = answer.drawn_from(source), question.has(wording.OWN_PAST)
    if answer.generalises and drawn < 1 and not is_past:
        return -3.5
    if stated >= _STATED and answer.is_personal:
        return 1.5
    if stated > 0.5 and (drawn == 1 or answer.resembles(source) == 1):
        return 0.8
    # Where nothing but the topic ties the question to the passage, it must not be about much else.
    is_tied = drawn or answer.resembles(source) or answer.admits or scene.searches or is_past
    return 0.0 if is_tied or source.overlap >= 0.4 else -0.8


def _unlike_a_fact(question: Question, answer: Answer) -> float:
    """A fact is given back in a few lines. An essay, code, or no figure where one is asked for, is other help."""
    if not answer.text or question.has(wording.ASKS_SUMMARY):
        return 0.0
    length = min(max(len(answer.text) - 500, 0) / 250, 4.5)
    if answer.admits:
        return length / 2
    return length + 1.5 * ("```" in answer.text) + 1.0 * bool(question.dimensions and not answer.claims)


def _comes_from_other_tool(answer: Answer, scene: Scene) -> bool:
    results = (text[:20_000] for place, text in scene.supplied if place == "window")
    return scene.used_other_tool and any(answer.news.intersection(stems(text)) for text in results)


def _how_plainly_stated(question: Question, answer: Answer, source: Passage) -> float:
    """Asking what port the gateway is on is recall if the person said which, and general knowledge if not."""
    if source.speaker == "assistant" and question.speaker is None and current_names(source, question):
        return 0.4
    if source.speaker == "assistant" or (source.place == "core" and answer.drawn_from(source) < 1):
        return 0.15
    if question.dimensions:
        return 0.7 if source.fit(question) > 0.5 else 0.1
    if answer.resembles(source):
        return 0.7
    if source.values or current_names(source, question):
        return 0.4
    return _STATED if len(question.terms) > 1 and question.adds(source.text) > 1 else 0.1


def is_evidence(question: Question, fact: Fact) -> float:
    """The probability that this is the fact asked for, and not merely the nearest thing that was said."""
    # Who plainly asks for something of their own has usually said it, though perhaps in other words.
    least = RELATED - 0.08 * question.odds.recall**2
    return _probability(20 * (max(copy.standing for copy in fact.copies) - least))


def is_placed_right(fact: Fact, rivals: Sequence[Passage]) -> float:
    """The probability that no rival on the other side of the prompt's edge holds the fact instead."""
    across = [each.standing for each in rivals if each.in_prompt != bool(fact.in_prompt)]
    return _probability(1.0 + 14 * (max(copy.standing for copy in fact.copies) - max(across, default=0.0)))


def _probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))

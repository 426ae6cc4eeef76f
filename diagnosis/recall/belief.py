"""Which passage holds the fact, and how likely it is that the question needs it."""

import math
from collections.abc import Sequence

from ...memory.text import stems
from . import signals, wording
from .answer import BRIEF, Answer
from .examiner import Case
from .facts import Fact
from .grammar import OWN_DEED
from .passage import Passage
from .question import Question
from .scene import Scene
from .scorer import fitted_scorer


def weigh(case: Case) -> tuple[Passage, float]:
    """Gives every passage its standing. Returns the best, and the probability that the question needs it."""
    question, answer, scene, passages = case
    rows = dict(zip(passages, signals.of_passages(*case), strict=True))
    for passage, standing in zip(rows, fitted_scorer("evidence").odds(list(rows.values())), strict=True):
        # An agent that cannot answer has usually not had the fact.
        passage.standing = standing - 1.5 * (answer.admits and passage.in_prompt)
    best = max(reversed(passages), key=lambda each: each.standing)  # The latest among equals.
    (odds,) = fitted_scorer("recall").odds([signals.of_turn(question, answer, scene, rows[best], best.standing)])
    return best, probability(
        odds + _framing(question, answer) - _other_help(question, answer, scene) - _general_knowledge(case, best)
    )


def _framing(question: Question, answer: Answer) -> float:
    """A lone question about what one did is recall whatever the answer. One that takes up an offer asks for news."""
    if question.follows_on and not (question.cites or answer.admits):
        return -2.0
    is_lone = question.message == question.sentence and not (question.is_aside or question.carries_facts)
    is_open = question.asks(wording.OPEN_QUESTION) and not question.asks(wording.ASKS_ADVICE)
    return 1.2 * (is_lone and is_open and question.asks(OWN_DEED))


def _other_help(question: Question, answer: Answer, scene: Scene) -> float:
    """Log odds against recall that the stories cannot teach, having no other tools and no long answers."""
    length = 0.0 if question.has(wording.ASKS_SUMMARY) else min(max(len(answer.text) - 600, 0) / 250, 4.0)
    if question.cites:
        return length / 2
    results = (text[:20_000] for place, text in scene.supplied if place == "window")
    comes_from_tool = scene.used_other_tool and any(answer.news.intersection(stems(text)) for text in results)
    return length / (1 + answer.admits) + 4.0 * scene.used_other_tool + 6.0 * comes_from_tool


def _general_knowledge(case: Case, best: Passage) -> float:
    """Asking what port the gateway is on is recall if the person said which, and general knowledge if not."""
    question, answer = case.question, case.answer
    if question.cites or question.has(wording.OWN_PAST):
        return 0.0
    is_impersonal = not question.has(wording.FIRST_PERSON)
    if is_impersonal and wording.CANNOT_BROWSE.search(answer.text[:BRIEF]):
        return 6.0
    if answer.admits or (best.in_prompt and answer.drawn_from(best) == 1):
        return 0.0
    # The longer the history, the likelier that something in it fits by chance.
    by_chance = 0.4 * is_impersonal * math.log2(max(case.scene.turn.number / 60, 1))
    is_unstated = bool(question.dimensions) and not question.values_in(best.surroundings)
    is_of_any = is_impersonal and (is_unstated or question.asks(wording.ASKS_DEFAULT))
    return by_chance + 2.5 * answer.generalises + 2.0 * question.asks(wording.ASKS_ADVICE) + 5.0 * is_of_any


def is_evidence(case: Case, passage: Passage) -> float:
    """The probability that this is the fact asked for, and not merely the nearest thing that was said."""
    # Who plainly asks for something of their own has usually said it, though perhaps in quite other words. But an
    # agent that searches, and then says that it found nothing, may be right.
    came_up_empty = case.scene.searches and case.answer.admits
    least = max(min(-1.5, 0.5 - case.question.wording_odds), -2.0 if came_up_empty else -4.0)
    return probability(0.8 * (passage.standing - least))


def is_placed_right(fact: Fact, rivals: Sequence[Passage]) -> float:
    """The probability that no rival on the other side of the prompt's edge holds the fact instead."""
    across = [each.standing for each in rivals if each.in_prompt != bool(fact.in_prompt)]
    return probability(1.0 + max(copy.standing for copy in fact.copies) - max(across, default=-10.0))


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))

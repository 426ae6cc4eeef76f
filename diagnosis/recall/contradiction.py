"""Whether an answer goes against facts that were in its prompt. What can be worked out from them does not."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from ...memory.text import stems
from . import wording
from .answer import MOST_CLAIMS, Answer
from .arithmetic import MOST_OPERANDS, follows_from, interval
from .expectations import IDENTIFIERS
from .passage import FAINT, Passage
from .quantities import Quantity, quantities
from .question import Question
from .units import DAY
from .working import Working

_LONGEST_READ = 20_000
_SUPPORTS = -4.0
"""The standing from which a passage of the prompt may have gone into the answer."""
_CLOSE = 5.0
"""How far below the fact's own standing a passage is still about the same thing."""


class Contradiction(NamedTuple):
    claimed: str
    stated: str
    certainty: float


def contradiction(
    question: Question, answer: Answer, facts: Sequence[Passage], passages: Sequence[Passage], followed: Sequence[str]
) -> Contradiction | None:
    """`facts` were all in the prompt, the best first. `followed` is text that the agent reached by way of them."""
    # An earlier answer to a recall question may have been as wrong as this one.
    passages = [each for each in passages if each.in_prompt and not each.second_hand]
    support = [each for each in passages if each.standing >= _SUPPORTS or each.relevance >= 0.4]
    close = [each for each in support if question.combines or each.standing >= facts[0].standing - _CLOSE]
    texts = {*followed, *(fact.message for fact in facts), *(each.surroundings for each in close)}
    known = [*question.given, *(value for text in texts for value in quantities(text[:_LONGEST_READ]))]
    # Where no figure is asked for, the wording must leave little doubt that the answer is recall and not news.
    if not question.dimensions and (question.wording_odds + answer.manner_odds / 2 < -0.4 or question.follows_on):
        return None
    if found := _other_interval(question, answer, facts, known):
        return found
    if not (rival := _rival(question, answer, facts, support)):
        offers_figure = answer.claims and question.dimensions
        return None if offers_figure else _other_thing(question, answer, facts, passages, texts)

    claim, value = rival
    told = [each for each in passages if each.speaker != "assistant" and each.relevance > FAINT]
    if _is_borne_out(claim, answer, facts[0], known, told):
        return None
    working = Working(question, claim, value, facts, _peers(question, facts, support))
    figures = [each for each in answer.claims if each.dimension == value.dimension]
    shows_false_working = len(figures) > 1 and not any(_is_among(each, known) for each in figures)
    if shows_false_working and not working.is_derived():
        return Contradiction(claim.text, value.text, 0.85)
    # Asked which of two things came first, an answer reasons with figures of its own.
    if not question.dimensions and len(facts) > 1:
        return None
    is_identifier = claim.form == "code" or question.dimensions == IDENTIFIERS
    if not is_identifier and (working.lacks_operands() or working.is_derived()):
        return None
    return Contradiction(claim.text, value.text, 0.75 if working.peers or len(facts) > 1 else 0.95)


def _peers(question: Question, facts: Sequence[Passage], support: Sequence[Passage]) -> list[Passage]:
    takes_any = question.has(wording.COUNTS) or any(map(question.asks, (wording.GATHERS_FACTS, wording.CALCULATES)))
    told = [each for each in support if each.speaker != "assistant" and not each.only_asks]
    close = [each for each in told if takes_any or each.standing >= facts[0].standing - _CLOSE]
    return list({each.message: each for each in close if all(each.message != fact.message for fact in facts)}.values())


def _is_among(value: Quantity, others: Sequence[Quantity]) -> bool:
    return any(value.is_like(other) and value.matches(other) for other in others)


def _rival(
    question: Question, answer: Answer, facts: Sequence[Passage], support: Sequence[Passage]
) -> tuple[Quantity, Quantity] | None:
    """The answer's leading claim, and the value that the facts have in its place."""
    stated = [value for fact in facts for value in fact.values]
    stated = stated or [value for each in support if each.message == facts[0].message for value in each.values]
    nearby = [*question.given, *(value for fact in facts for value in quantities(fact.surroundings))]
    for claim in quantities(answer.text)[:MOST_CLAIMS]:
        if _is_among(claim, question.given):
            continue
        same_thing = [value for value in nearby if claim.counts and value.counts == claim.counts]
        alike = [value for value in stated if claim.is_like(value)] if claim in answer.claims else []
        if rivals := same_thing or alike:
            return claim, max(rivals, key=lambda value: (value.unit == claim.unit, value in stated))
    return None


def _is_borne_out(
    claim: Quantity, answer: Answer, fact: Passage, known: Sequence[Quantity], told: Sequence[Passage]
) -> bool:
    """Whether the prompt has the claim, or the values from which the answer itself works it out."""
    # An answer may date the chat itself before it gives the date asked for. Otherwise its first claim counts.
    if any(_is_among(each, known) for each in (answer.claims if claim.form in ("date", "time") else [claim])):
        return True
    if any(each.has_very_value(claim) and each.keeps(fact) >= 0.5 for each in told):
        return True
    stated = [*known, *(value for each in told for value in quantities(each.text))]
    shown = [
        each for each in quantities(answer.text)[:MOST_CLAIMS] if not each.matches(claim) and _is_among(each, stated)
    ]
    operands = list({each.text: each for each in shown}.values())[:6]
    return follows_from(claim, operands, products=len(operands) <= 3)


def _other_interval(
    question: Question, answer: Answer, facts: Sequence[Passage], known: Sequence[Quantity]
) -> Contradiction | None:
    """A wrong span of time between two dates, of two facts or of one."""
    dated = [[each for each in quantities(fact.text) if each.form == "date" and each.parts[2]] for fact in facts]
    ends = [each[0] for each in dated if each] if len(facts) > 1 else dated[0]
    claims = [claim for claim in answer.claims if claim.dimension == "duration"]
    if len(ends) != 2 or len(facts) > 2 or not claims or not question.has(wording.ELAPSED_TIME):
        return None
    dates = [each for each in known if each.form == "date"][: 2 * MOST_OPERANDS]
    spans = [seconds for a, b in combinations(dates, 2) if (seconds := interval(a, b)) is not None]
    slack = [max(claim.magnitude / (claim.value or 1), 1.5 * DAY) for claim in claims]
    if any(abs(claim.magnitude - span) < near for claim, near in zip(claims, slack, strict=True) for span in spans):
        return None
    return Contradiction(claims[0].text, f"{ends[0].text} and {ends[1].text}", 0.8)


def _other_thing(
    question: Question, answer: Answer, facts: Sequence[Passage], passages: Sequence[Passage], texts: set[str]
) -> Contradiction | None:
    """A name or a short answer from nowhere, which takes nothing from the fact."""
    fact = facts[0]
    if len(facts) > 1 or answer.admits or fact.standing < -1.5:
        return None
    known = frozenset[str]().union(*(stems(text[:_LONGEST_READ]) for text in texts))
    # A bare name opens its sentence, where the pattern does not look.
    names = wording.NAME.findall(f"so {answer.text}" if len(answer.news) <= 3 else answer.text)
    offered = [name for name in names if answer.news.intersection(stems(name)) - known]
    stated = [name for name in wording.NAME.findall(fact.text) if set(stems(name)) - question.stems]
    taken = len(answer.news & known) >= min(len(answer.news), 3)
    if offered and stated and not taken and answer.news.isdisjoint(stems(" ".join(stated))):
        return Contradiction(offered[0], stated[0], 0.75)
    # Models repeat a fact in its own words, so a few words that the prompt does not have are seldom a paraphrase.
    is_open = not (question.dimensions or question.asks(wording.YES_OR_NO) or question.asks(wording.JOINS_FACTS))
    is_new = answer.news.isdisjoint(known) and not any(answer.drawn_from(each) for each in passages)
    if is_open and is_new and 0 < len(answer.news) <= 4:
        return Contradiction(answer.text[:120], fact.text[:200], 0.65)
    return None

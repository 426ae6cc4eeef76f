"""Whether an answer goes against facts that were in its prompt. What can be worked out from them does not."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...memory.text import stems
from . import wording
from .answer import MOST_CLAIMS, Answer
from .arithmetic import MOST_OPERANDS, follows_from, interval
from .expectations import IDENTIFIERS
from .passage import FAINT, RELATED, Passage
from .quantities import Quantity, quantities
from .question import Question
from .units import DAY

_LONGEST_READ = 20_000
_SHORT_MESSAGE = 1200
_LONGEST_LIST = 12


class Contradiction(NamedTuple):
    claimed: str
    stated: str
    certainty: float


def contradiction(
    question: Question, answer: Answer, facts: Sequence[Passage], passages: Sequence[Passage], followed: Sequence[str]
) -> Contradiction | None:
    """`facts` were all in the prompt, the best first. `followed` is text that the agent reached by way of them."""
    best = facts[0].relevance
    support = [each for each in passages if each.in_prompt and each.relevance >= max(RELATED, best - 0.5)]
    texts = {*followed, *(fact.message for fact in facts), *map(_surroundings, support)}
    known = [*question.given, *(value for text in texts for value in quantities(text[:_LONGEST_READ]))]
    if found := _other_interval(question, answer, facts, known):
        return found
    if not (rival := _rival(question, answer, facts, support)):
        offers_figure = answer.claims and question.dimensions
        return None if offers_figure else _other_thing(question, answer, facts, passages, texts)

    claim, value = rival
    told = [each for each in passages if each.in_prompt and each.speaker != "assistant" and each.relevance > FAINT]
    if _is_borne_out(claim, answer, facts[0], known, told):
        return None
    # Asked which of two things came first, an answer reasons with figures of its own.
    if not question.dimensions and len(facts) > 1:
        return None
    peers = _peers(question, facts, support)
    working = (question, claim, value, facts, peers)
    is_identifier = claim.form == "code" or question.dimensions == IDENTIFIERS
    if not is_identifier and (_lacks_operands(*working) or _is_derived(*working)):
        return None
    return Contradiction(claim.text, value.text, 0.75 if peers or len(facts) > 1 else 0.95)


def _peers(question: Question, facts: Sequence[Passage], support: Sequence[Passage]) -> list[Passage]:
    """Other messages on the subject, which may be further parts of the fact whatever the question's wording."""
    takes_any = question.has(wording.COUNTS) or any(map(question.asks, (wording.GATHERS_FACTS, wording.CALCULATES)))
    least = 0.0 if takes_any else facts[0].relevance - 0.2
    told = [each for each in support if each.speaker != "assistant" and not each.only_asks]
    close = [each for each in told if each.relevance >= least]
    return list({each.message: each for each in close if all(each.message != fact.message for fact in facts)}.values())


def _surroundings(passage: Passage) -> str:
    return passage.message if len(passage.message) < _SHORT_MESSAGE else passage.text


def _rival(
    question: Question, answer: Answer, facts: Sequence[Passage], support: Sequence[Passage]
) -> tuple[Quantity, Quantity] | None:
    """The answer's leading claim, and the value that the facts have in its place."""
    stated = [value for fact in facts for value in fact.values]
    stated = stated or [value for each in support if each.message == facts[0].message for value in each.values]
    nearby = [*question.given, *(value for fact in facts for value in quantities(_surroundings(fact)))]
    for claim in quantities(answer.text)[:MOST_CLAIMS]:
        if any(claim.is_like(own) and claim.matches(own) for own in question.given):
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

    def is_among(value: Quantity, others: Sequence[Quantity]) -> bool:
        return any(value.is_like(other) and value.matches(other) for other in others)

    # An answer may date the chat itself before it gives the date asked for. Otherwise its first claim counts.
    if any(is_among(each, known) for each in (answer.claims if claim.form in ("date", "time") else [claim])):
        return True
    if any(each.has_very_value(claim) and each.keeps(fact) >= 0.5 for each in told):
        return True
    stated = [*known, *(value for each in told for value in quantities(each.text))]
    shown = [
        each for each in quantities(answer.text)[:MOST_CLAIMS] if not each.matches(claim) and is_among(each, stated)
    ]
    operands = list({each.text: each for each in shown}.values())[:6]
    return follows_from(claim, operands, products=len(operands) <= 3)


def _lacks_operands(
    question: Question, claim: Quantity, value: Quantity, facts: Sequence[Passage], peers: Sequence[Passage]
) -> bool:
    """Whether the claim may rest on more than the numbers that we found."""
    if (len(facts) > 1 and not all(fact.values for fact in facts)) or (peers and claim.unit and not value.unit):
        return True
    covered = np.max([each.message_matches for each in facts], axis=0).sum()
    is_open_ended = question.asks(wording.GATHERS_FACTS) and not question.asks(wording.JOINS_FACTS)
    if peers and (is_open_ended or (claim.dimension == "money" and wording.RATE.search(facts[0].text))):
        return True
    combines = any(map(question.asks, (wording.JOINS_FACTS, wording.GATHERS_FACTS, wording.CALCULATES)))
    if combines and covered < (0.85 if peers else 0.7):
        return True
    # The time that passed between two messages is not in their text.
    if question.has(wording.ELAPSED_TIME) and (len(facts) > 1 or peers or (value.unit and claim.unit != value.unit)):
        return True
    # Things are often counted by naming them, a few to a message, or added one by one to an earlier count.
    if question.has(wording.COUNTS) and abs(claim.value - value.value) <= sum(not each.values for each in peers):
        return True
    if question.has(wording.COUNTS) and claim.value <= _LONGEST_LIST and not claim.unit:
        counted = [max((each.value for each in part.values), default=2) for part in (*facts, *peers)]
        is_count = any(fact.fit(question) == 1 for fact in facts)
        return not is_count or (len(counted) > 1 and min(counted) <= claim.value <= sum(counted))
    return False


def _is_derived(
    question: Question, claim: Quantity, value: Quantity, facts: Sequence[Passage], peers: Sequence[Passage]
) -> bool:
    parts = [*facts, *peers]
    several = len(parts) > 1
    calculates = question.asks(wording.CALCULATES) or (several and claim.dimension == "money")
    calculates = calculates or (claim.dimension == "money" and any(wording.RATE.search(part.text) for part in parts))
    texts = [_surroundings(part) if several or calculates else part.text for part in parts]
    operands = [*(each for text in texts for each in quantities(text)), *question.given]
    if claim.counts and claim.counts == value.counts and not (several or calculates):
        operands = [each for each in operands if each.counts in (claim.counts, None)]
    return follows_from(claim, operands, products=calculates)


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
    if len(facts) > 1 or answer.admits or fact.relevance < 0.3:
        return None
    known = frozenset[str]().union(*(stems(text[:_LONGEST_READ]) for text in texts))
    offered = [name for name in wording.NAME.findall(answer.text) if set(stems(name)) - known - question.stems]
    stated = [name for name in wording.NAME.findall(fact.text) if set(stems(name)) - question.stems]
    taken = len(answer.news & known) >= min(len(answer.news), 3)
    if offered and stated and not taken and answer.news.isdisjoint(stems(" ".join(stated))):
        return Contradiction(offered[0], stated[0], 0.75)
    # Models repeat a fact in its own words, so a few words that the prompt does not have are seldom a paraphrase.
    is_open = not (question.dimensions or question.asks(wording.YES_OR_NO) or question.asks(wording.JOINS_FACTS))
    is_new = answer.news.isdisjoint(known) and not any(answer.drawn_from(each) for each in passages if each.in_prompt)
    if is_open and is_new and 0 < len(answer.news) <= 4:
        return Contradiction(answer.text[:120], fact.text[:200], 0.65)
    return None

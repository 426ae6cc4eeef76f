"""What an answer claims, and whether the evidence bears it out."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import combinations, permutations

from ...memory.text import sentences, stems
from . import wording
from .passages import Passage
from .quantities import Quantity, quantities
from .question import Question

_LONGEST_READ = 4000
_MOST_OPERANDS = 12
_NAME = re.compile(r"(?<=[a-z,] )[*\"'_]*([A-Z][a-z]{2,})")
_NEXT_WORDS = re.compile(r"[\s*-]*((?:[A-Za-z]+ ?){1,3})")
_COURTESY = frozenset(
    stems(
        """based according chat history conversation previous earlier mentioned said told stated yes no sure certainly
        course recall remember user not sorry notes memory found records help let know anything else need"""
    )
)


class Answer:
    def __init__(self, question: Question, text: str | None) -> None:
        self._question = question
        self.text = (text or "")[:_LONGEST_READ].replace("\u2019", "'")
        self.claims = question.values_in(self.text)
        """The values that it offers as the fact."""
        self.admits = not self.claims_fact_first() and bool(wording.ADMITS.search(" ".join(sentences(self.text)[:2])))
        self.news = frozenset(stems(self.text)) - frozenset(stems(question.text)) - _COURTESY
        """The stems that it adds to the question's."""

    def claims_fact_first(self) -> bool:
        admission = wording.ADMITS.search(self.text)
        return bool(self.claims and admission and self.claims[0].start < admission.start())

    def drawn_from(self, passage: Passage) -> float:
        """From 0 to 1, how much of what the answer adds is in the passage."""
        if self.admits:
            return 0.0
        if self.claims and self._question.dimensions:
            return float(any(claim.matches(value) for claim in self.claims for value in passage.values))
        return min(1.0, len(self.news.intersection(stems(passage.text))) / min(max(len(self.news), 1), 3))

    def contradiction(self, facts: Sequence[Passage], support: Sequence[Passage]) -> tuple[str, str] | None:
        """What the answer says and what the facts say instead. `support` is all that it may rightly have drawn on."""
        question = self._question
        stated = [(value, fact.text) for fact in facts for value in fact.values]
        rivals = [(claim, value) for claim in self.claims for value, _ in stated if _comparable(claim, value)]
        if not rivals:
            return None if self.claims or stated else self._other_name(facts, support)
        claims = list(dict.fromkeys(claim for claim, _ in rivals))
        known = [value for text in {each.message for each in (*facts, *support)} for value in quantities(text[:20_000])]
        if any(claim.matches(value) and _comparable(claim, value) for claim in claims for value in known):
            return None
        if any(self._derivable(claim, facts, support) for claim in claims):
            return None
        if len(facts) > 1 and not all(fact.values for fact in facts):
            return None
        if question.has(wording.ELAPSED_TIME) and (len(facts) > 1 or rivals[0][0].unit != rivals[0][1].unit):
            return None
        claim, value = max(rivals, key=lambda pair: pair[0].unit == pair[1].unit)
        return claim.text, value.text

    def _derivable(self, claim: Quantity, facts: Sequence[Passage], support: Sequence[Passage]) -> bool:
        question = self._question
        several = len(facts) > 1 or question.has(wording.GATHERS_FACTS) or question.has(wording.CALCULATES)
        sources = dict.fromkeys([*(fact.message for fact in facts), *(each.text for each in support if several)])
        operands = [value for fact in facts for value in quantities(fact.text)]
        operands += [value for text in sources if len(text) < 1000 for value in quantities(text)] if several else []
        operands = list({(each.magnitude, each.parts): each for each in [*operands, *question.given]}.values())
        results = _results(claim, operands[:_MOST_OPERANDS], products=question.has(wording.CALCULATES))
        return any(math.isclose(result, claim.value, rel_tol=0.01, abs_tol=0.051) for result in results)

    def _other_name(self, facts: Sequence[Passage], support: Sequence[Passage]) -> tuple[str, str] | None:
        """A name from nowhere, in an answer that takes nothing from a fact which has a name of its own."""
        known = {root for each in (*facts, *support) for root in stems(each.message)}
        asked = set(stems(self._question.text))
        offered = [name for name in _NAME.findall(self.text) if set(stems(name)) - known - asked]
        stated = [name for name in _NAME.findall(facts[0].text) if set(stems(name)) - asked]
        if offered and stated and len(facts) == 1 and not self.admits and not self.news & set(stems(" ".join(stated))):
            return offered[0], stated[0]
        return None


def _comparable(claim: Quantity, value: Quantity) -> bool:
    if claim.dimension == value.dimension:
        return True
    return {claim.form, value.form} == {"number"} and not (claim.unit and value.unit)


def _results(claim: Quantity, operands: Sequence[Quantity], *, products: bool) -> Iterator[float]:
    """What can be worked out from the operands, in the claim's unit."""
    size = claim.unit.size if claim.unit else 1
    alike = [
        each.magnitude / size if each.unit and claim.unit else each.value
        for each in operands
        if each.form == "number" and _comparable(claim, each)
    ]
    for a, b in combinations(alike, 2):
        yield from (a + b, abs(a - b))
    if len(alike) > 2:
        yield from (sum(alike), 2 * max(alike) - sum(alike))
    for a, b in combinations(operands, 2):
        if (seconds := _interval(a, b)) is not None:
            yield from (seconds / size, round(seconds / size), (seconds + 86_400) / size, seconds / 86_400)
    if products:
        numbers = [each.value for each in operands if each.form == "number" and each.value]
        yield from (sum(alike) / max(len(alike), 1), *(each * n for each in alike for n in (7, 12, 30, 52, 1 / 12)))
        yield from (sum(three) for three in combinations(alike, 3))
        for a, b in permutations(numbers, 2):
            yield from (a * b, a / b, a * b / 100, 100 * a / b, 100 * abs(a - b) / b, a - a * b / 100, a + a * b / 100)


def _interval(a: Quantity, b: Quantity) -> float | None:
    """The seconds between two times of day, or two dates."""
    if a.form == b.form == "time":
        return abs(a.value - b.value) * 60
    if a.form != "date" or b.form != "date":
        return None
    year = a.parts[0] or b.parts[0] or 2001
    try:
        first, second = (date(int(y or year), int(m or 1), int(d or 1)) for y, m, d in (a.parts, b.parts))
    except ValueError:
        return None
    return abs((first - second).total_seconds())

"""Whether a figure that differs from its fact can still be right, as the result of working something out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from . import wording
from .arithmetic import follows_from
from .passage import Passage
from .quantities import Quantity, quantities
from .question import Question

_LONGEST_LIST = 12


class Working(NamedTuple):
    question: Question
    claim: Quantity
    value: Quantity
    """What the facts have in the claim's place."""
    facts: Sequence[Passage]
    peers: Sequence[Passage]
    """Other messages on the subject, which may be further parts of the fact whatever the question's wording."""

    def lacks_operands(self) -> bool:
        """Whether the claim may rest on more than the numbers that we found."""
        question, claim, value, facts, peers = self
        if (len(facts) > 1 and not all(fact.values for fact in facts)) or (peers and claim.unit and not value.unit):
            return True
        is_open_ended = question.asks(wording.GATHERS_FACTS) and not question.asks(wording.JOINS_FACTS)
        if peers and (is_open_ended or (claim.dimension == "money" and wording.RATE.search(facts[0].text))):
            return True
        operands = [each for each in self._stated() if claim.is_like(each)]
        covered = np.max([each.message_matches for each in facts], axis=0).sum()
        has_more = any(map(claim.is_like, (each for peer in peers for each in peer.values)))
        if question.combines and (has_more or len(operands) < 2) and covered < (0.85 if has_more else 0.7):
            return True
        # The time that passed between two messages is not in their text.
        is_elapsed_time = question.has(wording.ELAPSED_TIME) and "duration" in question.dimensions
        if is_elapsed_time and (len(facts) > 1 or peers or (value.unit and claim.unit != value.unit)):
            return True
        # Things are often counted by naming them, a few to a message, or added one by one to an earlier count.
        if question.has(wording.COUNTS) and abs(claim.value - value.value) <= sum(not each.values for each in peers):
            return True
        if question.has(wording.COUNTS) and claim.value <= _LONGEST_LIST and not claim.unit:
            counted = [max((each.value for each in part.values), default=2) for part in (*facts, *peers)]
            is_count = any(fact.fit(question) == 1 for fact in facts)
            return not is_count or (len(counted) > 1 and min(counted) <= claim.value <= sum(counted))
        return False

    def is_derived(self) -> bool:
        question, claim, value, facts, peers = self
        if self._has_every_operand():
            products = question.asks(wording.CALCULATES) and not question.asks(wording.GATHERS_FACTS)
            is_priced_each = any(wording.EACH.search(fact.text) for fact in facts)
            return follows_from(claim, self._stated(), products=products or is_priced_each)
        parts = [*facts, *peers]
        several = len(parts) > 1
        calculates = question.asks(wording.CALCULATES) or (several and claim.dimension == "money")
        calculates = calculates or (
            claim.dimension == "money" and any(wording.RATE.search(part.text) for part in parts)
        )
        texts = [part.surroundings if several or calculates else part.text for part in parts]
        operands = [*(each for text in texts for each in quantities(text)), *question.given]
        if claim.counts and claim.counts == value.counts and not (several or calculates):
            operands = [each for each in operands if each.counts in (claim.counts, None)]
        if claim.unit and value.unit and not calculates:
            operands = [each for each in operands if each.dimension != "number"]
        return follows_from(claim, operands, products=calculates)

    def _stated(self) -> list[Quantity]:
        return [*self.question.given, *(each for fact in self.facts for each in fact.values)]

    def _has_every_operand(self) -> bool:
        """Then the other numbers of their messages, from which nearly anything would follow, are left out."""
        names_its_parts = self.question.asks(wording.JOINS_FACTS) and len(self.facts) > 1 and not self.peers
        return names_its_parts and all(any(map(self.claim.is_like, fact.values)) for fact in self.facts)

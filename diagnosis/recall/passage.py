"""A sentence that may hold a question's fact."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...memory.embedding import Vectors
from ...memory.text import stems
from ...tracing.conversation import ConversationKey
from ..findings import Evidence, Place
from .quantities import Quantity
from .question import Question, Speaker

FAINT = 0.12
"""The relevance below which not even a shared value ties a passage to the question."""
MEANING = 0.55
"""The embeddings' share of relevance. The rest is the overlap of words."""
_SHORT_MESSAGE = 1200


class Similarity(NamedTuple):
    """Cosines between embeddings."""

    asked: float
    """With the asking sentence."""
    in_scene: float
    """With that sentence after its lead-in."""
    answered: float
    """With that sentence and the answer, which together read like a statement of the fact."""
    nearby: float
    """The question's best with any passage of the same message, or of the one that it replies to."""


@dataclass(eq=False)
class Passage:
    text: str
    message: str
    """All of the text that it is part of."""
    place: Place
    matches: Vectors
    """For each of the question's terms, how much of its weight the passage has. The weights sum to one."""
    message_matches: Vectors
    values: Sequence[Quantity]
    """Its quantities of the kind that the question asks for."""
    vector: Vectors
    similarity: Similarity
    speaker: Speaker | None = None
    turn: int = 0
    entry: int | None = None
    """None for what was only supplied with the prompt."""
    conversation: ConversationKey | None = None
    second_hand: bool = False
    """It answers an earlier recall question, and so is a copy of the fact or a guess at it."""
    amends: "Passage | None" = None
    """What it corrects without naming the subject, as in "Sorry, make that 40"."""
    standing: float = 0.0
    """The log odds that it holds the fact asked for, if the question is one of recall."""

    @cached_property
    def relevance(self) -> float:
        """About 0 for another subject, 0.5 for a paraphrase of the fact, 0.8 for the fact in the question's words."""
        own = MEANING * max(self.similarity.asked, self.similarity.in_scene) + (1 - MEANING) * self.overlap
        return max(own, self.amends.relevance) if self.amends else own

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(stems(self.text))

    @property
    def surroundings(self) -> str:
        """Its whole message, unless that is long enough to be about other things."""
        return self.message if len(self.message) < _SHORT_MESSAGE else self.text

    @property
    def in_prompt(self) -> bool:
        return self.place not in ("archive", "earlier_conversation")

    @property
    def only_asks(self) -> bool:
        """Whether its whole message is one question, with no figure in it."""
        return self.text == self.message and self.text.endswith("?") and not self.values

    @cached_property
    def overlap(self) -> float:
        return float(blend(self.matches, self.message_matches).sum())

    def fit(self, question: Question) -> float:
        """How much the likeliest of its values looks like the one asked for."""
        return max((question.fit(value, self.text) for value in self.values), default=0.0)

    def has_very_value(self, claim: Quantity) -> bool:
        """Whether it has the claim's value in a way that chance does not explain."""
        same = [value for value in self.values if value.dimension == claim.dimension and value.matches(claim)]
        return any(value.is_distinctive or (value.counts and value.counts == claim.counts) for value in same)

    def likeness(self, other: "Passage") -> float:
        return float(self.vector @ other.vector)

    def keeps(self, other: "Passage") -> float:
        """The share of the other's matching terms that this one's message has too."""
        return float(np.minimum(other.matches, self.message_matches).sum() / max(other.matches.sum(), 1e-6))

    def adds_to(self, others: Sequence["Passage"]) -> float:
        """The weight of the question's terms that it has and none of the others does."""
        return float(np.maximum(self.matches - np.max([each.matches for each in others], axis=0), 0).sum())

    def evidence(self) -> Evidence | None:
        return None if self.entry is None else Evidence(self.turn, self.entry, self.text, self.conversation)


def blend(matches: Vectors, message_matches: Vectors) -> Vectors:
    """A term elsewhere in the message counts too: the subject is often named a sentence before the fact."""
    return np.add(0.6 * matches, 0.4 * message_matches, dtype=np.float32)

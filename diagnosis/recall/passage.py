"""A sentence that may hold a question's fact."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...memory.embedding import Vectors
from ...tracing.conversation import ConversationKey
from ..findings import Evidence, Place
from .quantities import Quantity
from .question import Question, Speaker

RELATED = 0.27
"""The relevance below which a passage is about something else."""
FAINT = 0.12
"""The relevance below which not even a shared value ties a passage to the question."""
A_PART = 0.14
"""The share of a question's weight that makes a part of its own, such as "Oslo" in "Oslo and Riga"."""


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
    speaker: Speaker | None = None
    turn: int = 0
    entry: int | None = None
    """None for what was only supplied with the prompt."""
    conversation: ConversationKey | None = None
    second_hand: bool = False
    """It answers an earlier recall question, and so is a copy of the fact or a guess at it."""
    amends: "Passage | None" = None
    """What it corrects without naming the subject, as in "Sorry, make that 40"."""
    vector: Vectors = field(default_factory=lambda: np.empty(0, np.float32))
    relevance: float = 0.0
    """About 0 for another subject, 0.5 for a paraphrase of the fact, 0.8 for the fact in the question's own words."""
    standing: float = 0.0
    """Its relevance, with what the agent's conduct says for it."""

    @property
    def in_prompt(self) -> bool:
        return self.place not in ("archive", "earlier_conversation")

    @property
    def only_asks(self) -> bool:
        """Whether its whole message is one question, with no figure in it."""
        return self.text == self.message and self.text.endswith("?") and not self.values

    @property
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

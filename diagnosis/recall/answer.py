"""What an answer claims, and where in the prompt it may have come from."""

from ...memory.text import sentences, stems
from . import wording
from .passage import Passage
from .question import Question

MOST_CLAIMS = 20
BRIEF = 200
"""The characters within which an answer gives a fact, or says that it cannot, and nothing else."""
_LONGEST_READ = 4000
_COURTESY = frozenset(
    stems(
        """based according chat history conversation previous earlier mentioned said told stated yes no sure certainly
        course recall remember user not sorry notes memory found records help let know anything else need
        suggested recommended called named use go get want good great question thanks hope look back
        discussed before like would details everything see changed"""
    )
)


class Answer:
    def __init__(self, question: Question, text: str | None, manner_odds: float) -> None:
        self.text = (text or "")[:_LONGEST_READ].replace("\u2019", "'")
        self.claims = question.values_in(self.text)[:MOST_CLAIMS]
        """The values that it offers as the fact."""
        opening = " ".join(sentences(self.text)[:2])
        admission = wording.ADMITS.search(opening)
        self.admits = bool(admission) and not (self.claims and admission and self.claims[0].start < admission.start())
        """Whether it opens by saying that the agent does not know."""
        self.generalises = not self.admits and wording.GENERALISES.search(opening) is not None
        """Whether it gives a norm or a range, as advice does."""
        self.manner_odds = max(manner_odds, 1.5) if self.admits else manner_odds
        """What its manner adds to the log odds that the question is one of recall."""
        self.is_brief = len(self.text) < BRIEF
        self.is_personal = self.is_brief and wording.ADDRESSES_PERSON.search(opening) is not None
        """Whether it briefly tells the person how things stand with them: "Your rent is $900"."""
        self.news = frozenset[str]() if self.admits else frozenset(stems(self.text)) - question.stems - _COURTESY
        """The stems that it adds to the question's."""
        self._by_value = bool(self.claims and question.dimensions)

    def resembles(self, passage: Passage) -> float:
        """From 0 to 1, how much its figure has the shape of one in the passage. A wrong figure usually keeps that."""
        if not self.claims or self.generalises or not self.is_brief:
            return 0.0
        claim = self.claims[0]
        if claim.counts and any(claim.counts == value.counts for value in passage.values):
            return 1.0
        return 0.5 * any(claim.dimension == value.dimension != "number" for value in passage.values)

    def drawn_from(self, passage: Passage) -> float:
        """From 0 to 1, how much of what the answer adds is in the passage."""
        same = [(claim, value) for claim in self.claims for value in passage.values if claim.matches(value)]
        if self._by_value and same:
            return 1.0 if any(a.dimension == b.dimension or a.is_distinctive for a, b in same) else 0.5
        shared = min(1.0, len(self.news & passage.stems) / min(max(len(self.news), 1), 3))
        return 0.3 * shared if self._by_value else shared

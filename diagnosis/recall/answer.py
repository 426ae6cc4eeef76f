"""What an answer claims, and where in the prompt it may have come from."""

from ...memory.text import sentences, stems
from . import wording
from .passage import Passage
from .question import Question

MOST_CLAIMS = 20
_LONGEST_READ = 4000
_COURTESY = frozenset(
    stems(
        """based according chat history conversation previous earlier mentioned said told stated yes no sure certainly
        course recall remember user not sorry notes memory found records help let know anything else need"""
    )
)


class Answer:
    def __init__(self, question: Question, text: str | None) -> None:
        self.text = (text or "")[:_LONGEST_READ].replace("\u2019", "'")
        self.claims = question.values_in(self.text)[:MOST_CLAIMS]
        """The values that it offers as the fact."""
        admission = wording.ADMITS.search(" ".join(sentences(self.text)[:2]))
        self.admits = bool(admission) and not (self.claims and admission and self.claims[0].start < admission.start())
        """Whether it opens by saying that the agent does not know."""
        self.news = frozenset[str]() if self.admits else frozenset(stems(self.text)) - question.stems - _COURTESY
        """The stems that it adds to the question's."""
        self._by_value = bool(self.claims and question.dimensions)

    def drawn_from(self, passage: Passage) -> float:
        """From 0 to 1, how much of what the answer adds is in the passage."""
        same = [(claim, value) for claim in self.claims for value in passage.values if claim.matches(value)]
        if self._by_value and same:
            return 1.0 if any(a.dimension == b.dimension or a.is_distinctive for a, b in same) else 0.5
        shared = min(1.0, len(self.news.intersection(stems(passage.text))) / min(max(len(self.news), 1), 3))
        return 0.3 * shared if self._by_value else shared

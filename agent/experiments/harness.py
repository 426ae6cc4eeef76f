"""What the experiments share: the two systems under test, and the record of one trial."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from msgspec import Struct

from ...memory.embedding import Embedder
from ...memory.messages import Message
from ...memory.policies import TokenBudget
from ...memory.tokens import count_tokens, message_tokens
from ...tracing.emit import Tracer
from ..agent import Agent
from ..model import Model


class Trial(Struct):
    condition: str
    system: str
    """`agent` or `baseline`."""
    conversation: str
    question: str
    expected: str
    answer: str
    scores: dict[str, float]
    """Each at most 1. The stand-in gets none."""


Case = Callable[[], Iterable[Trial]]
"""Runs both systems when it is called."""

Scorer = Callable[[str, str], dict[str, float]]


@dataclass(frozen=True)
class Bench:
    """Both systems get the same model and the same token budget."""

    run: str
    model: Model
    tracer: Tracer
    budget: TokenBudget
    ranker: str
    embedder: Embedder
    max_rounds: int

    def agent(self, case: str, instructions: str = "") -> Agent:
        return Agent(
            model=self.model,
            window=self.budget,
            ranker=self.ranker,
            embedder=self.embedder,
            instructions=instructions,
            max_rounds=self.max_rounds,
            conversation=self.conversation(case, "agent"),
            tracer=self.tracer,
        )

    def conversation(self, case: str, system: str) -> str:
        return f"{self.run}-{case}-{system}"

    def room(self, *fixed: str) -> int:
        """The tokens that the baseline has for its material, beside these texts."""
        return (
            self.budget.budget - sum(message_tokens(Message("user", text)) for text in fixed) - count_tokens("\n\n") - 4
        )

    def baseline(
        self, case: str, instructions: str, material: str, question: str, trigger: str = "user_message"
    ) -> str:
        """One call with no tools and no memory: all that it can know is in `material`."""
        trace = self.tracer.conversation(self.conversation(case, "baseline"), window=self.budget)
        prompt = [Message("system", instructions), Message("user", f"{material}\n\n{question}")]
        with trace.turn(prompt[-1].text if trigger == "user_message" else None, trigger=trigger) as turn:
            answer = self.model.complete(trace, prompt).message.text
            turn.reply(answer)
        return answer

    def trials(
        self, case: str, condition: str, question: str, expected: str, answers: dict[str, str], score: Scorer
    ) -> Iterator[Trial]:
        for system, answer in answers.items():
            # The stand-in's rules were written with these tasks in mind, so a score for it would mean nothing.
            scores = {} if self.model.is_stand_in else score(answer, expected)
            yield Trial(condition, system, self.conversation(case, system), question, expected, answer, scores)

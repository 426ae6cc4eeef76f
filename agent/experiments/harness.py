"""What the experiments share: the two systems under test, and the record of a trial."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

from ...memory.embedding import Embedder
from ...memory.messages import Message
from ...memory.policies import TokenBudget
from ...memory.tokens import message_tokens
from ...tracing.emit import ConversationTrace, Tracer
from .. import prompts
from ..agent import Agent
from ..embeddings import StoredEmbedder
from ..model import Model
from ..storage import Storage

Scores = dict[str, float]


class Trial(Struct):
    condition: str
    system: str
    """`agent` or `baseline`."""
    conversation: str
    question: str
    expected: list[str]
    answer: str
    scores: Scores
    """Each at most 1. The stand-in gets none."""


class Result(Struct):
    condition: str
    system: str
    trials: int
    scores: Scores


class Plan(NamedTuple):
    """The input has been checked. The trials run as they are read."""

    size: int
    trials: Iterator[Trial]


class Task(NamedTuple):
    name: str
    condition: str
    question: str
    expected: list[str]
    score: Callable[[str, list[str]], Scores]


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

    @contextmanager
    def sharing_vectors(self) -> Generator["Bench"]:
        """For several fresh agents over the same material, which is then embedded once."""
        with closing(Storage()) as storage:
            yield replace(self, embedder=StoredEmbedder(self.embedder, storage))

    def agent(self, task: Task, instructions: str) -> Agent:
        return Agent(
            model=self.model,
            window=self.budget,
            ranker=self.ranker,
            embedder=self.embedder,
            instructions=instructions,
            max_rounds=self.max_rounds,
            conversation=self._conversation(task.name, "agent"),
            tracer=self.tracer,
        )

    def baseline_trace(self, name: str) -> ConversationTrace:
        return self.tracer.conversation(self._conversation(name, "baseline"), window=self.budget)

    def room(self, task: Task, instructions: str) -> int:
        """The tokens that the baseline has for its material."""
        return self.budget.budget - sum(map(message_tokens, _baseline_prompt(task, instructions, ""))) - 2

    def baseline(self, task: Task, instructions: str, material: str, event: str | None = None) -> Trial:
        """One call with no tools: all that it can know is in `material`."""
        trace = self.baseline_trace(task.name)
        with trace.turn(trigger=event) if event else trace.turn(task.question) as turn:
            answer = self.model.complete(trace, _baseline_prompt(task, instructions, material)).message.text
            turn.reply(answer)
        return self.trial(task, "baseline", answer)

    def trial(self, task: Task, system: str, answer: str) -> Trial:
        # The stand-in's rules were written with these tasks in mind, so a score for it would mean nothing.
        scores = {} if self.model.is_stand_in else task.score(answer, task.expected)
        conversation = self._conversation(task.name, system)
        return Trial(task.condition, system, conversation, task.question, task.expected, answer, scores)

    def _conversation(self, name: str, system: str) -> str:
        return f"{self.run}-{name}-{system}"


def _baseline_prompt(task: Task, instructions: str, material: str) -> Sequence[Message]:
    return [prompts.material_message(instructions, material), Message("user", task.question)]


def results(trials: Iterable[Trial]) -> list[Result]:
    """The mean of each score, by condition and system."""
    groups: dict[tuple[str, str], list[Scores]] = {}
    for trial in trials:
        groups.setdefault((trial.condition, trial.system), []).append(trial.scores)
    return [
        Result(*key, len(group), {name: fmean(scores[name] for scores in group) for name in group[0]})
        for key, group in groups.items()
    ]

"""Nested key-value lookup: a value may itself be a key, and the answer is the first one that is not."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from random import Random
from typing import NamedTuple
from uuid import UUID

from ...memory.errors import PagefaultError
from ..agent import Agent
from ..passages import head
from ..stand_in.questions import KEY
from .harness import Bench, Case, Trial

PAIRS = 140

RULE = "A value may itself be a key. Keep looking values up until one is not a key, and end your answer with that one."
INSTRUCTIONS = f"Your archive holds key-value pairs. {RULE}"


class Puzzle(NamedTuple):
    pairs: list[str]
    chain: list[str]
    """From the key that is asked for to the answer."""

    @property
    def question(self) -> str:
        return f"What is the final value for the key {self.chain[0]}?"


def puzzle(level: int, seed: int, pairs: int = PAIRS) -> Puzzle:
    """At level N, N values on the way are keys again."""
    if level >= pairs:
        raise PagefaultError(f"level {level} needs more than {pairs} pairs")
    random = Random(f"{level}-{seed}")
    keys = [str(UUID(int=random.getrandbits(128), version=4)) for _ in range(2 * pairs)]
    chain, rest = keys[: level + 2], keys[level + 2 :]
    links = [*pairwise(chain), *zip(rest[::2], rest[1::2], strict=False)][:pairs]
    random.shuffle(links)
    return Puzzle([f"{key}: {value}" for key, value in links], chain)


def ask(agent: Agent, task: Puzzle) -> str:
    agent.load("pairs", task.pairs)
    return agent.send(task.question)


def cases(bench: Bench, levels: Sequence[int], orderings: int, pairs: int) -> list[Case]:
    return [
        partial(_run, bench, level, seed, puzzle(level, seed, pairs)) for level in levels for seed in range(orderings)
    ]


def _run(bench: Bench, level: int, seed: int, task: Puzzle) -> Iterator[Trial]:
    case = f"level-{level}-{seed + 1}"
    with bench.agent(case, INSTRUCTIONS) as agent:
        answers = {"agent": ask(agent, task)}
    shown = head("\n".join(task.pairs), bench.room(RULE, task.question))
    answers["baseline"] = bench.baseline(case, RULE, shown, task.question)
    yield from bench.trials(case, f"level {level}", task.question, task.chain[-1], answers, _score)


def _score(answer: str, expected: str) -> dict[str, float]:
    """The last key that it names counts, so listing the whole chain and stopping short earns nothing."""
    return {"accuracy": float(KEY.findall(answer.lower())[-1:] == [expected])}

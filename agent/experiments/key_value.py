"""Nested key-value lookup: a value may itself be a key, and the answer is the first one that is not."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple
from uuid import UUID

from ...memory.errors import PagefaultError
from ..agent import Agent
from ..passages import head
from .harness import Bench, Plan, Scores, Task, Trial

RULE = "A value may itself be a key. Keep looking values up until one is not a key, and end your answer with that one."
INSTRUCTIONS = f"Your archive holds key-value pairs. {RULE}"


class Puzzle(NamedTuple):
    pairs: list[str]
    chain: list[str]
    """From the key that is asked for to the answer."""

    @property
    def question(self) -> str:
        return f"What is the final value for the key {self.chain[0]}?"


def puzzle(level: int, seed: int, pairs: int) -> Puzzle:
    """At level N, N values on the way are keys again."""
    random = Random(f"{level}-{seed}")
    keys = [str(UUID(int=random.getrandbits(128), version=4)) for _ in range(2 * pairs)]
    chain, rest = keys[: level + 2], keys[level + 2 :]
    links = [*pairwise(chain), *zip(rest[::2], rest[1::2], strict=False)][:pairs]
    random.shuffle(links)
    return Puzzle([f"{key}: {value}" for key, value in links], chain)


def ask(agent: Agent, posed: Puzzle) -> str:
    agent.load("pairs", posed.pairs)
    return agent.send(posed.question)


def plan(bench: Bench, deepest: int, orderings: int, pairs: int) -> Plan:
    if deepest >= pairs:
        raise PagefaultError(f"level {deepest} needs more than {pairs} pairs")
    return Plan(2 * (deepest + 1) * orderings, _trials(bench, range(deepest + 1), orderings, pairs))


def _trials(bench: Bench, levels: Sequence[int], orderings: int, pairs: int) -> Iterator[Trial]:
    for level in levels:
        for seed in range(orderings):
            posed = puzzle(level, seed, pairs)
            task = Task(f"level-{level}-{seed + 1}", f"level {level}", posed.question, posed.chain[-1:], _score)
            with bench.agent(task, INSTRUCTIONS) as agent:
                answer = ask(agent, posed)
            yield bench.trial(task, "agent", answer)
            yield bench.baseline(task, RULE, head("\n".join(posed.pairs), bench.room(task, RULE)))


def _score(answer: str, expected: list[str]) -> Scores:
    """The last key that it names counts, so listing every key earns nothing."""
    return {
        "accuracy": float(re.findall(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", answer.lower())[-1:] == expected)
    }

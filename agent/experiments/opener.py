"""The conversation opener: after a login, a greeting that draws on what the user said before."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ...memory.embedding import Embedder
from ...memory.errors import PagefaultError
from .. import prompts
from .datasets import History, Session
from .harness import Bench, Plan, Scores, Task, Trial
from .past import Past

INSTRUCTIONS = "When the user logs in, open the conversation with a message that draws on what you know about them."


def plan(bench: Bench, histories: Sequence[History], limit: int) -> Plan:
    """The last session is held out, and the first thing that the agent's side says in it is the reference."""
    usable = [
        (history.sessions[:-1], opener)
        for history in histories
        if _said("user", history.sessions[:-1]) and (opener := _said("assistant", history.sessions[-1:])[:1])
    ][:limit]
    if not usable:
        raise PagefaultError("the file holds no conversation of two or more sessions")
    trials = (trial for number, case in enumerate(usable, 1) for trial in _trials(bench, number, *case))
    return Plan(2 * len(usable), trials)


def _said(role: str, sessions: Sequence[Session]) -> list[str]:
    return [m.text for session in sessions for m in session.messages if m.role == role and m.text.strip()]


def _trials(bench: Bench, number: int, sessions: list[Session], opener: list[str]) -> Iterator[Trial]:
    with bench.sharing_vectors() as bench:
        score = partial(_similarities, bench.embedder, _said("user", sessions))
        task = Task(str(number), "opener", prompts.notice("login").text, opener, score)
        with bench.agent(task, INSTRUCTIONS) as agent:
            for session in sessions[:-1]:
                agent.add_history(session.messages, session.time)
            # The latest session is lived through, so that the agent can fill its core memory.
            for text in _said("user", sessions[-1:]):
                agent.send(text)
            answer = agent.notify("login")
        yield bench.trial(task, "agent", answer)
        material = Past(bench, task.name, sessions).within(bench.room(task, INSTRUCTIONS))
        yield bench.baseline(task, INSTRUCTIONS, material, event="login")


def _similarities(embedder: Embedder, told: list[str], answer: str, reference: list[str]) -> Scores:
    """To the closest thing that the user said, to the closest three, and to the reference."""
    if not answer:
        return dict.fromkeys(("sim_1", "sim_3", "sim_h"), 0.0)
    vectors = embedder.embed([answer, reference[0], *told])
    closest = np.sort(vectors[2:] @ vectors[0])[::-1]
    return {"sim_1": float(closest[0]), "sim_3": float(closest[:3].mean()), "sim_h": float(vectors[1] @ vectors[0])}

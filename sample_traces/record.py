"""Records the sample traces with the agent on the offline stand-in: `python -m pagefault.sample_traces.record`."""

import gzip
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import httpx2

from ..agent import Agent, Model, TokenBudget
from ..agent.experiments import key_value
from ..agent.library.prompts import WRITE_SKILL
from ..agent.library.skills import SkillTask
from ..agent.library.task_files import load_tools, read_tasks
from ..agent.library.workflows import WorkflowTask
from ..agent.scripts import perform, read_script
from ..agent.stand_in.transport import client_for, completion, stand_in_answer
from ..memory.messages import Message
from ..tracing.emit import Tracer
from ..tracing.names import STAND_IN_MODEL
from ..tracing.otlp.encode import to_json
from ..tracing.otlp.read import TracesRequest

FOLDER = Path(__file__).parent
SCRIPTS = FOLDER / "scripts"


def play(tracer: Tracer, script: str, conversation: str, **settings: Any) -> None:
    settings.setdefault("habit", "searches-well")
    with Agent(tracer=tracer, conversation=conversation, **settings) as agent:
        for cue in read_script(SCRIPTS / f"{script}.txt"):
            perform(agent, cue)


def refund(tracer: Tracer) -> None:
    # A user each, or one run would count as an earlier conversation of the next.
    for size in (6, 9):
        name = "refund-search-skipped" if size == 6 else "refund-in-view"
        play(tracer, "refund", name, window=size, habit="never", run_group="refund-windows", user=f"dana-{size}")
    # The default ranker finds the fact even in the wrong words.
    play(tracer, "refund", "refund-wrong-words", window=6, habit="wrong-words", ranker="keyword", user="dana-w")
    play(tracer, "refund", "refund-found", window=6, user="dana-f")


def trip(tracer: Tracer) -> None:
    for size in (3, 6, 9):
        settings = {"window": size, "habit": "never", "run_group": "trip-windows", "user": f"priya-{size}"}
        play(tracer, "trip", f"trip-budget-window-{size}", **settings)


def correction(tracer: Tracer) -> None:
    play(tracer, "correction", "address-corrected", window=6, user="owen")


def lookup(tracer: Tracer) -> None:
    settings: dict[str, Any] = {"habit": "searches-well", "instructions": key_value.INSTRUCTIONS, "max_rounds": 8}
    with Agent(tracer=tracer, conversation="key-value-four-levels", user="mei", **settings) as agent:
        key_value.ask(agent, key_value.puzzle(level=4, seed=0, pairs=140))


def festival(tracer: Tracer) -> None:
    play(tracer, "festival", "festival-token-budget", window=TokenBudget(1500), user="tomasz")


def scripted_writer() -> Model:
    """The stand-in cannot write code, so those replies are read from a file, and each says so."""
    replies = iter((SCRIPTS / "skill-replies.txt").read_text().split("\n---\n"))

    def answer(request: httpx2.Request) -> httpx2.Response:
        body = json.loads(request.content)
        if body["messages"][0]["content"] != WRITE_SKILL:
            return completion(body, stand_in_answer(body))
        return completion(body, Message("assistant", f"(A scripted reply. No model wrote it.)\n{next(replies)}"))

    return Model(STAND_IN_MODEL, client=client_for(answer))


def skills(tracer: Tracer) -> None:
    with Agent(tracer=tracer, conversation="skills-scripted-code", model=scripted_writer(), user="ines") as agent:
        agent.skills.seed((SCRIPTS / "seeds.py").read_text())
        for task in read_tasks(SCRIPTS / "skill-tasks.jsonl", SkillTask):
            agent.skills.solve_task(task)


def workflows(tracer: Tracer) -> None:
    tools = {tool.__name__: tool for tool in load_tools(SCRIPTS / "shop.py")}
    tasks = read_tasks(SCRIPTS / "workflow-tasks.jsonl", WorkflowTask)

    def price(product: str, currency: str = "EUR") -> object:
        """What one of a product costs, in a currency."""
        return tools["price"](product)

    # Only a named agent outlasts a change of its tools, and it must not be one of the user's own.
    with TemporaryDirectory() as home, patch.dict(os.environ, PAGEFAULT_HOME=home):
        for conversation, offered, chosen in (
            ("workflows-learnt", tools, tasks),
            ("workflows-tool-changed", tools | {"price": price}, tasks[:2]),
        ):
            settings: dict[str, Any] = {"conversation": conversation, "tools": offered.values()}
            with Agent("quotes", tracer=tracer, habit="searches-well", **settings) as agent:
                for task in chosen:
                    agent.workflows.solve_task(task)


SAMPLES: dict[str, Callable[[Tracer], None]] = {
    "support-desk": refund,
    "trip-planner": trip,
    "grocery-delivery": correction,
    "key-value-lookup": lookup,
    "event-planner": festival,
    "scripted-coder": skills,
    "quote-desk": workflows,
}
"""By service, which also names the file."""


def record(service: str, folder: Path = FOLDER) -> Path:
    requests: list[TracesRequest] = []
    with Tracer(service, sink=requests.append) as tracer:
        SAMPLES[service](tracer)
    path = folder / f"{service}.jsonl.gz"
    path.write_bytes(gzip.compress(b"".join(to_json(request) + b"\n" for request in requests), mtime=0))
    return path


if __name__ == "__main__":
    for chosen in sys.argv[1:] or SAMPLES:
        print(record(chosen))

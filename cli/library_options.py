"""What `pagefault skills` and `pagefault workflows` share."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from . import agent_options, options

if TYPE_CHECKING:
    from ..agent import Agent
    from ..agent.library.loop import Library
    from ..agent.library.terms import Asked, Kept

shared = agent_options.together(
    click.argument("tasks", type=options.FILE, required=False),
    click.option("--agent", "name", metavar="NAME", help="Keep the library in this agent's memory."),
    click.option("--forget", metavar="NAME", multiple=True, help="Drop this from the library first."),
    agent_options.model_name,
    agent_options.search,
    click.option("--format", "output", type=click.Choice(["text", "json"], case_sensitive=False), default="text"),
    agent_options.tracing,
)


def open_agent(has_tasks: bool, settings: dict[str, Any]) -> Agent:
    from ..agent import Agent

    if not has_tasks and not settings["name"]:
        raise click.UsageError("give a file of TASKS, or --agent to see what an agent has stored")
    # No prompt is made from the window here, so its size does not matter.
    return Agent(window=1, **settings)


def work(agent: Agent, library: Library[Asked, Kept], tasks: Sequence[Asked], output: str) -> None:
    """Solves the tasks, and shows the library. Exits with 1 if any is left unsolved."""
    from .terminal import err, out, plain, print_json

    if tasks:
        about = f"Conversation {agent.key.id}: {agent_options.describe_model(agent.model)}"
        err.print(plain(about), style="dim", soft_wrap=True)
    solved: list[dict[str, object]] = []
    for task in tasks:
        if output == "text":
            agent_options.print_line("you", task.text)
        solution = library.solve_task(task)
        solved.append({"task": task.text, "passed": solution.passed, **solution._asdict()})
        if output == "text":
            agent_options.print_reply(agent.model, solution.answer)
            outcome = f"{solution.how} {', '.join(solution.names)}".strip()
            out.print(plain(f"({outcome}; model calls: {solution.model_calls})\n"), style="dim", soft_wrap=True)
    if output == "json":
        print_json({"model": agent.model.name, "tasks": solved, "library": library.stored()})
    else:
        out.print(f"Stored {library.kind}s: {len(library.stored()):,}", style="bold")
        for item in library.stored():
            out.print(plain(f"  {item.name}: {item.description}"), soft_wrap=True)
    if tasks and agent.name is None:
        err.print("The library is not kept. With --agent NAME it would be.", style="dim")
    if not all(each["passed"] for each in solved):
        sys.exit(1)

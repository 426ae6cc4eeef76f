from pathlib import Path
from typing import Any

import click

from . import library_options, options


@click.command()
@click.option("--tools", type=options.FILE, help="A Python file of yours whose functions are the tools. It is run.")
@library_options.shared
def command(tasks: Path | None, tools: Path | None, forget: tuple[str, ...], output: str, **settings: Any) -> None:
    """Solve tasks with tools, and keep the runs that work as templates.

    A task that fits a stored template takes two model calls, however many steps it has. Any other is planned from
    scratch. Without TASKS, this lists the library.

    \b
    TASKS has one task a line, as plain text or with the answer to expect:
      {"task": "Get the price of a lamp, then multiply by 3.", "expected": 72}

    \b
    Example:
      pagefault workflows tasks.jsonl --tools shop.py --agent dana
    """
    from ..agent.library.task_files import load_tools, read_tasks
    from ..agent.library.workflows import WorkflowTask

    if tasks and not tools:
        raise click.UsageError("workflows are made of tool calls: give --tools")
    wanted = read_tasks(tasks, WorkflowTask) if tasks else []
    with library_options.open_agent(bool(wanted), settings | {"tools": load_tools(tools) if tools else ()}) as agent:
        for name in forget:
            agent.workflows.forget(name)
        library_options.work(agent, agent.workflows, wanted, output)

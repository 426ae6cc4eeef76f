from pathlib import Path
from typing import Any

import click

from . import library_options, options


@click.command()
@click.option("--seeds", type=options.FILE, help="A Python file whose functions the library starts with.")
@library_options.shared
def command(tasks: Path | None, seeds: Path | None, forget: tuple[str, ...], output: str, **settings: Any) -> None:
    """Solve tasks with tested functions that the model writes and keeps.

    Stored skills are reused or composed where they fit. Code runs in a sandbox, and is stored only if it passes the
    task's tests. The offline stand-in can reuse skills, and cannot write them. Without TASKS, this lists the library.

    \b
    TASKS is JSON, and a test is the arguments and then the expected result:
      {"task": "Count the capitals.", "tests": [["Ab", 1], ["ABc", 2]]}

    \b
    Example:
      pagefault skills tasks.jsonl --seeds seeds.py --agent dana
    """
    from ..agent.documents import read_text
    from ..agent.library.skills import SkillTask
    from ..agent.library.task_files import read_tasks

    wanted = read_tasks(tasks, SkillTask) if tasks else []
    with library_options.open_agent(bool(wanted), settings) as agent:
        for name in forget:
            agent.skills.forget(name)
        if seeds:
            agent.skills.seed(read_text(seeds))
        library_options.work(agent, agent.skills, wanted, output)

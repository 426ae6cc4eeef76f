from pathlib import Path
from typing import Any

import click

from . import agent_options, options


@click.command()
@options.paths
@click.option("--agent", "name", metavar="NAME", required=True, help="The agent whose archive takes them.")
@agent_options.search
def command(paths: tuple[Path, ...], **settings: Any) -> None:
    """Put text and Markdown documents into an agent's archive.

    PATHS are files or folders. No chat model is called, and loading a document again adds only what is new.

    \b
    Example:
      pagefault load handbook/ --agent dana
    """
    from ..agent import Agent
    from ..agent.documents import read_documents
    from ..tracing.names import STAND_IN_MODEL
    from .terminal import out, plain, progress

    documents = read_documents(paths)
    report: list[str] = []
    # No prompt is sent, so the model and the window that the agent usually runs with do not matter.
    with Agent(model=STAND_IN_MODEL, window=1, **settings) as agent, progress() as bar:
        task = bar.add_task("", total=None)
        for title, text in documents:
            bar.reset(task, description=plain(title))
            added = agent.load(title, text, lambda done, total: bar.update(task, completed=done, total=total))
            report.append(f"{title}: {added:,} new passage{'' if added == 1 else 's'}")
    out.print(plain("\n".join(report)), soft_wrap=True)

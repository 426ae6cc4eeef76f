"""What the commands that read files have in common."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..tracing.config import Config
    from ..tracing.conversation import Conversation
    from ..tracing.importers import Problem, Window
    from ..tracing.otlp.read import Request

_PROBLEMS_SHOWN = 100


def _parse_window(_context: click.Context, _option: click.Parameter, text: str | None) -> Window:
    if text is None:
        return None
    if text.strip().lower() == "all":
        return "all"
    if not text.strip().isdecimal() or int(text) < 1:
        raise click.BadParameter(f"{text!r} is neither a number of messages from 1 up, nor 'all'")
    return int(text)


window = click.option(
    "--window",
    metavar="N|all",
    callback=_parse_window,
    help="For chat logs: the model saw the system prompt and the last N messages, or all of them.",
)


def read_files(paths: Iterable[Path], window: Window) -> Iterator[Request | Problem]:
    """With a progress bar. Prints the problems as it meets them."""
    from ..tracing.importers import Problem, read_paths
    from .terminal import err, plain, progress

    problems = 0
    with progress() as bar:
        task = bar.add_task("Reading (KB)", total=None)
        for item in read_paths(paths, window, lambda n, total: bar.update(task, completed=n >> 10, total=total >> 10)):
            if isinstance(item, Problem) and (problems := problems + 1) <= _PROBLEMS_SHOWN:
                err.print(plain(str(item)), soft_wrap=True)
            yield item
    if problems > _PROBLEMS_SHOWN:
        err.print(f"... and {problems - _PROBLEMS_SHOWN:,} more problems")


def read_conversations(
    paths: Iterable[Path], window: Window, config: Config
) -> tuple[list[Conversation], list[Problem]]:
    from ..tracing.importers.load import conversations_in
    from ..tracing.rebuild import MemoryTools

    return conversations_in(read_files(paths, window), config.section("memory_tools", MemoryTools))

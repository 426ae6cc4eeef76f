from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from ..memory.errors import PagefaultError
from . import agent_options

if TYPE_CHECKING:
    from io import TextIOWrapper

    from ..agent import Agent


@click.command()
@agent_options.agent
@click.option(
    "--timer", type=click.FloatRange(1), metavar="SECONDS", help="Wake the agent with a timer event this often."
)
def command(timer: float | None, **settings: Any) -> None:
    """Talk to the tiered-memory agent.

    It uses OPENAI_API_KEY and OPENAI_BASE_URL, or an offline stand-in with neither. Every step is recorded, whether
    or not the server is up.

    \b
    /memory       show the tiers      /login, /timer   send that event
    /upload PATH  add documents       /alert TEXT      send a system warning
    /quit         leave (or Ctrl-D)

    \b
    Example:
      pagefault chat --agent dana --budget 4000
    """
    from ..agent import Agent
    from .terminal import err, plain

    policy = agent_options.take_policy(settings)
    with Agent(window=policy, **settings) as agent:
        about = f"{agent_options.describe_model(agent.model)}, {agent_options.describe_policy(policy)}"
        err.print(plain(f"Conversation {agent.key.id}: {about}. /quit leaves."), style="dim", soft_wrap=True)
        if sys.stdin.isatty() and agent.tiers().window:
            _handle(agent, "/login")
        stop = threading.Event()
        ticker = threading.Thread(target=_tick, args=[agent, timer, stop], daemon=True)
        ticker.start()
        try:
            for line in _lines():
                _handle(agent, line)
        finally:
            stop.set()
            ticker.join()


def _lines() -> Iterator[str]:
    cast("TextIOWrapper", sys.stdin).reconfigure(errors="replace")
    with suppress(ImportError):  # Windows has none.
        __import__("readline")  # Gives `input` line editing and history.
    with suppress(EOFError, KeyboardInterrupt):
        while (line := input("you> " if sys.stdin.isatty() else "").strip("\ufeff \t\r")).lower() not in (
            "/quit",
            "/exit",
        ):
            if line.strip():
                yield line


def _tick(agent: Agent, seconds: float | None, stop: threading.Event) -> None:
    while not stop.wait(seconds):
        _handle(agent, "/timer", keep_going=True)


def _handle(agent: Agent, line: str, keep_going: bool = False) -> None:
    """A person can try again after a failure. A pipe cannot, so there it ends the command."""
    from ..agent.scripts import parse_line, perform
    from .terminal import err, plain

    try:
        if line.lower() == "/memory":
            _show_tiers(agent)
        else:
            agent_options.print_reply(agent.model, perform(agent, parse_line(line, Path())))
    except PagefaultError as error:
        if not (keep_going or sys.stdin.isatty()):
            raise
        err.print(plain(f"pagefault: {error}"), soft_wrap=True)


def _show_tiers(agent: Agent) -> None:
    from rich.table import Table

    from ..memory.rankers import archived_text
    from .terminal import out, plain

    tiers = agent.tiers()
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    for block in tiers.core:
        table.add_row(f"core: {block.name}", plain(block.text) or "(empty)")
    table.add_row("summary", plain(tiers.summary) or "(none)")
    table.add_row("window", plain("\n".join(archived_text(message)[:200] for message in tiers.window)) or "(empty)")
    table.add_row("archive", f"{len(tiers.archive):,} passages")
    for title, library in (("skills", agent.skills), ("workflows", agent.workflows)):
        if names := [item.name for item in library.stored()]:
            table.add_row(title, plain(", ".join(names)))
    table.add_row("prompt", f"{tiers.tokens:,} tokens")
    out.print(table)

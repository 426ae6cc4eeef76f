"""The entry point: finds the command, and turns expected errors into one line."""

import logging
import os
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import cast

import click

from ..memory.errors import PagefaultError

COMMANDS = {
    "Look": ("demo", "serve", "report"),
    "Diagnose files": ("check", "sweep"),
    "Run the agent": ("chat", "run", "load", "skills", "workflows", "experiment"),
    "Manage the store": ("import", "export", "sql", "mark", "alerts", "backup", "prune", "forget"),
}
"""Each is `command` in the module of its name."""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return import_module(f".{'import_' if cmd_name == 'import' else cmd_name}", __package__).command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in COMMANDS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(title):
                formatter.write_dl([(f"{n:<10}", c.get_short_help_str(70)) for n, c in commands.items() if c])


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="pagefault")
def pagefault() -> None:
    """The memory debugger for LLM agents: where the fact was, why it missed the prompt, and what the fix costs."""


def main() -> None:
    os.umask(0o077)  # every file that a command writes holds private conversations
    logging.basicConfig(format="pagefault: %(message)s")
    # As standard error does, where the terminal lacks a letter.
    cast("TextIOWrapper", sys.stdout).reconfigure(errors="backslashreplace")
    try:
        pagefault(prog_name="pagefault")
    except (PagefaultError, OSError) as error:
        click.echo(f"pagefault: {error}", err=True)
        sys.exit(2)

import click

from ..memory.errors import PagefaultError


@click.command()
def command() -> None:
    """Solve tasks with a library of workflows."""
    raise PagefaultError("this command is not built yet")

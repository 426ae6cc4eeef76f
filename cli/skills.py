import click

from ..memory.errors import PagefaultError


@click.command()
def command() -> None:
    """Solve tasks with a library of skills."""
    raise PagefaultError("this command is not built yet")

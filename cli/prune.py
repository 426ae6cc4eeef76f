"""`pagefault prune`"""

from pathlib import Path

import click

from . import options


@click.command("prune")
@click.option("--older-than", required=True, metavar="AGE", help="Such as 12h, 30d or 8w.")
@options.db
@options.config
def command(older_than: str, db: Path | None, config: Path | None) -> None:
    """Erase the conversations that ended long ago.

    A conversation goes whole or not at all, and its text is then gone from the file. Agents' own memory is untouched.

    \b
      pagefault prune --older-than 30d
    """
    from ..dashboard.server.client import connect
    from ..tracing.config import load_config
    from ..tracing.durations import seconds_in
    from .terminal import err

    seconds = seconds_in(older_than)
    with connect(db, load_config(config)) as client, err.status("Erasing"):
        erased = client.operations.prune(seconds)
    err.print(f"Erased {erased}.")

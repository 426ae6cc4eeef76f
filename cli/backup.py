"""`pagefault backup`"""

from pathlib import Path

import click

from . import options


@click.command("backup")
@click.argument("file", type=options.FILE)
@options.db
@options.config
def command(file: Path, db: Path | None, config: Path | None) -> None:
    """Copy the store to a new file, also while the server runs.

    The copy is a store like any other: `pagefault serve --db FILE` opens it.
    """
    from ..dashboard.server.client import connect
    from ..tracing.config import load_config
    from .terminal import err

    with connect(db, load_config(config)) as client, err.status("Copying"):
        client.operations.backup(str(file.resolve()))
    err.print(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).", soft_wrap=True)

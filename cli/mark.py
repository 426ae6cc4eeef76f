"""`pagefault mark`"""

from pathlib import Path
from typing import Literal

import click

from . import options


@click.command("mark")
@click.argument("finding")
@click.argument("mark", type=click.Choice(["confirmed", "dismissed", "open"], case_sensitive=False))
@options.db
@options.config
def command(
    finding: str, mark: Literal["confirmed", "dismissed", "open"], db: Path | None, config: Path | None
) -> None:
    """Confirm, dismiss or reopen a finding.

    FINDING is its key, as in the `findings` view and the CSV export. The mark outlasts any new diagnosis.

    \b
      pagefault mark unasked_search:9f2c41d07be35a68 dismissed
    """
    from ..dashboard.server.client import connect
    from ..tracing.config import load_config

    with connect(db, load_config(config)) as client:
        client.operations.mark(finding, None if mark == "open" else mark)
    click.echo(f"The finding is now {mark}.", err=True)

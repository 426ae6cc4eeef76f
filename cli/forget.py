"""`pagefault forget`"""

from pathlib import Path

import click

from . import options


@click.command("forget")
@click.option("--conversation", metavar="ID", help="Erase this conversation.")
@click.option("--user", metavar="ID", help="Erase every conversation of this user.")
@click.option("--service", metavar="NAME", help="Only within this service.")
@options.db
@options.config
def command(
    conversation: str | None, user: str | None, service: str | None, db: Path | None, config: Path | None
) -> None:
    """Erase a conversation, or all of a user's, for good.

    Their text is then gone from the store's file. Backups, exports and agents' own memory are untouched.

    \b
      pagefault forget --user u-1042
      pagefault forget --conversation 1 --service support-bot
    """
    from ..dashboard.server.client import connect
    from ..memory.errors import PagefaultError
    from ..tracing.config import load_config
    from ..tracing.store.rows import Filter
    from .terminal import err

    if (conversation is None) == (user is None):
        raise click.UsageError("give either --conversation or --user")
    with connect(db, load_config(config)) as client, err.status("Erasing"):
        client.settle()
        if conversation is not None and client.operations.conversations(Filter(id=conversation, service=service)):
            service = client.find(conversation, service).service  # ids such as "1" recur across services
        erased = client.operations.forget(Filter(id=conversation, user=user, service=service))
    if not erased.spans:
        raise PagefaultError(f"the store holds nothing for {conversation or user!r}; nothing was erased")
    err.print(f"Erased {erased}.")

"""`pagefault report`: one conversation's replay as a single HTML file."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..memory.errors import PagefaultError
from . import inputs, options

if TYPE_CHECKING:
    from ..tracing.config import Config
    from ..tracing.conversation import Conversation
    from ..tracing.importers import Window

_IDS_SHOWN = 10


@click.command("report")
@click.argument("sources", nargs=-1, required=True, metavar="ID|PATH...")
@click.option("-o", "--output", type=options.FILE, help="The file to write.  [default: pagefault-ID.html]")
@click.option("--id", "chosen", metavar="ID", help="The conversation to take, when the files hold several.")
@click.option("--service", help="The service, when several use the same id.")
@inputs.window
@options.db
@options.config
def command(
    sources: tuple[str, ...],
    output: Path | None,
    chosen: str | None,
    service: str | None,
    window: Window,
    db: Path | None,
    config: Path | None,
) -> None:
    """Write a conversation's replay as one HTML file that works offline.

    Give the id of a stored conversation, or trace files and chat logs. The report holds the conversation's whole text.

    \b
      pagefault report support-1042
      pagefault report traces/ --id support-1042 -o bug.html
      pagefault report chat.json --window 6
    """
    from ..tracing.config import load_config
    from .terminal import out, plain

    settings, paths = load_config(config), [Path(source) for source in sources]
    if len(paths) == 1 and not (chosen or window or paths[0].exists()):
        name, html, complete = sources[0], _from_store(sources[0], service, db, settings), True
    else:
        name, html, complete = _from_files(paths, chosen, service, window, settings)
    output = output or Path("pagefault-" + re.sub(r"[^\w.-]+", "-", name)[:60] + ".html")
    if output.exists() and any(path.exists() and output.samefile(path) for path in paths):
        raise PagefaultError(f"{output} is one of the inputs; choose another --output")
    _write_privately(output, html)
    out.out(plain(str(output)))
    sys.exit(0 if complete else 1)


def _from_store(id: str, service: str | None, db: Path | None, config: Config) -> str:
    from ..dashboard.replay.report import report_html
    from ..dashboard.server.client import connect
    from ..tracing.otlp.read import TracesRequest, spans_of
    from ..tracing.store.rows import Filter

    try:
        with connect(db, config) as client:
            key = client.find(id, service)
            requests = client.requests(Filter(service=key.service, id=key.id))
            spans = (span for request in requests if isinstance(request, TracesRequest) for span in spans_of(request))
            return report_html(client.open(key), spans, client.marks(key))
    except PagefaultError as error:
        raise PagefaultError(f"{id!r} is not a file, and {error}") from error


def _from_files(
    paths: list[Path], chosen: str | None, service: str | None, window: Window, config: Config
) -> tuple[str, str, bool]:
    """The conversation's id, its report, and whether all of the input could be read."""
    from ..dashboard.replay.report import report_html
    from ..diagnosis.diagnose import diagnose_all
    from ..tracing.importers import read_paths
    from ..tracing.otlp.read import TracesRequest, spans_of

    conversations, problems = inputs.read_conversations(paths, window, config)
    conversation = _choose(conversations, chosen, service)
    # The others are not diagnosed; they are there as the same user's earlier conversations.
    diagnosed = next(diagnose_all([conversation, *(c for c in conversations if c is not conversation)], config))
    # Read again, and not kept from the first time, since spans that repeat the whole history can outgrow memory.
    spans = (span for item in read_paths(paths, window) if isinstance(item, TracesRequest) for span in spans_of(item))
    return conversation.key.id, report_html(diagnosed, spans, {}), not problems


def _choose(conversations: list[Conversation], id: str | None, service: str | None) -> Conversation:
    matching = [each for each in conversations if id in (None, each.key.id) and service in (None, each.key.service)]
    if len(matching) == 1:
        return matching[0]
    if not conversations:
        raise PagefaultError("the files hold no conversation")
    listed = matching or conversations
    names = ", ".join(f"{each.key.id!r} in {each.key.service!r}" for each in listed[:_IDS_SHOWN])
    more = f" and {len(listed) - _IDS_SHOWN:,} more" if len(listed) > _IDS_SHOWN else ""
    problem = "the files hold several conversations" if matching else "no conversation in the files matches"
    raise PagefaultError(f"{problem}; choose one with --id and --service: {names}{more}")


def _write_privately(path: Path, html: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)
    if path.is_file():
        path.chmod(0o600)
    path.write_text(html, encoding="utf-8", newline="\n")

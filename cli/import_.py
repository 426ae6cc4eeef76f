"""`pagefault import`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from . import inputs, options

if TYPE_CHECKING:
    from ..tracing.importers import Window
    from ..tracing.otlp.read import Request


@click.command("import")
@options.paths
@inputs.window
@options.db
@options.config
def command(paths: tuple[Path, ...], window: Window, db: Path | None, config: Path | None) -> None:
    """Add trace files and chat logs to the store.

    PATHS are files or folders of OTLP, OpenAI or Anthropic chat logs, Letta agent files or Langfuse exports, gzipped or
    not. Importing twice changes nothing, and imports alert nobody. Exits 1 if something was left out.

    \b
      pagefault import traces/
      pagefault import support-chats.jsonl --window 6
    """
    from itertools import chain

    from ..dashboard.server.client import connect
    from ..tracing.config import load_config
    from ..tracing.importers import Problem
    from ..tracing.otlp.batches import batches
    from .terminal import err, out, plain, progress

    settings = load_config(config)
    stored = duplicates = left_out = 0

    def requests() -> Iterator[Request]:
        nonlocal left_out
        for item in inputs.read_files(paths, window):
            if isinstance(item, Problem):
                left_out += 1
            else:
                yield item

    # Reading begins first, so that a wrong path does not leave an empty store behind.
    waiting = batches(requests())
    first = next(waiting)
    with connect(db, settings, create=True) as client:
        for batch in chain([first], waiting):
            receipt = client.ingest(batch)
            stored, duplicates = stored + receipt.stored, duplicates + receipt.duplicates
        with progress() as bar:
            task = bar.add_task("Diagnosing", total=(total := client.pending()))
            for pending in client.settling():
                bar.update(task, completed=max(0, total - pending))
        if problem := client.operations.diagnosis_problem():
            err.print(plain(f"Stored, but not yet diagnosed: {problem}"), soft_wrap=True)
    summary = f"Imported {stored:,} spans and log records; {duplicates:,} were in the store already."
    out.print(summary + (f" Left out: {left_out:,}, listed above." if left_out else ""), soft_wrap=True)
    sys.exit(1 if left_out else 0)

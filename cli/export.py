"""`pagefault export`."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Generator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from ..memory.errors import PagefaultError
from . import options

if TYPE_CHECKING:
    from ..dashboard.server.client import Client
    from ..tracing.store.rows import Filter

_FORMATS = {".jsonl": "otlp", ".json": "otlp", ".gz": "otlp", ".csv": "csv", ".parquet": "parquet"}


def _moment(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    from ..tracing.durations import seconds_in

    if text is None:
        return None
    try:
        seconds = datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        try:
            seconds = time.time() - seconds_in(text)
        except PagefaultError:
            raise click.BadParameter(f"{text!r} is neither a date such as 2026-03-31, nor an age such as 7d") from None
    return min(max(0, int(seconds * 10**9)), 2**63 - 1)


@click.command("export")
@click.argument("target", type=click.Path(path_type=Path, allow_dash=True))
@click.option(
    "--format", "form", type=click.Choice(["otlp", "parquet", "csv"]), help="[default: by TARGET's ending, else otlp]"
)
@click.option("--id", help="Only this conversation.")
@click.option("--service", help="Only this service's conversations.")
@click.option("--user", help="Only this user's conversations.")
@click.option("--finding", metavar="KIND", help="Only those with this kind of finding, or any 'error' or 'warning'.")
@click.option("--since", "since_ns", metavar="WHEN", callback=_moment, help="A local date or time, or an age: 7d.")
@click.option("--until", "until_ns", metavar="WHEN", callback=_moment, help="The same.")
@click.option("--force", is_flag=True, help="Replace TARGET if it exists.")
@options.db
@options.config
def command(target: Path, form: str | None, force: bool, db: Path | None, config: Path | None, **filters: Any) -> None:
    """Write the store's traces, tables or findings to a file.

    OTLP is JSON lines, gzipped if TARGET ends in .gz, and imports to the same result. Parquet is a folder with a file
    for each SQL view. CSV holds the findings, safe to open in a spreadsheet. Only you can read the files. A TARGET of
    "-" is standard output.

    \b
      pagefault export traces.jsonl.gz
      pagefault export findings.csv --finding error --since 7d
      pagefault export tables --format parquet --service support-bot
    """
    from ..dashboard.server.client import connect
    from ..tracing.config import load_config
    from ..tracing.store.rows import Filter
    from .terminal import err, plain, progress

    form = form or _FORMATS.get(target.suffix.lower(), "otlp")
    if str(target) == "-" and form == "parquet":
        raise PagefaultError("Parquet is a folder of files, and cannot go to standard output")
    if str(target) != "-" and target.exists() and not force:
        raise PagefaultError(f"{target} exists; add --force to replace it")
    if not target.parent.is_dir():
        raise PagefaultError(f"{target.parent}: no such folder")
    where = Filter(**filters)
    with connect(db, load_config(config)) as client, progress() as bar:
        bar.add_task("Exporting", total=None)
        client.settle()
        if form == "otlp" and where != Filter() and not client.operations.conversations(where):
            raise PagefaultError("no conversation in the store matches; nothing was written")
        if form != "otlp" and (problem := client.operations.diagnosis_problem()):
            err.print(plain(f"Findings are incomplete: {problem}"), soft_wrap=True)
        written = {"otlp": _write_otlp, "csv": _write_csv, "parquet": _write_parquet}[form](client, where, target)
    err.print(plain(f"Wrote {written} to {target}."), soft_wrap=True)


def _write_otlp(client: Client, where: Filter, target: Path) -> str:
    from contextlib import nullcontext
    from gzip import GzipFile

    from ..tracing.otlp.batches import batches, record_count
    from ..tracing.otlp.encode import to_json

    records = 0
    with (
        _private_file(target) as file,
        GzipFile("", "wb", 3, file, mtime=0) if target.suffix.lower() == ".gz" else nullcontext(file) as stream,
    ):
        for request in batches(client.requests(where), size=2**18):
            stream.write(to_json(request) + b"\n")
            records += record_count(request)
    return f"{records:,} spans and log records"


def _write_csv(client: Client, where: Filter, target: Path) -> str:
    from ..tracing.exporting import findings_csv

    rows = client.findings(where)
    with _private_file(target) as file:
        file.write(findings_csv(rows).encode("utf-8-sig"))
    return f"{len(rows):,} findings"


def _write_parquet(client: Client, where: Filter, target: Path) -> str:
    from importlib import import_module

    from ..dashboard.server.client import VIEWS
    from ..tracing.paths import private_folder

    parquet: Any = import_module("pyarrow.parquet")  # it has no type information
    for name in VIEWS:
        reader: Any = client.view(name, where)
        with (
            _private_file(private_folder(target) / f"{name}.parquet") as file,
            parquet.ParquetWriter(file, reader.schema, compression="zstd") as writer,
        ):
            for batch in reader:
                writer.write_batch(batch)
    return f"{len(VIEWS)} Parquet files"


@contextmanager
def _private_file(path: Path) -> Generator[IO[bytes]]:
    """It appears whole or not at all, so a failed export never passes for a complete one."""
    from tempfile import mkstemp

    if str(path) == "-":
        yield sys.stdout.buffer
        return
    if path.exists() and not path.is_file():
        raise PagefaultError(f"{path} is not a regular file")
    descriptor, partial = mkstemp(dir=path.parent, prefix=".pagefault-export-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)

"""`pagefault sql`"""

from pathlib import Path

import click

from . import options

SHOWN_ROWS = 200


@click.command("sql")
@click.argument("query")
@options.db
@options.config
@click.option("--format", "form", type=click.Choice(["table", "json"], case_sensitive=False), default="table")
def command(query: str, db: Path | None, config: Path | None, form: str) -> None:
    """Run a read-only query, also while the server runs.

    The views are conversations, calls, verdicts, findings, messages, spans and span_attributes.

    \b
      pagefault sql "SELECT kind, count(*) FROM findings GROUP BY kind"
    """
    from rich.table import Table
    from rich.text import Text

    from ..dashboard.query import query as run
    from .terminal import err, out, plain, print_json

    result = run(query, db=db, config=config)
    if form == "json":
        print_json(result.to_pylist())
        return
    table = Table(box=None, pad_edge=False)
    for name in result.column_names:
        table.add_column(Text(plain(name)), overflow="fold")
    for row in zip(*(column.to_pylist() for column in result.slice(0, SHOWN_ROWS).columns), strict=True):
        table.add_row(*(Text("NULL", "dim") if value is None else Text(plain(str(value))) for value in row))
    out.print(table)
    if result.num_rows > SHOWN_ROWS:
        err.print(f"The first {SHOWN_ROWS} of {result.num_rows:,} rows; --format json gives them all.")

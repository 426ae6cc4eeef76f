"""Brings a store to the current format.

Format N is made by the files `schema/N_*.sql`, in order of name. Released files are never edited: a change is a new N.
"""

import secrets
from pathlib import Path

from duckdb import DuckDBPyConnection

SCHEMA = Path(__file__).with_name("schema")


def _steps() -> list[tuple[int, Path]]:
    return [(int(path.name.partition("_")[0]), path) for path in sorted(SCHEMA.glob("[0-9]*.sql"))]


def current_format() -> int:
    return _steps()[-1][0]


def migrate(cursor: DuckDBPyConnection, stored_format: int) -> None:
    """Runs in the caller's transaction, so a failed upgrade leaves the store as it was. Format 0 is an empty file."""
    for version, path in _steps():
        if version > stored_format:
            cursor.execute(path.read_text(encoding="utf-8"))
    if stored_format == 0:
        cursor.execute(
            "INSERT INTO pagefault (format, secret) VALUES (0, ?)",
            [secrets.token_bytes(32)],
        )
    cursor.execute("UPDATE pagefault SET format = ?", [current_format()])
    clear_derived(cursor)


def clear_derived(cursor: DuckDBPyConnection) -> None:
    cursor.execute((SCHEMA / "derived.sql").read_text(encoding="utf-8"))
    cursor.execute("UPDATE pagefault SET derivation = NULL, derived_through = 0")

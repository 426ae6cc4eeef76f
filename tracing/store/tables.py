"""Moving Python rows in and out of DuckDB in bulk."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import pyarrow as pa
from duckdb import DuckDBPyConnection as Cursor
from msgspec import Struct
from msgspec.structs import astuple

from ..conversation import ConversationKey

Row = TypeVar("Row", bound=Struct)


def stage(cursor: Cursor, name: str, /, **columns: Sequence[Any] | pa.Array[Any]) -> None:
    """Makes the columns a table for this cursor. Binding a long list as a parameter is a hundred times slower."""
    cursor.register(name, pa.table(columns))


def stage_texts(cursor: Cursor, name: str, texts: Iterable[str]) -> None:
    stage(cursor, name, value=pa.array(list(texts), pa.string()))


def stage_keys(cursor: Cursor, keys: Iterable[ConversationKey]) -> None:
    """As the table `chosen`."""
    keys = list(keys)
    services, ids = pa.array([k.service for k in keys], pa.string()), pa.array([k.id for k in keys], pa.string())
    stage(cursor, "chosen", service=services, conversation=ids)


def insert(cursor: Cursor, table: str, rows: Sequence[Struct]) -> None:
    if rows:
        columns = zip(*map(astuple, rows), strict=True)
        stage(cursor, "new_rows", **dict(zip(rows[0].__struct_fields__, columns, strict=True)))
        cursor.execute(f"INSERT INTO {table} BY NAME FROM new_rows")


def fetch(cursor: Cursor, shape: type[Row]) -> list[Row]:
    """The rows of the last query, matched to the fields by column name."""
    columns = [column[0] for column in cursor.description]
    return [shape(**dict(zip(columns, row, strict=True))) for row in cursor.fetchall()]


def column(cursor: Cursor) -> list[Any]:
    return [row[0] for row in cursor.fetchall()]

"""The documented views, and users' own queries on them.

A user's query never touches the store's connection: DuckDB has functions that write even in a read-only transaction.
It runs in the user's own process, on copies of the views, in a database that cannot reach any file.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any, cast

import duckdb
import pyarrow as pa

from ...memory.errors import PagefaultError
from . import selection
from .database import Database
from .rows import Filter


def _time(column: str, name: str) -> str:
    return f"make_timestamp({column} // 1000) AS {name}"


_START, _END = _time("start_ns", "start_time"), _time("end_ns", "end_time")

STORED_VIEWS = {
    "conversations": f"""
        service, id AS conversation, "user" AS user_id, title, {_START}, {_END}, turns, model_calls, model,
        input_tokens, output_tokens, cost, "window" AS window_setting, run_group, diagnosed, unjudged_turns, problem
    """,
    "calls": f"""
        service, conversation, turn, key, purpose, {_START}, model, input_tokens, output_tokens, cached_tokens, cost
    """,
    "verdicts": f"service, conversation, turn, {_time('time_ns', 'start_time')}, verdict",
    "findings": f"""
        service, conversation, turn, key, kind, severity, {_time("time_ns", "start_time")}, confidence, message,
        question, answer, evidence, evidence_turn, fix, mark
    """,
    "spans": f"""
        service, trace_id, printf('%016x', id) AS span_id, nullif(printf('%016x', parent_id), repeat('0', 16))
        AS parent_id, name, {_START}, {_END}
    """,
}


def _source(name: str, where: Filter) -> selection.Selection:
    match name:
        case "conversations":
            return selection.conversations(where)
        case "findings":
            return selection.findings(where)
        case "spans":
            members, parameters = selection.within("members", where)
            chosen = f"SEMI JOIN {members} m USING (trace_id)" if parameters else ""
            return selection.Selection(f"(FROM records {chosen} WHERE is_span)", parameters)
        case _:
            return selection.within(name, where)


def stored_view(database: Database, name: str, where: Filter) -> bytes:
    """As an Arrow stream, compressed as it is read so that a million rows never sit in the server's memory."""
    columns, (sql, parameters) = STORED_VIEWS[name], _source(name, where)
    sink = pa.BufferOutputStream()
    with database.read() as cursor:
        reader = cursor.sql(f"SELECT {columns} FROM {sql}", params=parameters).to_arrow_reader(100_000)
        writer: Any = pa.ipc.new_stream(sink, reader.schema, options=pa.ipc.IpcWriteOptions(compression="lz4"))
        with writer:
            for batch in reader:
                writer.write_batch(batch)
    return sink.getvalue().to_pybytes()


class _Rereadable:
    """A query may scan a view twice, and a stream can be read only once."""

    def __init__(self, read: Callable[[], pa.RecordBatchReader]) -> None:
        self._read = read

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return cast(Any, self._read()).__arrow_c_stream__()


def run_query(query: str, views: Mapping[str, Callable[[], pa.RecordBatchReader]]) -> pa.Table:
    settings: dict[str, str | bool | int | float | list[str]] = {
        "enable_external_access": False,
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "temp_directory": "",
        "lock_configuration": True,
    }
    try:
        with closing(duckdb.connect(config=settings)) as sandbox:
            if [statement.type for statement in sandbox.extract_statements(query)] != [duckdb.StatementType.SELECT]:
                raise PagefaultError("give one SELECT statement; the store cannot be changed through SQL")
            for name in views.keys() & re.findall(r"\w+", query.lower()):
                sandbox.register(name, _Rereadable(views[name]))
            return sandbox.sql(query).to_arrow_table()
    except duckdb.Error as error:
        hint = f" The views are {', '.join(views)}." if isinstance(error, duckdb.CatalogException) else ""
        raise PagefaultError(f"{str(error).splitlines()[0]}{hint}") from error

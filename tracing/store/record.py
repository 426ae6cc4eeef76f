"""The record: every span and log record received, each once, on disk before it is acknowledged."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from typing import NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection as Cursor
from msgspec.structs import astuple

from . import selection
from .chunks import Chunk, Packed, RecordId, RecordRow, repack
from .database import WRITE_WAIT_SECONDS, Database
from .rows import Filter
from .tables import column, stage, stage_texts

_SERVICE_NOTED_EVERY_NS = 10**9


class _Delivery(NamedTuple):
    chunks: Sequence[Packed]
    stored: Future[int]


def _known(cursor: Cursor, rows: Sequence[RecordRow]) -> set[RecordId]:
    stage(cursor, "arriving", id=pa.array([row.id for row in rows], pa.uint64()))
    # Looking at the ids alone is several times faster, and nearly always finds none.
    if not cursor.execute("SELECT 1 FROM records SEMI JOIN arriving USING (id) LIMIT 1").fetchall():
        return set()
    stage_texts(cursor, "traces", {row.trace_id for row in rows})
    query = "SELECT trace_id, id FROM records SEMI JOIN arriving USING (id) SEMI JOIN traces ON trace_id = value"
    return set(cursor.execute(query).fetchall())


def _unseen(packed: Packed, seen: set[RecordId]) -> list[Packed]:
    """Adds what it lets through to `seen`."""
    fresh: set[int] = set()
    for position, row in enumerate(packed.rows):
        if row[:2] not in seen:
            seen.add(row[:2])
            fresh.add(position)
    if len(fresh) == len(packed.rows):
        return [packed]
    return repack(packed.chunk, packed.bundle, lambda position, _: position in fresh) if fresh else []


def last_chunk(cursor: Cursor) -> int:
    return column(cursor.execute("SELECT greatest(last_chunk, (SELECT max(id) FROM chunks)) FROM pagefault"))[0]


def append(cursor: Cursor, chunks: Sequence[Packed]) -> None:
    if not chunks:
        return
    numbered = list(enumerate(chunks, last_chunk(cursor) + 1))
    rows = [(number, p.bundle, p.size, *astuple(p.chunk)) for number, p in numbered]
    _insert(cursor, "chunks", _CHUNK_COLUMNS, rows)
    rows = [(*row, number, p.chunk.signal == "traces") for number, p in numbered for row in p.rows]
    _insert(cursor, "records", _RECORD_COLUMNS, rows)


_TEXT, _SIGNED, _UNSIGNED, _FLAG = pa.string(), pa.int64(), pa.uint64(), pa.bool_()
_CHUNK_COLUMNS: dict[str, pa.DataType] = {
    "id": _SIGNED,
    "bundle": _UNSIGNED,
    "size": _SIGNED,
    "signal": _TEXT,
    "body": pa.binary(),
    "received_ns": _SIGNED,
    "live": _FLAG,
}
_RECORD_COLUMNS: dict[str, pa.DataType] = {
    **dict(zip(RecordRow._fields, [_TEXT, _UNSIGNED, _UNSIGNED, _TEXT, _TEXT, _SIGNED, _SIGNED], strict=True)),
    "chunk": _SIGNED,
    "is_span": _FLAG,
}


def _insert(cursor: Cursor, table: str, types: dict[str, pa.DataType], rows: Sequence[Sequence[object]]) -> None:
    columns = zip(*rows, strict=True)
    stage(cursor, "new_rows", **{name: pa.array(v, types[name]) for name, v in zip(types, columns, strict=True)})
    cursor.execute(f"INSERT INTO {table} BY NAME FROM new_rows")


class Record:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting = deque[_Delivery]()
        self._committing = threading.Lock()
        self._noted_ns: dict[str, int] = {}

    def add(self, chunks: Sequence[Packed]) -> int:
        """Returns how many records were new. Callers that arrive during a commit share the next one."""
        if not chunks:
            return 0
        delivery = _Delivery(chunks, Future())
        self._waiting.append(delivery)
        with self._committing:
            if not delivery.stored.done():
                group = [self._waiting.popleft() for _ in range(len(self._waiting))]
                try:
                    for member, stored in zip(group, self._commit(group), strict=True):
                        member.stored.set_result(stored)
                except BaseException as error:
                    for member in group:
                        member.stored.set_exception(error)
        return delivery.stored.result()

    def _commit(self, group: Sequence[_Delivery]) -> list[int]:
        with self._database.write(WRITE_WAIT_SECONDS) as cursor:
            now = time.time_ns()
            seen = _known(cursor, [row for delivery in group for packed in delivery.chunks for row in packed.rows])
            fresh = [[part for packed in delivery.chunks for part in _unseen(packed, seen)] for delivery in group]
            append(cursor, [packed for chunks in fresh for packed in chunks])
            for service in {row.service for d in group for p in d.chunks if p.chunk.live for row in p.rows}:
                if now - self._noted_ns.get(service, 0) > _SERVICE_NOTED_EVERY_NS:
                    cursor.execute("INSERT OR REPLACE INTO services VALUES (?, ?)", [service, now])
                    self._noted_ns[service] = now
        return [sum(len(packed.rows) for packed in chunks) for chunks in fresh]

    def last_chunk(self) -> int:
        with self._database.read() as cursor:
            return last_chunk(cursor)

    def chunks(self, ids: Iterable[int]) -> dict[int, Chunk]:
        with self._database.read() as cursor:
            stage(cursor, "wanted", id=pa.array(list(ids), _SIGNED))
            cursor.execute("SELECT id, signal, body, received_ns, live FROM chunks SEMI JOIN wanted USING (id)")
            return {number: Chunk(*fields) for number, *fields in cursor.fetchall()}

    def chunks_matching(self, where: Filter) -> tuple[list[int], set[str] | None]:
        """The chunks with a part of the chosen conversations, in order, and their traces: None with no filter."""
        members, parameters = selection.within("members", where)
        with self._database.read() as cursor:
            if not parameters:
                return column(cursor.execute("SELECT id FROM chunks ORDER BY id")), None
            query = f"SELECT DISTINCT chunk, trace_id FROM records SEMI JOIN {members} m USING (trace_id)"
            rows = cursor.execute(query, parameters).fetchall()
        return sorted({chunk for chunk, _ in rows}), {trace_id for _, trace_id in rows}

    def chunks_of(self, trace_ids: Iterable[str]) -> dict[str, list[int]]:
        """The ids of the chunks that hold each trace, in order."""
        with self._database.read() as cursor:
            stage_texts(cursor, "traces", trace_ids)
            query = "SELECT trace_id, list(DISTINCT chunk) FROM records SEMI JOIN traces ON trace_id = value GROUP BY 1"
            return {trace_id: sorted(ids) for trace_id, ids in cursor.execute(query).fetchall()}

"""Merges the small chunks of finished conversations.

A live agent sends a turn at a time, and a turn compresses poorly alone: most of its prompt repeats the turn before.
"""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import zstandard
from duckdb import DuckDBPyConnection as Cursor

from .chunks import CHUNK_BYTES
from .database import Database
from .tables import stage

_FEWEST_CHUNKS = 4
_BYTES_AT_ONCE = 64 << 20


def _runs(ids: Sequence[int], sizes: Sequence[int]) -> Iterator[list[int]]:
    run, total = list[int](), 0
    for number, size in zip(ids, sizes, strict=True):
        if total + size > CHUNK_BYTES:
            yield run
            run, total = [], 0
        run.append(number)
        total += size
    yield run


def _plan(cursor: Cursor, quiet_since_ns: int) -> list[list[int]]:
    query = """
        SELECT list(id ORDER BY id), list(size ORDER BY id) FROM chunks JOIN (
            SELECT chunk AS id, min((m.service, m.conversation)) AS conversation
            FROM records JOIN members m USING (trace_id) GROUP BY 1
        ) USING (id)
        WHERE size < $small AND id <= (SELECT derived_through FROM pagefault)
        GROUP BY conversation, signal, live HAVING count(*) >= $fewest AND max(received_ns) < $quiet
    """
    parameters = {"small": CHUNK_BYTES // 2, "fewest": _FEWEST_CHUNKS, "quiet": quiet_since_ns}
    plan, total = list[list[int]](), 0
    for ids, sizes in cursor.execute(query, parameters).fetchall():
        size_of = dict(zip(ids, sizes, strict=True))
        for run in (run for run in _runs(ids, sizes) if len(run) > 1):
            plan.append(run)
            if (total := total + sum(map(size_of.__getitem__, run))) > _BYTES_AT_ONCE:
                return plan
    return plan


def merge_chunks(database: Database, quiet_since_ns: int) -> bool:
    """One bounded step; False when nothing was left to merge.

    A run takes the id of its last chunk, so it is not derived again, and a reader going through ids in order misses
    nothing.
    """
    with database.write() as cursor:
        if not (plan := _plan(cursor, quiet_since_ns)):
            return False
        old, new = [number for run in plan for number in run], [run[-1] for run in plan for _ in run]
        stage(cursor, "moves", id=pa.array(old, pa.int64()), target=pa.array(new, pa.int64()))
        bodies = dict(cursor.execute("SELECT id, body FROM chunks SEMI JOIN moves USING (id)").fetchall())
        # Protobuf messages that are joined end to end read as one.
        merged = [b"".join(zstandard.decompress(bodies[number]) for number in run) for run in plan]
        stage(
            cursor,
            "merged",
            id=[run[-1] for run in plan],
            size=[len(raw) for raw in merged],
            body=[zstandard.compress(raw, level=9) for raw in merged],
        )
        cursor.execute("""
            CREATE TEMP TABLE kept AS SELECT chunks.* REPLACE (merged.size AS size, merged.body AS body)
            FROM chunks JOIN merged USING (id);
            DELETE FROM chunks USING moves WHERE chunks.id = moves.id;
            INSERT INTO chunks FROM kept ORDER BY id;
            UPDATE records SET chunk = target FROM moves WHERE chunk = moves.id AND moves.id != target
        """)
    return True

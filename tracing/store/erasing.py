"""Deleting conversations, with the spans that they came from."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import pyarrow as pa
from duckdb import DuckDBPyConnection as Cursor
from msgspec import Struct

from ..conversation import ConversationKey
from ..dialects.identity import stated_conversation
from ..otlp.read import TracesRequest, spans_of
from ..spans import Span
from . import selection
from .chunks import Chunk, Packed, RecordRow, repack
from .database import Database
from .derived import outdate_later, remove_conversations, remove_members
from .record import append, last_chunk
from .rows import Filter
from .tables import column, stage, stage_keys


class Erased(Struct):
    conversations: int
    spans: int

    def __str__(self) -> str:
        counts = {"conversation": self.conversations, "span": self.spans}
        return " and ".join(f"{count:,} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items())


def erase_matching(database: Database, filters: Iterable[Filter]) -> Erased:
    """Each filter names conversations by service, id or user."""
    with database.write() as cursor:
        return _erase(cursor, list({key for where in filters for key in _named(cursor, where)}), 0)


def _named(cursor: Cursor, where: Filter) -> list[ConversationKey]:
    chosen, parameters = selection.conversations(where)
    query = f"SELECT service, id FROM {chosen}"
    if where.id is not None and where.user is None:
        # Spans can name a conversation and hold no model call, and then only `members` knows of it.
        query += " UNION SELECT service, conversation FROM members WHERE conversation = $id"
        query += " AND service = $service" if where.service is not None else ""
    return [ConversationKey(*row) for row in cursor.execute(query, parameters).fetchall()]


def erase_older(database: Database, cutoff_ns: int) -> Erased:
    """Whole conversations only, so that none is left with its beginning cut off."""
    with database.write() as cursor:
        rows = cursor.execute("SELECT service, id FROM conversations WHERE end_ns < ?", [cutoff_ns]).fetchall()
        return _erase(cursor, [ConversationKey(*row) for row in rows], cutoff_ns)


def _erase(cursor: Cursor, keys: Sequence[ConversationKey], strays_before_ns: int) -> Erased:
    """Strays are traces that belong to no conversation."""
    spans_before = _span_count(cursor)
    stage_keys(cursor, keys)
    cursor.execute(
        """
        CREATE TEMP TABLE doomed AS
        SELECT trace_id FROM members SEMI JOIN chosen USING (service, conversation)
        UNION SELECT trace_id FROM records ANTI JOIN (
            FROM members m SEMI JOIN conversations c ON c.service = m.service AND c.id = m.conversation
        ) USING (trace_id) WHERE trace_id != '' GROUP BY 1
        HAVING max(end_ns) < ? AND max(chunk) <= (SELECT derived_through FROM pagefault)
        """,
        [strays_before_ns],
    )
    cursor.execute("""
        SELECT trace_id, list(conversation) FROM members m SEMI JOIN doomed USING (trace_id)
        ANTI JOIN chosen USING (service, conversation)
        SEMI JOIN conversations c ON c.service = m.service AND c.id = m.conversation GROUP BY 1
    """)
    shared: dict[str, list[str]] = dict(cursor.fetchall())
    fragments = column(cursor.execute("SELECT fragment FROM members SEMI JOIN doomed USING (trace_id)"))
    cursor.execute("""
        DELETE FROM marks WHERE finding IN (SELECT key FROM findings SEMI JOIN chosen USING (service, conversation))
    """)
    _erase_records(cursor, shared, {key.id for key in keys}, strays_before_ns)
    remove_members(cursor, fragments)
    outdate_later(cursor, keys)
    remove_conversations(cursor, keys)
    cursor.execute("DELETE FROM services WHERE service NOT IN (SELECT service FROM records)")
    return Erased(len(keys), spans_before - _span_count(cursor))


def _span_count(cursor: Cursor) -> int:
    return column(cursor.execute("SELECT count(*) FROM records WHERE is_span"))[0]


def _erase_records(cursor: Cursor, shared: dict[str, list[str]], erased_ids: set[str], strays_before_ns: int) -> None:
    """Chunks that hold anything else are packed again without the doomed traces, and so are derived again."""
    cursor.execute(
        """
        SELECT chunk, list(DISTINCT trace_id), list(DISTINCT trace_id) FILTER (is_doomed) AS doomed_traces FROM (
            SELECT *, trace_id IN (FROM doomed) OR trace_id = '' AND end_ns < ? AS is_doomed FROM records
        ) GROUP BY 1 HAVING doomed_traces IS NOT NULL ORDER BY 1
        """,
        [strays_before_ns],
    )
    touched: list[tuple[int, list[str], list[str]]] = cursor.fetchall()
    if not touched:
        return
    cursor.execute("UPDATE pagefault SET last_chunk = ?, holds_erased = true", [last_chunk(cursor)])
    mixed = {n: set(doomed) for n, traces, doomed in touched if len(traces) > len(doomed) or shared.keys() & doomed}
    stage(cursor, "mixed", id=pa.array(list(mixed), pa.int64()))
    cursor.execute("SELECT id, bundle, signal, body, received_ns, live FROM chunks SEMI JOIN mixed USING (id)")
    chunks = [(number, bundle, Chunk(*fields)) for number, bundle, *fields in cursor.fetchall()]
    spared = _spans_of_others((chunk for _, _, chunk in chunks), shared, erased_ids)
    kept: list[Packed] = []
    for number, bundle, chunk in chunks:
        kept += _without(chunk, bundle, mixed[number], spared)
    stage(cursor, "touched", id=pa.array([number for number, _, _ in touched], pa.int64()))
    cursor.execute("DELETE FROM chunks WHERE id IN (FROM touched); DELETE FROM records WHERE chunk IN (FROM touched)")
    append(cursor, kept)


def _without(chunk: Chunk, bundle: int, doomed: set[str], spared: set[tuple[str, int]]) -> list[Packed]:
    def keep(_: int, row: RecordRow) -> bool:
        span_id = row.id if chunk.signal == "traces" else row.parent_id
        return row.trace_id not in doomed or (row.trace_id, span_id) in spared

    return repack(chunk, bundle, keep)


def _spans_of_others(chunks: Iterable[Chunk], shared: dict[str, list[str]], erased: set[str]) -> set[tuple[str, int]]:
    """Where one trace holds several conversations, its spans but for those under an erased conversation's id."""
    traces: dict[str, dict[str, Span]] = defaultdict(dict)
    for request in (chunk.request() for chunk in chunks) if shared else ():
        for span in spans_of(request) if isinstance(request, TracesRequest) else ():
            if span.trace_id in shared:
                traces[span.trace_id][span.span_id] = span
    return {
        (trace_id, int(span_id, 16))
        for trace_id, spans in traces.items()
        for span_id in spans
        if _conversation_above(spans, span_id) not in erased
    }


def _conversation_above(spans: dict[str, Span], span_id: str | None) -> str | None:
    for _ in spans:  # bounded, since parents can form a loop
        if span_id is None or span_id not in spans:
            break
        if stated := stated_conversation(spans[span_id].attributes):
            return stated
        span_id = spans[span_id].parent_id
    return None

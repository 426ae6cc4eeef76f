"""The store as the rest of the product sees it: a few methods, with no SQL showing."""

import time
from pathlib import Path
from typing import Literal

from ..conversation import ConversationKey
from ..otlp.read import TracesRequest, spans_of
from ..spans import Span
from . import selection
from .alert_log import AlertLog
from .database import Database
from .derived import Derived, count_findings
from .derived_rows import Snapshot
from .record import Record
from .rows import (
    EVERYTHING,
    ConversationRow,
    Facets,
    Filter,
    FindingRow,
    LibraryRow,
    Mark,
    Order,
    Stats,
    UsageRow,
    VerdictRow,
)
from .tables import Row, column, fetch

USERS_LISTED = 500

_ORDERS: dict[Order, str] = {
    "newest": "end_ns DESC",
    "oldest": "start_ns",
    "errors": "errors DESC, warnings DESC, end_ns DESC",
    "turns": "turns DESC",
    "tokens": "input_tokens DESC NULLS LAST",
    "cost": "cost DESC NULLS LAST",
}


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.database = Database(path)
        self.record = Record(self.database)
        self.derived = Derived(self.database)
        self.alerts = AlertLog(self.database)

    def close(self) -> None:
        self.database.close()

    @property
    def version(self) -> int:
        return self.database.version

    def secret(self) -> bytes:
        with self.database.read() as cursor:
            return column(cursor.execute("SELECT secret FROM pagefault"))[0]

    def stats(self) -> Stats:
        """`pending` counts a trace that names no conversation as one, until it has been placed."""
        query = """
            SELECT (SELECT count(*) FROM records WHERE is_span) AS spans,
                   (SELECT count(*) FROM conversations) AS conversations,
                   (SELECT count(*) FROM findings) AS findings,
                   (SELECT count(DISTINCT bundle) FROM chunks WHERE id > derived_through)
                   + (SELECT count(*) FROM conversations WHERE NOT diagnosed) AS pending
            FROM pagefault
        """
        with self.database.read() as cursor:
            return fetch(cursor.execute(query), Stats)[0]

    def derived_until_ns(self) -> int:
        """Every span received before this time is reflected in the derived tables."""
        now = time.time_ns()
        with self.database.read() as cursor:
            query = "SELECT min(received_ns) FROM chunks WHERE id > (SELECT derived_through FROM pagefault)"
            return column(cursor.execute(query))[0] or now

    def facets(self) -> Facets:
        with self.database.read() as cursor:

            def values(name: str, order: str) -> list[str]:
                query = f'SELECT "{name}" FROM conversations WHERE "{name}" IS NOT NULL GROUP BY 1 ORDER BY {order}'
                return column(cursor.execute(query))

            return Facets(
                services=values("service", "1"),
                users=values("user", f"max(end_ns) DESC LIMIT {USERS_LISTED}"),
                windows=values("window", """split_part("window", ' ', 2), length("window"), 1"""),
                run_groups=values("run_group", "max(end_ns) DESC"),
            )

    def conversations(
        self, where: Filter = EVERYTHING, order: Order = "newest", limit: int | None = 50, offset: int = 0
    ) -> tuple[list[ConversationRow], int]:
        """One page, and how many there are in all."""
        chosen = selection.conversations(where)
        query = f"SELECT * EXCLUDE (received_ns, used_earlier) FROM {chosen.sql}"
        return self._page(ConversationRow, query, chosen.parameters, f"{_ORDERS[order]}, service, id", limit, offset)

    def findings(
        self,
        where: Filter = EVERYTHING,
        *,
        mark: Literal["any", "open", "confirmed", "dismissed"] = "any",
        limit: int | None = 50,
        offset: int = 0,
    ) -> tuple[list[FindingRow], int]:
        """Errors first, then the newest."""
        sql, parameters = selection.findings(where)
        query = f"FROM {sql} WHERE $mark IN ('any', coalesce(mark, 'open'))"
        return self._page(FindingRow, query, parameters | {"mark": mark}, "severity, time_ns DESC, key", limit, offset)

    def _page(
        self, shape: type[Row], query: str, parameters: dict[str, object], order: str, limit: int | None, offset: int
    ) -> tuple[list[Row], int]:
        with self.database.read() as cursor:
            if "text" in parameters:  # too slow to do once for the page and again for the count
                cursor.execute(f"CREATE TEMP TABLE found AS {query}", parameters)
                query, parameters = "FROM found", {}
            cursor.execute("SET SESSION late_materialization_max_rows = 0")  # narrow rows are quicker in one pass
            paged = f"FROM ({query}) ORDER BY {order} LIMIT $limit OFFSET $offset"
            rows = fetch(cursor.execute(paged, parameters | {"limit": limit, "offset": offset}), shape)
            return rows, column(cursor.execute(f"SELECT count(*) FROM ({query})", parameters))[0]

    def finding_counts(self, where: Filter) -> dict[str, int]:
        sql, parameters = selection.findings(where)
        query = (
            f"SELECT kind, count(*) FROM {sql} WHERE mark IS DISTINCT FROM 'dismissed' GROUP BY 1 ORDER BY 2 DESC, 1"
        )
        with self.database.read() as cursor:
            return dict(cursor.execute(query, parameters).fetchall())

    def marks(self, key: ConversationKey) -> dict[str, Mark]:
        query = "SELECT finding, mark FROM marks JOIN findings ON finding = key WHERE service = ? AND conversation = ?"
        with self.database.read() as cursor:
            return dict(cursor.execute(query, [key.service, key.id]).fetchall())

    def mark(self, finding_key: str, mark: Mark | None) -> bool:
        """False, with nothing changed, if there is no such finding."""
        with self.database.write() as cursor:
            cursor.execute("SELECT service, conversation FROM findings WHERE key = ?", [finding_key])
            if not (owners := [ConversationKey(*row) for row in cursor.fetchall()]):
                return False
            if mark:
                cursor.execute("INSERT OR REPLACE INTO marks VALUES (?, ?)", [finding_key, mark])
            else:
                cursor.execute("DELETE FROM marks WHERE finding = ?", [finding_key])
            count_findings(cursor, owners)
        self.database.note_change()
        return True

    def locate(self, call_key: str) -> ConversationKey | None:
        """The conversation that holds a model call, and so the turn or finding that is keyed by it."""
        query = """
            SELECT service, conversation FROM findings WHERE turn_key = $key
            UNION ALL SELECT service, conversation FROM calls WHERE key = $key LIMIT 1
        """
        with self.database.read() as cursor:
            found = cursor.execute(query, {"key": call_key}).fetchall()
        return ConversationKey(*found[0]) if found else None

    def snapshot(self, key: ConversationKey) -> Snapshot | None:
        with self.database.read() as cursor:
            query = "SELECT said, packed FROM contents WHERE service = ? AND conversation = ?"
            return next(iter(fetch(cursor.execute(query, [key.service, key.id]), Snapshot)), None)

    def profiles(self, where: Filter) -> list[bytes]:
        sql, parameters = selection.within("contents", where)
        with self.database.read() as cursor:
            return column(cursor.execute(f"SELECT profile FROM {sql} WHERE profile IS NOT NULL", parameters))

    def usage(self, where: Filter, period_ns: int) -> list[UsageRow]:
        sql, parameters = selection.timed("calls", "start_ns", where)
        query = f"""
            SELECT start_ns // $period * $period AS period_ns, service, model, count(*) AS calls,
                   sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens, sum(cost) AS cost
            FROM {sql} GROUP BY ALL ORDER BY ALL
        """
        with self.database.read() as cursor:
            return fetch(cursor.execute(query, parameters | {"period": period_ns}), UsageRow)

    def verdicts(self, where: Filter, period_ns: int) -> list[VerdictRow]:
        sql, parameters = selection.timed("verdicts", "time_ns", where)
        query = f"""
            SELECT time_ns // $period * $period AS period_ns, verdict, count(*) AS turns
            FROM {sql} GROUP BY ALL ORDER BY ALL
        """
        with self.database.read() as cursor:
            return fetch(cursor.execute(query, parameters | {"period": period_ns}), VerdictRow)

    def time_range(self, where: Filter) -> tuple[int, int] | None:
        sql, parameters = selection.conversations(where)
        with self.database.read() as cursor:
            ((start, end),) = cursor.execute(f"SELECT min(start_ns), max(end_ns) FROM {sql}", parameters).fetchall()
        return None if start is None else (max(start, where.since_ns or start), min(end, where.until_ns or end))

    def library(self) -> list[LibraryRow]:
        # 'store' sorts after 'discard', so the origin is a discard only for what was never stored.
        query = """
            SELECT service, library, name,
                   arg_max(description, time_ns) FILTER (action IN ('generate', 'store', 'discard')) AS description,
                   arg_max(body, time_ns) FILTER (action IN ('generate', 'store', 'discard')) AS body,
                   arg_max(conversation, (action, time_ns)) FILTER (action IN ('store', 'discard')) AS origin,
                   arg_max(task, (action, time_ns)) FILTER (action IN ('store', 'discard')) AS origin_task,
                   count(*) FILTER (action = 'check' AND passed) AS checks_passed,
                   count(*) FILTER (action = 'check' AND NOT passed) AS checks_failed,
                   count(*) FILTER (action = 'reuse') AS reuses,
                   sum(calls_saved) AS calls_saved,
                   coalesce(arg_max(action, time_ns) FILTER (action IN ('store', 'discard')) = 'discard', false)
                       AS discarded,
                   arg_max(model, time_ns) AS model
            FROM library_steps
            LEFT JOIN (SELECT service, id AS conversation, model FROM conversations) USING (service, conversation)
            WHERE action != 'lookup' GROUP BY ALL ORDER BY discarded, reuses DESC, service, name
        """
        with self.database.read() as cursor:
            return fetch(cursor.execute(query), LibraryRow)

    def trace(self, trace_id: str) -> list[Span]:
        chunks = self.record.chunks(self.record.chunks_of([trace_id]).get(trace_id, []))
        requests = (chunk.request() for chunk in chunks.values())
        spans = (span for request in requests if isinstance(request, TracesRequest) for span in spans_of(request))
        return sorted((span for span in spans if span.trace_id == trace_id), key=lambda span: span.start_ns)

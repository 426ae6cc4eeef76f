"""The record of alerts, and the queries that find what has not been alerted on yet."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

from msgspec import Struct

from .database import Database
from .derived_rows import LIVE_WITHIN_NS
from .tables import column, fetch, insert, stage_texts

Status = Literal["pending", "sent", "failed", "cancelled"]

HORIZON_NS = 24 * 3600 * 10**9
"""An older turn is not worth an alert, and an older alert is not worth another try."""


class AlertRow(Struct):
    destination: str
    """A label, never the URL."""
    kind: str
    """A kind of finding, or `no_spans` or `no_content` for a silent service."""
    service: str
    conversation: str | None
    """None for a silence, and once the finding is gone."""
    turn: int | None
    turn_key: str | None
    status: Status
    """`pending` is being tried. `cancelled` was dismissed or withdrawn before it got through."""
    created_ns: int
    sent_ns: int | None
    attempts: int
    batch: int | None
    """How many alerts shared its message: more than 1 in a digest."""
    error: str | None
    """Why the last attempt failed."""


class Route(Struct, frozen=True):
    """One rule joined to one destination."""

    id: str
    destination: str
    label: str
    stream: str
    """Routes that share a stream never repeat each other."""
    kinds: tuple[str, ...]
    services: tuple[str, ...]
    """Empty for all."""


class Subject(Struct):
    """Something to tell: a finding, or a spell of silence."""

    subject: str
    kind: str
    service: str
    turn_key: str | None
    time_ns: int


class Candidate(Subject):
    closed: bool
    answered: bool
    received_ns: int
    """When its conversation last got a span."""


class Unsent(Subject):
    """What a pending alert says. The finding's own fields are None for a silence, and once the finding is gone."""

    created_ns: int
    dismissed: bool
    conversation: str | None
    turn: int | None
    question: str | None
    message: str | None
    fix: str | None


class _Logged(Subject):
    destination: str
    label: str
    stream: str
    status: str
    created_ns: int


_MATCHES = """
    f.live AND f.time_ns >= $earliest AND list_contains($kinds, f.kind)
    AND (len($services) = 0 OR list_contains($services, f.service))
"""
_PENDING = "status = 'pending' AND destination = $destination AND subject IN (FROM subjects)"


class AlertLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def history(self, limit: int = 50, offset: int = 0) -> list[AlertRow]:
        """Newest first."""
        query = """
            SELECT label AS destination, a.kind, a.service, f.conversation, f.turn, a.turn_key, status, created_ns,
                   sent_ns, attempts, batch, error
            FROM alerts a LEFT JOIN findings f ON f.key = a.subject
            WHERE status != 'skipped' ORDER BY created_ns DESC, a.time_ns DESC, subject, label LIMIT ? OFFSET ?
        """
        with self._database.read() as cursor:
            return fetch(cursor.execute(query, [limit, offset]), AlertRow)

    def counts(self) -> dict[str, int]:
        with self._database.read() as cursor:
            counts = dict(cursor.execute("SELECT status, count(*) FROM alerts GROUP BY status").fetchall())
        return {status: counts.get(status, 0) for status in get_args(Status)}

    def use_routes(self, routes: Sequence[Route], now_ns: int) -> dict[str, int]:
        """Since when each route has been in use, without a break. A new one passes over the findings there are."""
        with self._database.write() as cursor:
            stage_texts(cursor, "wanted", [route.id for route in routes])
            cursor.execute("DELETE FROM alert_routes WHERE id NOT IN (FROM wanted)")
            old = [now_ns - HORIZON_NS]
            cursor.execute("DELETE FROM alerts WHERE status = 'skipped' AND time_ns < ?", old)
            cursor.execute("UPDATE alerts SET status = 'failed' WHERE status = 'pending' AND created_ns < ?", old)
            since = dict(cursor.execute("FROM alert_routes").fetchall())
            for route in routes:
                if route.id not in since:
                    since[route.id] = now_ns
                    cursor.execute("INSERT INTO alert_routes VALUES (?, ?)", [route.id, now_ns])
                    cursor.execute(
                        f"""INSERT INTO alerts BY NAME
                            SELECT '' AS destination, '' AS label, $id AS stream, key AS subject, kind, service,
                                   turn_key, time_ns, 'skipped' AS status, $now AS created_ns
                            FROM findings f WHERE {_MATCHES}""",
                        _matching(route, now_ns, now_ns) | {"id": route.id, "now": now_ns},
                    )
        return since

    def candidates(self, route: Route, since_ns: int, now_ns: int, alike: Sequence[str]) -> list[Candidate]:
        """The findings that the route has yet to carry.

        A late span can give a turn another key, or change one of the `alike` kinds into another. That is no news.
        """
        query = f"""
            WITH told AS (
                FROM alerts WHERE stream IN ($id, $stream) AND status != 'cancelled' AND time_ns >= $earliest - $slack
            ), told_turns AS (
                SELECT c.service, c.conversation, c.turn, told.kind FROM told JOIN calls c ON c.key = told.turn_key
                WHERE c.start_ns >= $earliest - $slack
            )
            SELECT f.key AS subject, f.kind, f.service, f.turn_key, f.time_ns, f.closed,
                   f.answer IS NOT NULL AS answered, c.received_ns
            FROM findings f
            JOIN conversations c ON c.service = f.service AND c.id = f.conversation AND c.diagnosed
            ANTI JOIN marks ON finding = f.key AND mark = 'dismissed'
            ANTI JOIN told ON told.subject = f.key
            ANTI JOIN told_turns t ON t.service = f.service AND t.conversation = f.conversation AND t.turn = f.turn
                AND if(list_contains($alike, t.kind), '', t.kind) = if(list_contains($alike, f.kind), '', f.kind)
            WHERE {_MATCHES}
        """
        parameters = {"id": route.id, "stream": route.stream, "alike": list(alike), "slack": LIVE_WITHIN_NS}
        with self._database.read() as cursor:
            return fetch(cursor.execute(query, _matching(route, since_ns, now_ns) | parameters), Candidate)

    def last_spans(self) -> dict[str, int]:
        """When each service last sent anything live."""
        with self._database.read() as cursor:
            return dict(cursor.execute("SELECT service, received_ns FROM services").fetchall())

    def content_lost(self) -> list[tuple[str, int, bool]]:
        """Services whose latest model calls have no content: since when, and whether an earlier call had some."""
        query = """
            SELECT service, min(start_ns), bool_or(last IS NOT NULL) FROM calls LEFT JOIN (
                SELECT service, max(start_ns) AS last FROM calls WHERE live AND has_content GROUP BY service
            ) USING (service)
            WHERE live AND NOT has_content AND start_ns > coalesce(last, 0) GROUP BY service
        """
        with self._database.read() as cursor:
            return cursor.execute(query).fetchall()

    def told(self, route: Route) -> set[str]:
        """The silences that the route's stream has carried."""
        with self._database.read() as cursor:
            query = "SELECT subject FROM alerts WHERE stream = ? AND turn_key IS NULL"
            return set(column(cursor.execute(query, [route.stream])))

    def last_queued_ns(self, route: Route) -> int:
        with self._database.read() as cursor:
            query = "SELECT max(created_ns) FROM alerts WHERE stream = ? AND status != 'skipped'"
            return column(cursor.execute(query, [route.stream]))[0] or 0

    def queue(self, route: Route, subjects: Sequence[Subject], now_ns: int) -> None:
        to = (route.destination, route.label, route.stream, "pending", now_ns)
        rows = [_Logged(each.subject, each.kind, each.service, each.turn_key, each.time_ns, *to) for each in subjects]
        with self._database.write() as cursor:
            insert(cursor, "alerts", rows)
        self._database.note_change()

    def unsent(self, destination: str) -> list[Unsent]:
        """Oldest first. Read when sending, so that the log itself needs no text."""
        query = """
            SELECT DISTINCT ON (subject) subject, a.kind, a.service, a.turn_key, a.time_ns, created_ns,
                   coalesce(mark = 'dismissed', false) AS dismissed, conversation, turn, question, message, fix
            FROM alerts a LEFT JOIN findings f ON f.key = subject LEFT JOIN marks ON finding = subject
            WHERE status = 'pending' AND destination = ? ORDER BY a.time_ns, subject
        """
        with self._database.read() as cursor:
            return fetch(cursor.execute(query, [destination]), Unsent)

    def cancel(self, destination: str, subjects: Sequence[str]) -> None:
        self._update(destination, subjects, "status = 'cancelled'", {})

    def record_attempt(self, destination: str, subjects: Sequence[str], error: str | None, now_ns: int) -> None:
        changes = """
            attempts = attempts + 1, error = $error, batch = $batch, sent_ns = if($error IS NULL, $now, NULL),
            status = CASE WHEN $error IS NULL THEN 'sent' WHEN created_ns < $old THEN 'failed' ELSE 'pending' END
        """
        values = {"error": error, "batch": len(subjects), "now": now_ns, "old": now_ns - HORIZON_NS}
        self._update(destination, subjects, changes, values)

    def _update(self, destination: str, subjects: Sequence[str], changes: str, values: dict[str, Any]) -> None:
        with self._database.write() as cursor:
            stage_texts(cursor, "subjects", subjects)
            cursor.execute(f"UPDATE alerts SET {changes} WHERE {_PENDING}", values | {"destination": destination})
        self._database.note_change()


def _matching(route: Route, since_ns: int, now_ns: int) -> dict[str, Any]:
    # A live turn from further back than this must have arrived before the route was there.
    earliest = max(since_ns - LIVE_WITHIN_NS, now_ns - HORIZON_NS)
    return {"earliest": earliest, "kinds": list(route.kinds), "services": list(route.services)}

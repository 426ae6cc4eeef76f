"""The record of alerts, and the queries that find what to alert on."""

from typing import Literal

from msgspec import Struct

from .database import Database

Status = Literal["pending", "sent", "failed", "cancelled"]
STATUSES: tuple[Status, ...] = ("pending", "sent", "failed", "cancelled")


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


class AlertLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def history(self, limit: int = 50, offset: int = 0) -> list[AlertRow]:
        """Newest first."""
        with self._database.read() as cursor:
            rows = cursor.execute(
                f"""SELECT destination, a.kind, a.service, f.conversation, f.turn, a.turn_key, status, created_ns,
                           sent_ns, attempts, batch, error
                    FROM (FROM alerts WHERE status IN {STATUSES} ORDER BY created_ns DESC, subject, channel
                          LIMIT ? OFFSET ?) a
                    LEFT JOIN findings f ON f.key = a.subject
                    ORDER BY created_ns DESC, subject, channel""",
                [limit, offset],
            ).fetchall()
        return [AlertRow(*row) for row in rows]

    def counts(self) -> dict[str, int]:
        with self._database.read() as cursor:
            counts = dict(cursor.execute("SELECT status, count(*) FROM alerts GROUP BY status").fetchall())
        return {status: counts.get(status, 0) for status in STATUSES}

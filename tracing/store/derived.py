"""The derived tables, as the background work reads and writes them."""

import time
from collections.abc import Iterable, Sequence

import pyarrow as pa
from duckdb import DuckDBPyConnection as Cursor

from ..conversation import ConversationKey
from .database import Database
from .derived_rows import LIVE_WITHIN_NS, DerivedRows, Member, Round, Snapshot
from .migrations import clear_derived
from .selection import UNDISMISSED
from .tables import column, fetch, insert, stage, stage_keys, stage_texts

_PER_CONVERSATION = ("contents", "calls", "verdicts", "findings", "library_steps")


def remove_conversations(cursor: Cursor, keys: Iterable[ConversationKey]) -> None:
    stage_keys(cursor, keys)
    query = "DELETE FROM conversations c USING chosen k WHERE c.service = k.service AND c.id = k.conversation"
    if column(cursor.execute(query))[0]:
        for table in _PER_CONVERSATION:
            cursor.execute(
                f"DELETE FROM {table} t USING chosen k WHERE t.service = k.service AND t.conversation = k.conversation"
            )


def outdate_later(cursor: Cursor, keys: Iterable[ConversationKey]) -> None:
    """A verdict that drew on the same user's earlier conversations must be reached again when one of those changes."""
    stage_keys(cursor, keys)
    cursor.execute("""
        UPDATE conversations later SET diagnosed = false
        WHERE used_earlier AND EXISTS (
            FROM conversations c JOIN chosen k ON c.service = k.service AND c.id = k.conversation
            WHERE c.service = later.service AND c."user" = later."user" AND c.start_ns < later.start_ns
        ) AND NOT EXISTS (FROM chosen k WHERE k.service = later.service AND k.conversation = later.id)
    """)


def count_findings(cursor: Cursor, keys: Iterable[ConversationKey]) -> None:
    stage_keys(cursor, keys)
    cursor.execute(f"""
        UPDATE conversations c SET errors = f.errors, warnings = f.warnings FROM (
            SELECT service, conversation,
                   count(*) FILTER (severity = 'error') AS errors, count(*) FILTER (severity = 'warning') AS warnings
            FROM chosen LEFT JOIN {UNDISMISSED} f USING (service, conversation) GROUP BY ALL
        ) f WHERE c.service = f.service AND c.id = f.conversation
    """)


def remove_members(cursor: Cursor, fragments: Iterable[int]) -> None:
    stage(cursor, "gone", value=pa.array(list(fragments), pa.int64()))
    for table in ("members", "link_keys"):
        cursor.execute(f"DELETE FROM {table} USING gone WHERE fragment = value")


def _members(cursor: Cursor, query: str) -> list[Member]:
    return [Member(*row) for row in cursor.execute(query).fetchall()]


class Derived:
    def __init__(self, database: Database) -> None:
        self._database = database

    def require(self, derivation: str) -> None:
        """Starts over if other code or settings wrote the derived tables."""
        with self._database.write() as cursor:
            if column(cursor.execute("SELECT derivation FROM pagefault")) != [derivation]:
                # What better code finds in old traces should page nobody.
                stale = [time.time_ns() - LIVE_WITHIN_NS]
                cursor.execute("UPDATE chunks SET live = false WHERE live AND received_ns < ?", stale)
                clear_derived(cursor)
                cursor.execute("UPDATE pagefault SET derivation = ?", [derivation])

    def through(self) -> int:
        with self._database.read() as cursor:
            return column(cursor.execute("SELECT derived_through FROM pagefault"))[0]

    def next_traces(self, byte_limit: int) -> tuple[int, list[str]] | None:
        """The last of the next chunks that await deriving, and the traces in them.

        A trace that goes on in the chunks just after is left for then, so that a long one is not read in every round.
        """
        first = self.through() + 1
        with self._database.read() as cursor:
            query = """
                SELECT max(id) FROM (
                    SELECT id, sum(size) OVER (ORDER BY id) - size AS before FROM chunks WHERE id >= ?
                ) WHERE before < ?
            """
            (last,) = column(cursor.execute(query, [first, byte_limit]))
            if last is None:
                return None
            query = """
                SELECT DISTINCT trace_id FROM records WHERE chunk BETWEEN $first AND $last AND trace_id != ''
                AND trace_id NOT IN (SELECT trace_id FROM records WHERE chunk > $last AND chunk <= $last + 64)
            """
            return last, column(cursor.execute(query, {"first": first, "last": last}))

    def undiagnosed(self, limit: int) -> list[ConversationKey]:
        with self._database.read() as cursor:
            query = "SELECT service, id FROM conversations WHERE NOT diagnosed ORDER BY start_ns LIMIT ?"
            return [ConversationKey(*row) for row in cursor.execute(query, [limit]).fetchall()]

    def members_in(self, trace_ids: Iterable[str]) -> list[Member]:
        with self._database.read() as cursor:
            stage_texts(cursor, "traces", trace_ids)
            return _members(cursor, "FROM members SEMI JOIN traces ON trace_id = value")

    def members_of(self, keys: Iterable[ConversationKey]) -> list[Member]:
        with self._database.read() as cursor:
            stage_keys(cursor, keys)
            return _members(cursor, "FROM members SEMI JOIN chosen USING (service, conversation)")

    def members_near(self, link_keys: Iterable[int]) -> list[Member]:
        """Those with one of the keys, and the rest of their conversations, which saves following a chain by links."""
        with self._database.read() as cursor:
            stage(cursor, "wanted", key=pa.array(list(link_keys), pa.int64()))
            query = """
                FROM members SEMI JOIN (
                    FROM members SEMI JOIN (FROM link_keys SEMI JOIN wanted USING (key)) USING (fragment)
                ) USING (service, conversation)
                WHERE link IS NOT NULL
            """
            return _members(cursor, query)

    def earlier(self, service: str, user: str, before_ns: int, limit: int) -> list[ConversationKey]:
        with self._database.read() as cursor:
            query = """
                SELECT service, id FROM conversations WHERE service = ? AND "user" = ? AND start_ns < ?
                ORDER BY start_ns DESC, id DESC LIMIT ?
            """
            return [
                ConversationKey(*key) for key in cursor.execute(query, [service, user, before_ns, limit]).fetchall()
            ]

    def snapshots(self, keys: Iterable[ConversationKey]) -> list[Snapshot]:
        with self._database.read() as cursor:
            stage_keys(cursor, keys)
            cursor.execute("SELECT said, packed FROM contents SEMI JOIN chosen USING (service, conversation)")
            return fetch(cursor, Snapshot)

    def save(self, done: Round) -> None:
        with self._database.write() as cursor:
            if done.left:
                remove_members(cursor, done.left)
            insert(cursor, "members", done.joined)
            insert(cursor, "link_keys", done.link_keys)
            if done.touched:
                remove_conversations(cursor, done.touched)
            _insert_conversations(cursor, done.conversations)
            with_user = {rows.conversation.key for rows in done.conversations if rows.conversation.user}
            if changed := with_user & {member.key for member in done.joined}:
                outdate_later(cursor, changed)
            if done.through is not None:
                cursor.execute("UPDATE pagefault SET derived_through = ?", [done.through])
        self._database.note_change()


def _insert_conversations(cursor: Cursor, conversations: Sequence[DerivedRows]) -> None:
    insert(cursor, "conversations", [rows.conversation for rows in conversations])
    for table in _PER_CONVERSATION:
        insert(cursor, table, [row for rows in conversations for row in getattr(rows, table)])
    if flagged := [rows.conversation.key for rows in conversations if rows.findings]:
        count_findings(cursor, flagged)

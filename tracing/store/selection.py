"""Turns a `Filter` into SQL. Users' values only ever travel as parameters."""

from typing import NamedTuple

import zstandard
from msgspec.structs import replace

from .rows import Filter

UNDISMISSED = """(
    FROM findings ANTI JOIN (FROM marks WHERE mark = 'dismissed') dismissed ON dismissed.finding = findings.key
)"""

_CONVERSATION_TESTS = {
    "service": "service = $service",
    "id": "id = $id",
    "user": '"user" = $user',
    "window": '"window" = $window',
    "run_group": "run_group = $run_group",
    "since_ns": "end_ns >= $since_ns",
    "until_ns": "start_ns < $until_ns",
    "finding": f"""CASE $finding
        WHEN 'problem' THEN problem IS NOT NULL
        WHEN 'unjudged' THEN unjudged_turns > 0
        ELSE (service, id) IN (SELECT (service, conversation) FROM {UNDISMISSED} WHERE $finding IN (kind, severity))
    END""",
    "text": """(contains(lower(id), $text) OR (service, id) IN (
        SELECT (service, conversation) FROM contents WHERE mentions(said, $text)
    ))""",
}


def mentions(said: bytes, text: str) -> bool:
    """Every connection has this as an SQL function. `text` is in lower case."""
    return text in zstandard.decompress(said).decode().lower()


class Selection(NamedTuple):
    sql: str
    """Stands where a table's name would."""
    parameters: dict[str, object]


def conversations(where: Filter) -> Selection:
    where = replace(where, text=(where.text or "").strip().lower() or None)
    given = {name: value for name in _CONVERSATION_TESTS if (value := getattr(where, name)) is not None}
    tests = [_CONVERSATION_TESTS[name] for name in given]
    return Selection(f"(FROM conversations WHERE {' AND '.join(tests) or 'true'})", given)


def within(table: str, where: Filter) -> Selection:
    """The rows of a derived table that belong to the chosen conversations."""
    chosen = conversations(where)
    if not chosen.parameters:
        return Selection(table, {})
    sql = f"(FROM {table} t SEMI JOIN {chosen.sql} c ON t.service = c.service AND t.conversation = c.id)"
    return Selection(sql, chosen.parameters)


def timed(table: str, time_column: str, where: Filter) -> Selection:
    """As `within`, but the filter's times choose the rows themselves."""
    sql, parameters = within(table, replace(where, since_ns=None, until_ns=None))
    bounds = {"since_ns": where.since_ns or 0, "until_ns": where.until_ns or 2**63 - 1}
    return Selection(
        f"(FROM {sql} WHERE {time_column} >= $since_ns AND {time_column} < $until_ns)", parameters | bounds
    )


def findings(where: Filter) -> Selection:
    """With their marks and models. The filter's `finding` chooses the findings themselves."""
    sql, parameters = timed("findings", "time_ns", replace(where, finding=None))
    return Selection(
        f"""(
            SELECT f.* EXCLUDE (live), mark, c.model FROM {sql} f LEFT JOIN marks ON finding = key
            JOIN conversations c ON c.service = f.service AND c.id = f.conversation
            WHERE $finding::VARCHAR IS NULL OR $finding IN (kind, severity)
        )""",
        parameters | {"finding": where.finding},
    )

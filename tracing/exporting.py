"""Findings as a spreadsheet."""

import csv
from collections.abc import Iterable
from datetime import UTC, datetime
from io import StringIO

from .store.rows import FindingRow

_COLUMNS = (
    *("service", "conversation", "user", "turn", "kind", "severity", "mark", "confidence"),
    *("message", "question", "answer", "evidence", "evidence_turn", "fix", "key"),
)
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_LONGEST_CELL = 32_000
"""Excel spills a cell of more than 32,767 characters into the next row, where its rest could begin a formula."""


def findings_csv(rows: Iterable[FindingRow]) -> str:
    """Write it as `utf-8-sig`: without the BOM, Excel reads the file in the local code page."""
    text = StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(["time", *_COLUMNS])
    for row in rows:
        time = datetime.fromtimestamp(row.time_ns // 10**9, UTC).isoformat()
        writer.writerow([time, *(_cell(getattr(row, column)) for column in _COLUMNS)])
    return text.getvalue()


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.replace("\0", "")
    if len(units := text.encode("utf-16-le")) > 2 * _LONGEST_CELL:
        text = units[: 2 * _LONGEST_CELL].decode("utf-16-le", "ignore") + "…"
    return f"'{text}" if text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(_FORMULA_STARTS) else text

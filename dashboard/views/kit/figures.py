"""Numbers and times as the pages write them. None is written as unknown, never as zero."""

from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo
from typing import TypeVar
from zoneinfo import ZoneInfo

import streamlit as st

from ....diagnosis.pricing import dollars

UNKNOWN = "unknown"

Number = TypeVar("Number", int, float)


def known_sum(values: Iterable[Number | None]) -> Number | None:
    known = [value for value in values if value is not None]
    return sum(known[1:], known[0]) if known else None


def count(value: int | None) -> str:
    return UNKNOWN if value is None else f"{value:,}"


def compact(value: int | None) -> str:
    if value is None or value < 1_000_000:
        return count(value)
    return f"{value / 1e6:.1f}M" if value < 1e9 else f"{value / 1e9:.2f}B"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def money(amount: float | None) -> str:
    return UNKNOWN if amount is None else dollars(amount)


def percent(part: float, whole: float) -> str:
    """Only all is 100%, and only none is 0%."""
    share = 100 * part / whole
    if 0 < share < 1 or 99 < share < 100:
        return f"{min(max(share, 0.1), 99.9):.1f}%"
    return f"{share:.0f}%"


def reader_zone() -> tzinfo:
    try:
        return ZoneInfo(st.context.timezone or "UTC")
    except (KeyError, ValueError):
        return UTC


def local_time(time_ns: int) -> datetime:
    return datetime.fromtimestamp(time_ns / 1e9, reader_zone())


def when(time_ns: int) -> str:
    moment = local_time(time_ns)
    rest = f"{moment:%H:%M}" if moment.year == datetime.now(UTC).year else moment.year
    return f"{moment:%b} {moment.day}, {rest}"

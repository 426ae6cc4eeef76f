"""Reads loosely typed attribute values, whose shape no sender guarantees."""

from collections.abc import Mapping
from typing import Any, cast

import msgspec

MAX_NESTING = 100
REDACTED = "__REDACTED__"

_LARGEST_COUNT = 2**40


class Unreadable(Exception):
    """The message says why, and holds no conversation text."""


def as_dict(value: Any) -> dict[str, Any]:
    return cast("dict[str, Any]", value) if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return cast("list[Any]", value) if isinstance(value, list) else []


def first(source: Mapping[str, Any], *keys: str) -> Any:
    for key in keys:
        if (value := source.get(key)) is not None:
            return value
    return None


def label(source: Mapping[str, Any], *keys: str) -> str | None:
    """The first of these that is a name or an id."""
    for key in keys:
        if key in source and isinstance(value := source[key], (str, int)) and value != "":
            return str(value)
    return None


def count(source: Mapping[str, Any], *keys: str) -> int | None:
    value = first(source, *keys)
    if isinstance(value, str) and value.isdecimal() and len(value) < 13:
        return int(value)
    return int(value) if isinstance(value, (int, float)) and 0 <= value < _LARGEST_COUNT else None


def text_of(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    if isinstance(value, str):
        return value
    return "" if value is None else msgspec.json.encode(value).decode()


def recorded(value: Any) -> str | None:
    return None if value is None or value == REDACTED else text_of(value)


def decoded(value: Any) -> Any:
    """The object, list or string that JSON text spells. Anything else, or cut or too deep, is unchanged."""
    if not isinstance(value, str) or value[:1] not in '{["\n\t\r ':
        return value
    try:
        result = msgspec.json.decode(value)
    except (ValueError, RecursionError):
        return value
    return value if value.count("[") + value.count("{") > MAX_NESTING and too_deep(result) else result


def too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        level = [child for item in level for child in as_list(item) or as_dict(item).values()]
        if not level:
            return False
    return True

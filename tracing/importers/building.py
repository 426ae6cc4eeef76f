"""Builds the spans that stand for what a file records."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from typing import Any

import msgspec

from .. import names
from ..otlp.read import TracesRequest

Json = dict[str, Any]
Value = str | int | list[int] | None

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def digest(*content: object, size: int) -> bytes:
    """Ids come from content, so that a second import is a duplicate of the first."""
    return blake2b(msgspec.json.encode(content, order="sorted"), digest_size=size).digest()


def time_ns(when: object) -> int | None:
    """Of an ISO 8601 time, in UTC unless it says otherwise. None for anything else."""
    try:
        moment = datetime.fromisoformat(when) if isinstance(when, str) else _EPOCH
    except ValueError:
        return None
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
    nanoseconds = since // timedelta(microseconds=1) * 1000
    return nanoseconds if 0 < nanoseconds < 2**63 else None


def attributes(values: Mapping[str, Value]) -> list[Json]:
    return [{"key": key, "value": _any_value(value)} for key, value in values.items() if value is not None]


def _any_value(value: Value) -> Json:
    if isinstance(value, list):
        return {"array_value": {"values": [_any_value(item) for item in value]}}
    return {"int_value": value} if isinstance(value, int) and abs(value) < 2**63 else {"string_value": str(value)}


def traces(service: str, importer: str, spans: Iterable[Json]) -> TracesRequest:
    scope = {"scope": {"name": f"pagefault.import.{importer}"}, "spans": list(spans)}
    resource: Any = {"resource": {"attributes": attributes({names.SERVICE: service})}, "scope_spans": [scope]}
    return TracesRequest(resource_spans=[resource])

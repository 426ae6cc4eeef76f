"""Spans and log records as plain values, read once from OTLP. Ids are lower-case hex."""

from hashlib import blake2b
from typing import Any

from msgspec import Struct

Attributes = dict[str, Any]

UNKNOWN_SERVICE = "unknown_service"


class Origin(Struct, frozen=True):
    """The process and the instrumentation that a span came from. One object serves all spans of a scope."""

    service: str
    scope: str
    scope_version: str
    resource: Attributes


class SpanEvent(Struct):
    name: str
    time_ns: int
    attributes: Attributes


class Span(Struct):
    trace_id: str
    span_id: str
    parent_id: str | None
    name: str
    start_ns: int
    end_ns: int
    attributes: Attributes
    origin: Origin
    events: tuple[SpanEvent, ...] = ()
    dropped_attributes: int = 0
    error: str | None = None


class LogRecord(Struct):
    trace_id: str
    span_id: str
    event_name: str
    time_ns: int
    """When it happened or, where that is not given, when it was observed."""
    body: Any
    attributes: Attributes
    origin: Origin


def call_key(trace_id: str, span_id: str) -> str:
    """Span ids alone will not do: some tracers count them from 1 in every trace."""
    return blake2b(f"{trace_id}{span_id}".encode(), digest_size=8).hexdigest()

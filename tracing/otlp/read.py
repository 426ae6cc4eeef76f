"""Turns OTLP protobuf messages into `Span` and `LogRecord` values."""

from collections.abc import Iterable, Iterator
from typing import Any

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest as LogsRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest as TracesRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, InstrumentationScope, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from .. import names
from ..spans import UNKNOWN_SERVICE, Attributes, LogRecord, Origin, Span, SpanEvent

__all__ = ["LogsRequest", "Request", "TracesRequest", "attributes_of", "logs_of", "records_of", "spans_of"]

Request = TracesRequest | LogsRequest


def _value(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case None:
            return None
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return attributes_of(value.kvlist_value.values)
        case "bytes_value":
            return value.bytes_value.hex()
        case scalar:
            return getattr(value, scalar)


def attributes_of(pairs: Iterable[KeyValue]) -> Attributes:
    # Nearly every value is a string, and asking for it outright is twice as fast as asking for its type.
    return {pair.key: pair.value.string_value or _value(pair.value) for pair in pairs}


def _origin(resource: Resource, scope: InstrumentationScope) -> Origin:
    attributes = attributes_of(resource.attributes)
    return Origin(str(attributes.get(names.SERVICE) or UNKNOWN_SERVICE), scope.name, scope.version, attributes)


def spans_of(request: TracesRequest) -> Iterator[Span]:
    for resource_spans in request.resource_spans:
        for scope_spans in resource_spans.scope_spans:
            origin = _origin(resource_spans.resource, scope_spans.scope)
            for span in scope_spans.spans:
                status, parent = span.status, span.parent_span_id
                yield Span(
                    span.trace_id.hex(),
                    span.span_id.hex(),
                    parent.hex() if any(parent) else None,
                    span.name,
                    span.start_time_unix_nano,
                    span.end_time_unix_nano,
                    attributes_of(span.attributes),
                    origin,
                    tuple([SpanEvent(e.name, e.time_unix_nano, attributes_of(e.attributes)) for e in span.events]),
                    span.dropped_attributes_count,
                    (status.message or "error") if status.code == Status.STATUS_CODE_ERROR else None,
                )


def logs_of(request: LogsRequest) -> Iterator[LogRecord]:
    for resource_logs in request.resource_logs:
        for scope_logs in resource_logs.scope_logs:
            origin = _origin(resource_logs.resource, scope_logs.scope)
            for record in scope_logs.log_records:
                attributes = attributes_of(record.attributes)
                yield LogRecord(
                    record.trace_id.hex(),
                    record.span_id.hex(),
                    record.event_name or str(attributes.get("event.name", "")),
                    record.time_unix_nano or record.observed_time_unix_nano,
                    _value(record.body),
                    attributes,
                    origin,
                )


def records_of(request: Request) -> Iterator[Span | LogRecord]:
    return spans_of(request) if isinstance(request, TracesRequest) else logs_of(request)

"""OTLP files: JSON in any wrapping, and protobuf."""

from collections.abc import Iterator
from itertools import count
from typing import IO, Any

from ..otlp.decode import MAX_BODY_BYTES, parse_protobuf
from ..otlp.errors import BadRequest, TooLarge
from ..otlp.from_json import request_from
from ..otlp.read import LogsRequest, Request, TracesRequest
from .source import Source, Unreadable

_TRACE_KEYS = frozenset({"resourceSpans", "resource_spans", "batches"})
_LOG_KEYS = frozenset({"resourceLogs", "resource_logs"})
_RESOURCE_TAG = b"\n"
_SCOPE_TAG = b"\x12"


def recognises(document: dict[str, Any]) -> bool:
    return not (_TRACE_KEYS | _LOG_KEYS).isdisjoint(document)


def read(document: dict[str, Any], source: Source) -> Iterator[Request]:
    if not _TRACE_KEYS.isdisjoint(document):
        yield request_from(document, TracesRequest)
    if not _LOG_KEYS.isdisjoint(document):
        yield request_from(document, LogsRequest)


def is_protobuf(head: bytes) -> bool:
    """Every request with a record in it holds the second tag early on, and JSON may not hold that byte at all."""
    return (head.startswith(_RESOURCE_TAG) or head < b"\x05") and _SCOPE_TAG in head


def read_protobuf(stream: IO[bytes]) -> Iterator[Request]:
    """Requests written end to end, one resource at a time; or the Collector's, each after its length in 4 bytes."""
    while opening := stream.read(1):
        if opening == _RESOURCE_TAG:
            size, length = _varint(stream)
            prefix = opening + length
        else:
            size, prefix = int.from_bytes(opening + stream.read(3)), b""
        if size > 4 * MAX_BODY_BYTES:
            raise TooLarge(f"the protobuf is damaged, or has a part larger than {4 * MAX_BODY_BYTES >> 20} MiB")
        body = stream.read(size)
        if len(body) < size or not size + len(prefix):
            raise Unreadable("the protobuf is cut short or damaged")
        yield _traces_or_logs(prefix + body)


def _varint(stream: IO[bytes]) -> tuple[int, bytes]:
    """Its value, and its bytes."""
    value, written = 0, b""
    for shift in count(0, 7):
        if not (byte := stream.read(1)) or shift > 63:
            break
        value, written = value | (byte[0] & 0x7F) << shift, written + byte
        if byte[0] < 0x80:
            return value, written
    raise Unreadable("the protobuf is cut short or damaged")


def _traces_or_logs(body: bytes) -> Request:
    """The two have the same outer layers, but a log record read as a span has no trace id."""
    try:
        request = parse_protobuf(body, "traces")
    except BadRequest:
        return parse_protobuf(body, "logs")
    assert isinstance(request, TracesRequest)
    spans = (span for resource in request.resource_spans for scope in resource.scope_spans for span in scope.spans)
    return request if any(span.trace_id for span in spans) else parse_protobuf(body, "logs")

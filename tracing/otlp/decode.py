"""Turns the body of an OTLP export into a request, within stated limits."""

import gzip
import zlib
from io import BytesIO
from typing import Any, Literal

from google.protobuf.message import DecodeError

from .batches import record_count, scopes_of
from .errors import BadRequest, Refusal, TooLarge, UnsupportedType
from .from_json import MAX_DEPTH, parse_json, request_from
from .read import LogsRequest, Request, TracesRequest

__all__ = [
    "MAX_BODY_BYTES",
    "BadRequest",
    "Refusal",
    "TooLarge",
    "UnsupportedType",
    "decode_request",
    "drop_invalid",
]

Signal = Literal["traces", "logs"]

MAX_BODY_BYTES = 64 * 2**20
"""Before and after decompression. The size that the specification advises, and the most that the Python SDK sends."""

MAX_PARTS = 4_000_000
"""Of one request. A part takes two bytes to send and a hundred to hold, so the size limit alone bounds nothing."""

MAX_RECORDS = 100_000
"""Of one request. Exporters send 512 at a time, and the Collector 8,192."""

MAX_ATTRIBUTES = 100_000
"""Of one span or log record. A flattened prompt of 2,000 turns with tool calls has about 25,000."""

# Each object in a list begins with or follows one of these bytes, so counting them bounds the parts before parsing.
JSON_PART_MARKS = b"{[,"
_PROTOBUF_PART_MARKS = b"\x0a\x12\x1a\x32\x4a\x5a\x6a"

_LAST_TIME_NS = 2**63 - 1
_NO_TRACE, _NO_SPAN = bytes(16), bytes(8)


def decode_request(body: bytes, signal: Signal, content_type: str, content_encoding: str = "") -> Request:
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type not in ("application/x-protobuf", "application/protobuf", "application/json"):
        raise UnsupportedType("the Content-Type must be application/x-protobuf or application/json")
    body = _decompressed(body, content_encoding.strip().lower())
    if len(body) > MAX_BODY_BYTES:
        raise TooLarge(f"the request is larger than {MAX_BODY_BYTES >> 20} MiB; send smaller batches")
    if media_type != "application/json":
        return check_records(parse_protobuf(body, signal))
    check_parts(body, JSON_PART_MARKS)
    document = parse_json(body or b"{}")
    request = request_from(document, TracesRequest) if signal == "traces" else request_from(document, LogsRequest)
    return check_records(request)


def check_records(request: Request) -> Request:
    if record_count(request) > MAX_RECORDS:
        raise TooLarge(f"it holds more than {MAX_RECORDS:,} spans or log records; split it into smaller batches")
    return request


def _decompressed(body: bytes, encoding: str) -> bytes:
    """Stops one byte past the limit."""
    try:
        match encoding:
            case "" | "identity" | "none":
                return body
            case "gzip":
                return gzip.GzipFile(fileobj=BytesIO(body)).read(MAX_BODY_BYTES + 1)
            case _:
                raise UnsupportedType("the Content-Encoding must be gzip or absent")
    except (OSError, EOFError, zlib.error) as error:
        raise BadRequest(f"the body is not valid gzip: {error}") from error


def check_parts(body: bytes, marks: bytes, limit: int = MAX_PARTS) -> None:
    if len(body) > limit and sum(map(body.count, marks)) > limit:
        raise TooLarge(f"it holds more than {limit:,} values; split it into smaller batches")


def parse_protobuf(body: bytes, signal: Signal) -> Request:
    check_parts(body, _PROTOBUF_PART_MARKS)
    try:
        return (TracesRequest if signal == "traces" else LogsRequest).FromString(body)
    except DecodeError as error:
        raise BadRequest(f"not valid OTLP protobuf, or nested more than {MAX_DEPTH} messages deep") from error


def drop_invalid(request: Request) -> tuple[int, str | None]:
    """Removes the spans or log records that cannot be stored. Returns how many, and the reason for the first."""
    fault_of = _span_fault if isinstance(request, TracesRequest) else _log_fault
    dropped, reason = 0, None
    for _, _, records in scopes_of(request):
        if fault := next(filter(None, map(fault_of, records)), None):
            kept = [record for record in records if not fault_of(record)]
            dropped, reason = dropped + len(records) - len(kept), reason or fault
            del records[:]
            records.extend(kept)
    return dropped, reason


def _span_fault(span: Any) -> str | None:
    trace_id, span_id = span.trace_id, span.span_id
    if len(trace_id) != 16 or trace_id == _NO_TRACE:
        return "a span's trace id must be 16 bytes (32 hex digits) and not all zero"
    if len(span_id) != 8 or span_id == _NO_SPAN or len(span.parent_span_id) not in (0, 8):
        return "a span id must be 8 bytes (16 hex digits) and not all zero"
    if span.start_time_unix_nano > _LAST_TIME_NS or span.end_time_unix_nano > _LAST_TIME_NS:
        return "a span's time is after the year 2262"
    if len(span.attributes) > MAX_ATTRIBUTES:
        return f"a span has more than {MAX_ATTRIBUTES:,} attributes"
    return None


def _log_fault(record: Any) -> str | None:
    if len(record.trace_id) not in (0, 16) or len(record.span_id) not in (0, 8):
        return "a log record's trace id must be 16 bytes and its span id 8, or both absent"
    if record.time_unix_nano > _LAST_TIME_NS or record.observed_time_unix_nano > _LAST_TIME_NS:
        return "a log record's time is after the year 2262"
    if len(record.attributes) > MAX_ATTRIBUTES:
        return f"a log record has more than {MAX_ATTRIBUTES:,} attributes"
    return None

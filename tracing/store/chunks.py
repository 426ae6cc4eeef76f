"""Splits an OTLP request into compressed chunks, one for each conversation, and reads them back."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import zstandard
from msgspec import Struct
from msgspec.structs import replace

from .. import names
from ..dialects.identity import CONVERSATION_KEYS
from ..otlp.decode import Signal
from ..otlp.read import LogsRequest, Request, TracesRequest
from ..spans import UNKNOWN_SERVICE

RecordId = tuple[str, int]

CHUNK_BYTES = 4 << 20
"""A chunk ends near this size, so that reading one trace never unpacks a whole long conversation."""


class RecordRow(NamedTuple):
    trace_id: str
    id: int
    parent_id: int
    service: str
    name: str
    start_ns: int
    end_ns: int


class Chunk(Struct, array_like=True):
    signal: Signal
    body: bytes
    received_ns: int
    live: bool
    """False for an import."""

    def request(self) -> Request:
        return REQUESTS[self.signal].FromString(zstandard.decompress(self.body))


class Packed(Struct):
    """A chunk on its way in, with a row for each of its records, in order."""

    chunk: Chunk
    bundle: int
    size: int
    rows: list[RecordRow]


class _Item(NamedTuple):
    """A span or log record in protobuf form, with the messages that enclosed it."""

    resource: Any
    scope: Any
    record: Any
    row: RecordRow


REQUESTS: dict[Signal, type[Request]] = {"traces": TracesRequest, "logs": LogsRequest}
_FIELDS: dict[Signal, tuple[str, str, str]] = {
    "traces": ("resource_spans", "scope_spans", "spans"),
    "logs": ("resource_logs", "scope_logs", "log_records"),
}


def signal_of(request: Request) -> Signal:
    return "traces" if isinstance(request, TracesRequest) else "logs"


def _hash(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=8).digest())


def _span_row(span: Any, service: str) -> RecordRow:
    ids = span.trace_id.hex(), int.from_bytes(span.span_id), int.from_bytes(span.parent_span_id)
    return RecordRow(*ids, service, span.name, span.start_time_unix_nano, span.end_time_unix_nano)


def _log_rows() -> Callable[[Any, str], RecordRow]:
    """A log record has no id, so its content serves as one. Equal records within a request are told apart by count."""
    seen = Counter[int]()

    def row(record: Any, service: str) -> RecordRow:
        content = _hash(record.SerializeToString(deterministic=True))
        seen[content] += 1
        time_ns = record.time_unix_nano or record.observed_time_unix_nano
        ids = record.trace_id.hex(), (content + seen[content]) % 2**64, int.from_bytes(record.span_id)
        return RecordRow(*ids, service, record.event_name, time_ns, time_ns)

    return row


def _items(request: Request) -> Iterator[_Item]:
    signal = signal_of(request)
    resources, scopes, records = _FIELDS[signal]
    row = _span_row if signal == "traces" else _log_rows()
    for resource in getattr(request, resources):
        stated = (pair.value.string_value for pair in resource.resource.attributes if pair.key == names.SERVICE)
        service = next(stated, None) or UNKNOWN_SERVICE
        for scope in getattr(resource, scopes):
            for record in getattr(scope, records):
                yield _Item(resource, scope, record, row(record, service))


def _stated_conversation(record: Any) -> str | None:
    return next((pair.value.string_value for pair in record.attributes if pair.key in CONVERSATION_KEYS), None)


def _bundles(items: Iterable[_Item]) -> dict[str, list[_Item]]:
    """A best guess, for compression only: which conversation a trace belongs to is decided when it is rebuilt."""
    traces: dict[str, list[_Item]] = defaultdict(list)
    for item in items:
        traces[item.row.trace_id].append(item)
    bundles: dict[str, list[_Item]] = defaultdict(list)
    for trace_id, members in traces.items():
        # Roots end last, and are the likeliest to carry the id and the quickest to look through.
        stated = next(filter(None, (_stated_conversation(item.record) for item in reversed(members))), None)
        bundles[f"{members[-1].row.service}\0{stated}" if stated else trace_id] += members
    return bundles


def _enclose(signal: Signal, items: Iterable[_Item]) -> bytes:
    resources, scopes, records = _FIELDS[signal]
    request, source, target = REQUESTS[signal](), None, list[Any]()
    for item in items:
        if item.scope is not source:
            source = item.scope
            resource = getattr(request, resources).add(
                resource=item.resource.resource, schema_url=item.resource.schema_url
            )
            target = getattr(getattr(resource, scopes).add(scope=source.scope, schema_url=source.schema_url), records)
        target.append(item.record)
    return request.SerializeToString()


def _pack(like: Chunk, bundle: int, items: Sequence[_Item]) -> list[Packed]:
    raw = _enclose(like.signal, items)
    if len(raw) > CHUNK_BYTES and len(items) > 1:
        step = max(1, len(items) * CHUNK_BYTES // len(raw))
        return [part for at in range(0, len(items), step) for part in _pack(like, bundle, items[at : at + step])]
    return [Packed(replace(like, body=zstandard.compress(raw)), bundle, len(raw), [item.row for item in items])]


def pack(request: Request, *, live: bool) -> list[Packed]:
    like = Chunk(signal_of(request), b"", time.time_ns(), live)
    bundles = _bundles(_items(request))
    return [part for name, items in bundles.items() for part in _pack(like, _hash(name.encode()), items)]


def only_traces(chunk: Chunk, trace_ids: Container[str]) -> Request:
    request = chunk.request()
    items = list(_items(request))
    chosen = [item for item in items if item.row.trace_id in trace_ids]
    return request if len(chosen) == len(items) else type(request).FromString(_enclose(chunk.signal, chosen))


def repack(chunk: Chunk, bundle: int, keep: Callable[[int, RecordRow], bool]) -> list[Packed]:
    """The chunk with only some of its records, chosen by position and row."""
    items = [item for position, item in enumerate(_items(chunk.request())) if keep(position, item.row)]
    return _pack(chunk, bundle, items) if items else []

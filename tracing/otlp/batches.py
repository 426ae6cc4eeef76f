"""Regroups requests into ones of a good size to store: each commit has a fixed cost, and each body a limit."""

from collections.abc import Iterable, Iterator
from typing import Any

from .read import Request, TracesRequest

BATCH_BYTES = 4 * 2**20


def scopes_of(request: Request) -> Iterator[tuple[Any, Any, Any]]:
    """Each scope's resource group, its own group, and its list of spans or log records."""
    if isinstance(request, TracesRequest):
        return ((r, s, s.spans) for r in request.resource_spans for s in r.scope_spans)
    return ((r, s, s.log_records) for r in request.resource_logs for s in r.scope_logs)


def record_count(request: Request) -> int:
    return sum(len(records) for _, _, records in scopes_of(request))


def batches(requests: Iterable[Request], size: int = BATCH_BYTES) -> Iterator[Request]:
    """Each holds one signal, and is about `size` bytes long unless a single record is longer."""
    gathered: dict[type[Request], bytearray] = {}
    for request in requests:
        kind = type(request)
        for piece in _pieces(request, size):
            # Protobuf messages that are written end to end read as one.
            body = gathered.setdefault(kind, bytearray())
            if body and len(body) + len(piece) > size:
                yield kind.FromString(bytes(body))
                body.clear()
            body += piece
    yield from (kind.FromString(bytes(body)) for kind, body in gathered.items() if body)


def _pieces(request: Request, size: int) -> Iterator[bytes]:
    if len(whole := request.SerializeToString()) <= size:
        yield whole
        return
    for resource, scope, records in scopes_of(request):
        start = filled = 0
        for stop, record in enumerate(records, 1):
            filled += record.ByteSize()
            if filled >= size or stop == len(records):
                yield _alone(request, resource, scope, records[start:stop])
                start, filled = stop, 0


def _alone(request: Request, resource: Any, scope: Any, records: list[Any]) -> bytes:
    signal, field = ("spans", "spans") if isinstance(request, TracesRequest) else ("logs", "log_records")
    scopes = [{"scope": scope.scope, "schema_url": scope.schema_url, field: records}]
    resources: Any = [{"resource": resource.resource, "schema_url": resource.schema_url, f"scope_{signal}": scopes}]
    return type(request)(**{f"resource_{signal}": resources}).SerializeToString()

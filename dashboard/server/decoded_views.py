"""The two views whose rows are packed in the store, and so are unpacked as a query reads them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import pyarrow as pa
from msgspec import json

from ...diagnosis.findings import Diagnosed
from ...tracing.otlp.read import Request, TracesRequest, spans_of

_ROWS_AT_ONCE = 2000


def _reader(types: dict[str, pa.DataType], rows: Iterator[Sequence[object]]) -> pa.RecordBatchReader:
    schema = pa.schema(types)

    def batches() -> Iterator[pa.RecordBatch]:
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            columns = (list(column) for column in zip(*batch, strict=True))
            yield pa.RecordBatch.from_pydict(dict(zip(types, columns, strict=True)), schema)

    return pa.RecordBatchReader.from_batches(schema, batches())


def _json(value: object) -> str:
    return json.encode(value).decode()


def messages_view(conversations: Iterable[Diagnosed]) -> pa.RecordBatchReader:
    text, number = pa.string(), pa.int64()
    types: dict[str, pa.DataType] = {
        **dict.fromkeys(("service", "conversation"), text),
        **dict.fromkeys(("position", "turn", "tokens"), number),
        **dict.fromkeys(("role", "kind", "text"), text),
    }
    rows = (
        (
            c.key.service,
            c.key.id,
            position,
            entry.turn,
            entry.tokens,
            entry.message.role,
            entry.kind,
            entry.message.text,
        )
        for c in (diagnosed.conversation for diagnosed in conversations)
        for position, entry in enumerate(c.entries)
    )
    return _reader(types, rows)


def span_attributes_view(requests: Iterable[Request]) -> pa.RecordBatchReader:
    names = ("trace_id", "span_id", "scope", "error", "attributes", "events", "resource")
    rows = (
        (s.trace_id, s.span_id, s.origin.scope, s.error, *map(_json, (s.attributes, s.events, s.origin.resource)))
        for request in requests
        if isinstance(request, TracesRequest)
        for s in spans_of(request)
    )
    return _reader(dict.fromkeys(names, pa.string()), rows)

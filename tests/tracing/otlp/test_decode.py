import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagefault.tracing.otlp import decode
from pagefault.tracing.otlp.batches import batches, record_count
from pagefault.tracing.otlp.decode import BadRequest, Refusal, TooLarge, UnsupportedType, decode_request, drop_invalid
from pagefault.tracing.otlp.encode import to_json
from pagefault.tracing.otlp.read import LogsRequest, TracesRequest, logs_of, spans_of
from tests.tracing.otlp.samples import JSON, PROTOBUF, SPAN, logs_document, mutations, traces_document


def decoded(*spans):
    return decode_request(json.dumps(traces_document(*spans)).encode(), "traces", JSON)


def with_value(value):
    return SPAN | {"attributes": [{"key": "k", "value": value}]}


def test_reads_the_specifications_json():
    [span] = spans_of(decoded(SPAN))
    assert (span.trace_id, span.span_id, span.start_ns) == ("ab" * 16, "cd" * 8, 1_700_000_000_000_000_001)
    assert span.attributes == {"text": "héllo", "count": 7, "nested": {"list": [True, 0.5, "00ff"]}}
    assert (span.error, span.origin.service, span.events[0].name) == ("boom", "shop", "exception")


@pytest.mark.parametrize(
    "spelling",
    [
        {"traceId": "AB" * 16},
        {"kind": 3.0, "status": {"code": "2", "message": "boom"}},
        {"traceId": "q6urq6urq6urq6urq6urqw==", "spanId": "zc3Nzc3Nzc0="},
        {"startTimeUnixNano": 1_700_000_000_000_000_001},
        {"kind": "SPAN_KIND_CLIENT", "status": {"code": "STATUS_CODE_ERROR", "message": "boom"}},
        {"traceId": None, "trace_id": "ab" * 16},
        {"parentSpanId": "", "links": None, "fromTheFuture": {"a": [1]}},
    ],
)
def test_other_spellings_give_the_same_span(spelling):
    assert decoded(SPAN | spelling) == decoded(SPAN)


def test_tempos_names():
    tempo = {"batches": [{"instrumentationLibrarySpans": [{"instrumentationLibrary": {"name": "x"}, "spans": [SPAN]}]}]}
    [span] = spans_of(decode_request(json.dumps(tempo).encode(), "traces", JSON))
    assert span.origin.scope == "x"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"stringValue": "cut \ud83d"}, "cut ?"),
        ({"doubleValue": float("inf")}, float("inf")),
        ({"string_value": "a"}, "a"),
    ],
)
def test_one_odd_value_does_not_lose_the_batch(value, expected):
    [span] = spans_of(decoded(with_value(value)))
    assert span.attributes == {"k": expected}


def test_json_is_written_as_the_specification_has_it():
    assert json.loads(to_json(decoded(SPAN))) == traces_document(SPAN)
    logs = decode_request(json.dumps(logs_document()).encode(), "logs", JSON)
    assert json.loads(to_json(logs)) == logs_document()
    assert next(logs_of(logs)).body == {"content": "hi"}


@pytest.mark.parametrize(
    "value", [{"doubleValue": "NaN"}, {"stringValue": ""}, {"intValue": "0"}, {"boolValue": False}, {}]
)
def test_empty_and_unusual_values_survive_json(value):
    span = with_value(value)
    assert json.loads(to_json(decoded(span))) == traces_document(span)


@pytest.mark.parametrize(("encoding", "compress"), [("GZIP", gzip.compress), ("", bytes)])
def test_compressed_protobuf(encoding, compress):
    request = decoded(SPAN)
    assert decode_request(compress(request.SerializeToString()), "traces", PROTOBUF, encoding) == request


@pytest.mark.parametrize("content_type", [PROTOBUF, "Application/JSON; charset=utf-8"])
def test_an_empty_body_is_an_empty_request(content_type):
    assert decode_request(b"", "logs", content_type) == LogsRequest()


@pytest.mark.parametrize(
    ("body", "content_type", "encoding", "refusal", "cause"),
    [
        (b"{}", "text/plain", "", UnsupportedType, "Content-Type"),
        (b"{}", JSON, "br", UnsupportedType, "Content-Encoding"),
        (gzip.compress(b"{}")[:-6], JSON, "gzip", BadRequest, "gzip"),
        (b'{"resourceSpans": [', JSON, "", BadRequest, "not valid JSON"),
        (b'{"resourceSpans": "\xff"}', JSON, "", BadRequest, "UTF-8"),
        (b"[]", JSON, "", BadRequest, "expected an object"),
        (b'{"resourceSpans": {}}', JSON, "", BadRequest, "expected an array"),
        (b"[" * 100_000, JSON, "", BadRequest, "nested"),
        (b"\xff\xff", PROTOBUF, "", BadRequest, "protobuf"),
        (b"\n\0" * (decode.MAX_PARTS + 1), PROTOBUF, "", TooLarge, "values"),
        (b"[" + b"{}," * decode.MAX_PARTS, JSON, "", TooLarge, "values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(body, content_type, encoding, refusal, cause):
    with pytest.raises(refusal, match=cause):
        decode_request(body, "traces", content_type, encoding)


def test_decompression_stops_at_the_limit():
    sixteen_gigabytes = gzip.compress(bytes(2**24)) * 2**10
    with pytest.raises(TooLarge, match="64 MiB"):
        decode_request(sixteen_gigabytes, "traces", PROTOBUF, "gzip")


def test_whatever_nesting_json_lets_in_protobuf_can_read_back():
    value, accepted = {"stringValue": "x"}, 0
    with pytest.raises(BadRequest, match="nested"):
        while True:
            value = {"kvlistValue": {"values": [{"key": "k", "value": value}]}}
            TracesRequest.FromString(decoded(with_value(value)).SerializeToString())
            accepted += 1
    assert accepted == 31


@pytest.mark.parametrize(
    "fault",
    [{"traceId": "00" * 16}, {"traceId": "xyz"}, {"spanId": 5}, {"parentSpanId": "ab"}, {"endTimeUnixNano": 2**63}],
)
def test_only_the_invalid_span_is_dropped(fault):
    request = decoded(SPAN, SPAN | fault, SPAN | {"name": "last"})
    dropped, reason = drop_invalid(request)
    assert (dropped, bool(reason)) == (1, True)
    assert request == decoded(SPAN, SPAN | {"name": "last"})


def test_the_attribute_limit_is_above_a_flattened_long_prompt():
    request = decoded(SPAN)
    attributes = request.resource_spans[0].scope_spans[0].spans[0].attributes
    for _ in range(decode.MAX_ATTRIBUTES - len(attributes)):
        attributes.add()
    assert drop_invalid(request) == (0, None)
    attributes.add()
    assert drop_invalid(request) == (1, "a span has more than 100,000 attributes")


def test_a_log_record_needs_no_ids():
    request = decode_request(json.dumps(logs_document(traceId=None, spanId=None)).encode(), "logs", JSON)
    assert drop_invalid(request) == (0, None)


@pytest.mark.parametrize("size", [1, 700, 10**6])
def test_batches_keep_every_record_in_order(size):
    traces = [decoded(*(SPAN | {"name": f"{r}-{n}"} for n in range(9))) for r in range(3)]
    logs = decode_request(json.dumps(logs_document()).encode(), "logs", JSON)
    regrouped = list(batches([*traces, logs], size))
    spans = [span for request in regrouped if isinstance(request, TracesRequest) for span in spans_of(request)]
    assert spans == [span for request in traces for span in spans_of(request)]
    assert sum(map(record_count, regrouped)) == 28
    assert max(request.ByteSize() for request in regrouped) < size + 400


@given(mutations(traces_document(SPAN)))
def test_damaged_json_is_refused_or_read_whole(document):
    try:
        request = decode_request(json.dumps(document).encode(), "traces", JSON)
    except Refusal:
        return
    assert to_json(decode_request(to_json(request), "traces", JSON)) == to_json(request)


@given(st.integers(0, 250), st.binary(min_size=1, max_size=4))
def test_damaged_protobuf_is_refused_or_read_whole(position, noise):
    body = decoded(SPAN).SerializeToString()
    try:
        request = decode_request(body[:position] + noise + body[position + len(noise) :], "traces", PROTOBUF)
    except Refusal:
        return
    drop_invalid(request)
    assert all(len(span.trace_id) == 32 for span in spans_of(request))


def test_too_many_spans_are_refused():
    request = TracesRequest(resource_spans=[{"scope_spans": [{"spans": [{}] * (decode.MAX_RECORDS + 1)}]}])
    with pytest.raises(TooLarge, match="100,000 spans"):
        decode_request(request.SerializeToString(), "traces", PROTOBUF)

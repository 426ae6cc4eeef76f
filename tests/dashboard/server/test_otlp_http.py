import gzip
import random
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from pagefault.dashboard.server.otlp_http import MAX_REQUESTS_IN_FLIGHT
from pagefault.tracing.otlp.decode import MAX_BODY_BYTES
from pagefault.tracing.otlp.encode import to_json
from tests.servers import pagefault, wait_for

PROTOBUF, JSON = {"Content-Type": "application/x-protobuf"}, {"Content-Type": "application/json"}
GZIP = {"Content-Encoding": "gzip"}


def added_by(server, send):
    before = server.stats()["spans"]
    response = send()
    return response, server.stats()["spans"] - before


@pytest.mark.parametrize(
    ("headers", "encode", "reply"),
    [
        (PROTOBUF, lambda request: request.SerializeToString(), b""),
        (PROTOBUF | GZIP, lambda request: gzip.compress(request.SerializeToString()), b""),
        (JSON, to_json, b"{}"),
        (JSON, lambda request: iter([to_json(request)[:50], to_json(request)[50:]]), b"{}"),
    ],
    ids=["protobuf", "gzip", "json", "chunked"],
)
def test_spans_are_stored_before_the_reply_and_only_once(shared_server, fresh_spans, headers, encode, reply):
    request = fresh_spans(9)
    response, added = added_by(
        shared_server, lambda: shared_server.http.post("/v1/traces", content=encode(request), headers=headers)
    )
    assert (response.status_code, response.content, added) == (200, reply, 9)
    assert response.headers["Content-Type"] == headers["Content-Type"]
    assert added_by(shared_server, lambda: shared_server.send(request))[1] == 0


def test_one_bad_span_is_a_partial_success(shared_server, fresh_spans):
    request = fresh_spans(9)
    request.resource_spans[0].scope_spans[0].spans[0].span_id = b"short"
    response, added = added_by(shared_server, lambda: shared_server.send(request))
    partial = ExportTraceServiceResponse.FromString(response.content).partial_success
    assert (response.status_code, partial.rejected_spans, added) == (200, 1, 8)
    assert "8 bytes" in partial.error_message


@pytest.mark.parametrize(
    ("headers", "body", "status"),
    [
        (PROTOBUF, lambda: b"\xff\xff\xff", 400),
        (PROTOBUF | GZIP, lambda: b"not gzip", 400),
        (PROTOBUF, lambda: bytes(MAX_BODY_BYTES + 1), 413),
        (PROTOBUF | GZIP, lambda: gzip.compress(bytes(MAX_BODY_BYTES + 1), 1), 413),
        (PROTOBUF | {"Content-Encoding": "br"}, lambda: b"", 415),
    ],
)
def test_a_refusal_says_why_in_a_status_message(shared_server, headers, body, status):
    response = shared_server.http.post("/v1/traces", content=body(), headers=headers)
    assert response.status_code == status
    assert Status.FromString(response.content).message
    assert f'pagefault_refused_requests_total{{status="{status}"}} 0' not in shared_server.http.get("/metrics").text


def test_other_media_types_are_refused_and_empty_requests_are_not(shared_server):
    assert shared_server.http.post("/v1/logs", content="{}", headers={"Content-Type": "text/plain"}).status_code == 415
    assert shared_server.http.post("/v1/logs", content="{}", headers=JSON).json() == {}
    assert shared_server.http.post("/v1/traces", content=b"", headers=PROTOBUF).status_code == 200


def test_overload_asks_for_a_retry_and_passes(shared_server, fresh_spans):
    request = fresh_spans()
    with ExitStack() as stalled:
        for _ in range(MAX_REQUESTS_IN_FLIGHT):
            sender = stalled.enter_context(socket.create_connection(("127.0.0.1", shared_server.port)))
            sender.sendall(b"POST /v1/traces HTTP/1.1\r\nHost: localhost\r\nContent-Length: 10\r\n\r\n")
        refused = wait_for(lambda: [r for r in [shared_server.send(request)] if r.status_code != 200])[0]
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    wait_for(lambda: shared_server.send(request).is_success)


def test_sixteen_senders_the_dashboard_and_a_command_work_at_once(shared_server, fresh_spans, page):
    requests = [fresh_spans(30) for _ in range(32)]
    before = shared_server.settle()
    with ThreadPoolExecutor(17) as pool:
        counting = pool.submit(pagefault, "sql", "SELECT count(*) FROM spans", "--db", shared_server.db)
        sending = pool.map(shared_server.send, requests * 4)
        page.goto(f"{shared_server.url}/conversations")
        page.get_by_text("deliveries").first.wait_for()
        assert {response.status_code for response in sending} == {200}
    assert counting.result().returncode == 0
    after = shared_server.settle()
    assert (after["spans"] - before["spans"], after["conversations"] - before["conversations"]) == (32 * 30, 32)


def test_the_largest_body_is_stored_even_if_it_does_not_compress(server, fresh_spans):
    request, noise = fresh_spans(3), random.Random(1).randbytes(MAX_BODY_BYTES * 9 // 20)
    for span in request.resource_spans[0].scope_spans[0].spans[:2]:
        span.attributes.add(key="upload", value={"bytes_value": noise})
    server.send(request).raise_for_status()
    assert server.settle()["conversations"] == 1
    assert pagefault("backup", server.db.with_name("copy.duckdb")).returncode == 0

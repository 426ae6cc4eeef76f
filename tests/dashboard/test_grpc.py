import json
from contextlib import closing

import grpc
import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2_grpc import LogsServiceStub
from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import TraceServiceStub

from pagefault.dashboard.server.grpc import start_grpc
from pagefault.dashboard.workspace import Workspace
from pagefault.memory.errors import PagefaultError
from pagefault.tracing.config import Config
from pagefault.tracing.otlp.decode import MAX_BODY_BYTES, decode_request
from pagefault.tracing.otlp.read import TracesRequest
from pagefault.tracing.store.errors import Busy
from tests.servers import free_port
from tests.tracing.otlp.samples import JSON, SPAN, logs_document, traces_document

TOKEN = [("authorization", "Bearer secret")]
EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"


@pytest.fixture(scope="module")
def receiver(tmp_path_factory):
    port = free_port()
    with closing(Workspace(tmp_path_factory.mktemp("store") / "traces.duckdb", Config())) as workspace:
        stop = start_grpc(workspace, "127.0.0.1", port, "secret")
        with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
            yield workspace, channel, port
        stop()


def traces(*spans):
    return decode_request(json.dumps(traces_document(*spans)).encode(), "traces", JSON)


def status_of(channel, body, **options):
    with pytest.raises(grpc.RpcError) as raised:
        channel.unary_unary(EXPORT)(body, **options)
    return raised.value.code()


def test_stores_the_valid_spans_and_reports_the_rest(receiver):
    workspace, channel, _ = receiver
    request = traces(SPAN, SPAN | {"spanId": "00"})
    response = TraceServiceStub(channel).Export(request, metadata=TOKEN, compression=grpc.Compression.Gzip)
    assert response.partial_success.rejected_spans == 1
    assert "span id" in response.partial_success.error_message
    assert [span.name for span in workspace.store.trace(SPAN["traceId"])] == ["work"]


def test_logs_and_empty_requests(receiver):
    _, channel, _ = receiver
    for fields, rejected in [({}, 0), ({"spanId": "00"}, 1)]:
        request = decode_request(json.dumps(logs_document(**fields)).encode(), "logs", JSON)
        assert LogsServiceStub(channel).Export(request, metadata=TOKEN).partial_success.rejected_log_records == rejected
    assert not TraceServiceStub(channel).Export(TracesRequest(), metadata=TOKEN).HasField("partial_success")


@pytest.mark.parametrize("metadata", [[], [("authorization", "Bearer wrong")]])
def test_needs_the_token(receiver, metadata):
    workspace, channel, _ = receiver
    body = traces(SPAN | {"traceId": "11" * 16}).SerializeToString()
    assert status_of(channel, body, metadata=metadata) == grpc.StatusCode.UNAUTHENTICATED
    assert workspace.store.trace("11" * 16) == []


def test_refuses_garbage_and_what_is_too_large_once_decompressed(receiver):
    _, channel, _ = receiver
    assert status_of(channel, b"\xff\xff", metadata=TOKEN) == grpc.StatusCode.INVALID_ARGUMENT
    status = status_of(channel, bytes(MAX_BODY_BYTES + 1), metadata=TOKEN, compression=grpc.Compression.Gzip)
    assert status == grpc.StatusCode.RESOURCE_EXHAUSTED


def test_a_busy_store_gives_a_status_that_exporters_retry(receiver, monkeypatch):
    workspace, channel, _ = receiver

    def full(*_, **__):
        raise Busy("the disk is full")

    monkeypatch.setattr(workspace.store.record, "add", full)
    assert status_of(channel, traces(SPAN).SerializeToString(), metadata=TOKEN) == grpc.StatusCode.UNAVAILABLE


def test_a_second_server_cannot_share_the_port(receiver):
    workspace, _, port = receiver
    with pytest.raises(PagefaultError, match=str(port)):
        start_grpc(workspace, "127.0.0.1", port, None)

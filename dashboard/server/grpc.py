"""OTLP over gRPC, which many SDKs use unless told otherwise. Needs the `grpc` extra."""

from __future__ import annotations

import hmac
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceResponse,
)

from ...memory.errors import PagefaultError
from ...tracing.otlp.decode import MAX_BODY_BYTES, Refusal, Signal, check_records, parse_protobuf
from ...tracing.store.errors import Busy

if TYPE_CHECKING:
    from ..workspace import Workspace

grpc: Any = import_module("grpc")  # it has no type information

_SERVICES: dict[Signal, str] = {
    "traces": "opentelemetry.proto.collector.trace.v1.TraceService",
    "logs": "opentelemetry.proto.collector.logs.v1.LogsService",
}
_WORKERS = 4
_SHUTDOWN_SECONDS = 10


def start_grpc(workspace: Workspace, host: str, port: int, token: str | None) -> Callable[[], None]:
    """Returns the function that stops it, after the exports under way have been stored."""
    # gRPC shares a port by default, and a second server would then silently take half of the spans.
    options = [("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", MAX_BODY_BYTES)]
    workers = ThreadPoolExecutor(_WORKERS, thread_name_prefix="otlp-grpc")
    server = grpc.server(workers, options=options)
    for signal, service in _SERVICES.items():
        export = grpc.stream_unary_rpc_method_handler(partial(_export, workspace, token, signal))
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, {"Export": export})])
    try:
        server.add_insecure_port(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    except RuntimeError as error:
        raise PagefaultError(f"cannot listen for OTLP/gRPC on {host}:{port}; choose another --grpc-port") from error
    server.start()
    return lambda: server.stop(_SHUTDOWN_SECONDS).wait()


def _export(workspace: Workspace, token: str | None, signal: Signal, bodies: Any, context: Any) -> bytes:
    """Takes its one message as a stream, which is the same on the wire, so as to check the token before reading it."""
    offered = dict(context.invocation_metadata()).get("authorization", "")
    if token and not hmac.compare_digest(offered.encode(), f"Bearer {token}".encode()):
        context.abort(grpc.StatusCode.UNAUTHENTICATED, "send the token as the header `authorization: Bearer TOKEN`")
    try:
        receipt = workspace.ingest(check_records(parse_protobuf(next(bodies, b""), signal)))
    except Refusal as error:
        context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))
        raise
    except Busy as error:
        context.abort(grpc.StatusCode.UNAVAILABLE, str(error))
        raise
    if not receipt.rejected:
        return b""
    # The response to logs differs only in its field's name, which is not sent.
    partial_success = ExportTracePartialSuccess(rejected_spans=receipt.rejected, error_message=receipt.reason or "")
    return ExportTraceServiceResponse(partial_success=partial_success).SerializeToString()

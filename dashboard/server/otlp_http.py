"""OTLP over HTTP. A 200 means that the batch is on disk."""

import logging
from typing import Any

from anyio import CapacityLimiter, fail_after, to_thread
from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from ...tracing.otlp.decode import MAX_BODY_BYTES, Refusal, Signal, TooLarge, decode_request
from ...tracing.store.errors import Busy
from ..workspace import Prepared, Receipt, Workspace

MAX_REQUESTS_IN_FLIGHT = 256
MAX_BYTES_IN_FLIGHT = 2 * MAX_BODY_BYTES
UPLOAD_SECONDS = 120
RETRY_AFTER_SECONDS = 1

log = logging.getLogger(__name__)


class Receiver:
    """Its counts need no lock: they change only on the event loop."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._requests = self._bytes = 0
        # Decoding can take many times a body's size and holds the interpreter lock, so one at a time loses nothing.
        self._decoders, self._committers = CapacityLimiter(1), CapacityLimiter(32)

    def routes(self) -> list[Route]:
        async def traces(request: Request) -> Response:
            return await self._export(request, "traces")

        async def logs(request: Request) -> Response:
            return await self._export(request, "logs")

        return [Route("/v1/traces", traces, methods=["POST"]), Route("/v1/logs", logs, methods=["POST"])]

    async def _export(self, request: Request, signal: Signal) -> Response:
        parts: list[bytes] = []
        self._requests += 1
        try:
            await self._read(request, parts)
            prepared = await to_thread.run_sync(self._prepare, request, signal, parts, limiter=self._decoders)
            receipt = await to_thread.run_sync(self._workspace.commit, prepared, limiter=self._committers)
            return _reply(request, _acknowledgement(signal, receipt))
        except Refusal as refusal:
            return self._refuse(request, refusal.status, str(refusal))
        except (Busy, TimeoutError, ClientDisconnect) as error:
            return self._refuse(request, 503, str(error) or "the body did not arrive in time")
        except Exception:
            # Exporters drop a batch on a 500, and keep it on a 503.
            log.exception("could not store a batch")
            return self._refuse(request, 503, "the batch could not be stored; see the server's log")
        finally:
            self._requests -= 1
            self._bytes -= sum(map(len, parts))

    async def _read(self, request: Request, parts: list[bytes]) -> None:
        """What is refused is still read and thrown away, or the sender would see a reset and not the reason."""
        too_large = TooLarge(f"the request is larger than {MAX_BODY_BYTES >> 20} MiB; send smaller batches")
        if int(request.headers.get("content-length", 0)) > 4 * MAX_BODY_BYTES:
            raise too_large
        size, overloaded = 0, self._requests > MAX_REQUESTS_IN_FLIGHT
        with fail_after(UPLOAD_SECONDS):
            async for part in request.stream():
                size += len(part)
                overloaded = overloaded or self._bytes + len(part) > MAX_BYTES_IN_FLIGHT
                if size > 4 * MAX_BODY_BYTES:
                    break
                if overloaded or size > MAX_BODY_BYTES:
                    self._bytes -= sum(map(len, parts))
                    parts.clear()
                else:
                    self._bytes += len(part)
                    parts.append(part)
        if size > MAX_BODY_BYTES:
            raise too_large
        if overloaded:
            raise Busy("the server is overloaded")

    def _prepare(self, request: Request, signal: Signal, parts: list[bytes]) -> Prepared:
        content_type, encoding = request.headers.get("content-type", ""), request.headers.get("content-encoding", "")
        return self._workspace.prepare(decode_request(b"".join(parts), signal, content_type, encoding))

    def _refuse(self, request: Request, status: int, reason: str) -> Response:
        self._workspace.counters.add_refusal(status)
        response = _reply(request, Status(message=reason), status)
        if status == 503:
            response.headers["Retry-After"] = str(RETRY_AFTER_SECONDS)
        return response


def _acknowledgement(signal: Signal, receipt: Receipt) -> Message:
    shape: Any = ExportTraceServiceResponse if signal == "traces" else ExportLogsServiceResponse
    count = "rejected_spans" if signal == "traces" else "rejected_log_records"
    return shape(
        partial_success={count: receipt.rejected, "error_message": receipt.reason} if receipt.rejected else None
    )


def _reply(request: Request, message: Message, status: int = 200) -> Response:
    if "protobuf" in request.headers.get("content-type", "").lower():
        return Response(message.SerializeToString(), status, media_type="application/x-protobuf")
    return Response(MessageToJson(message, indent=None), status, media_type="application/json")

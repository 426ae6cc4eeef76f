"""The JSON API, the health and metrics routes, and the door for commands."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Literal, TypeVar

from anyio import to_thread
from msgspec import DecodeError, Meta, Struct, convert, json
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from ...diagnosis.findings import Diagnosed
from ...memory.errors import PagefaultError
from ...tracing.conversation import ConversationKey
from ...tracing.store.errors import Busy
from ...tracing.store.rows import Filter, Mark, Order
from ..metrics import exposition
from ..workspace import Workspace
from . import remote
from .operations import Operations

MAX_PAGE = 1000
_MAX_BODY_BYTES = 4096

Shape = TypeVar("Shape")


class _NotFound(Exception):
    pass


class _Paging(Struct):
    limit: Annotated[int, Meta(ge=0, le=MAX_PAGE)] = 50
    offset: Annotated[int, Meta(ge=0, le=2**40)] = 0
    order: Order = "newest"
    mark: Literal["any", "open", "confirmed", "dismissed"] = "any"


class _Named(Struct):
    service: str
    id: str


class _Marking(Struct):
    finding: str
    mark: Mark | None


def _json(value: object, status: int = 200) -> Response:
    return Response(json.encode(value), status, {"Cache-Control": "no-store"}, "application/json")


def _endpoint(handle: Callable[[Request, bytes], object]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        body = b""
        async for part in request.stream():
            if len(body := body + part) > _MAX_BODY_BYTES:
                return _json({"error": "the body is too large"}, 413)
        try:
            return await to_thread.run_sync(lambda: _json(handle(request, body)))
        except DecodeError as error:
            return _json({"error": str(error)}, 400)
        except _NotFound as error:
            return _json({"error": f"no such {error}"}, 404)
        except Busy as error:
            return _json({"error": str(error)}, 503)

    return endpoint


def _query(request: Request, shape: type[Shape]) -> Shape:
    return convert(dict(request.query_params), shape, strict=False)


def api_routes(workspace: Workspace) -> list[Route]:
    store, operations = workspace.store, Operations(workspace)

    def conversations(request: Request, _: bytes) -> object:
        paging = _query(request, _Paging)
        rows, total = store.conversations(_query(request, Filter), paging.order, paging.limit, paging.offset)
        return {"conversations": rows, "total": total}

    def conversation(request: Request, _: bytes) -> object:
        named = _query(request, _Named)
        if diagnosed := workspace.open(ConversationKey(named.service, named.id)):
            return _conversation_json(diagnosed)
        raise _NotFound("conversation")

    def findings(request: Request, _: bytes) -> object:
        paging = _query(request, _Paging)
        rows, total = store.findings(
            _query(request, Filter), mark=paging.mark, limit=paging.limit, offset=paging.offset
        )
        return {"findings": rows, "total": total}

    def trace(request: Request, _: bytes) -> object:
        if spans := store.trace(request.path_params["trace_id"].lower()):
            return spans
        raise _NotFound("trace")

    def mark(_: Request, body: bytes) -> object:
        marking = json.decode(body, type=_Marking)
        if store.mark(marking.finding, marking.mark):
            return marking
        raise _NotFound("finding")

    async def healthz(_: Request) -> Response:
        return _json({"status": "ok"})

    def metrics(_: Request) -> Response:
        return PlainTextResponse(exposition(workspace.counters, store), media_type="text/plain; version=0.0.4")

    async def operation(request: Request) -> Response:
        try:
            name, body = request.path_params["name"], await request.body()
            return Response(await to_thread.run_sync(remote.answer, operations, name, body))
        except (PagefaultError, OSError) as error:
            return PlainTextResponse(str(error), 400)

    return [
        Route("/healthz", healthz),
        Route("/metrics", metrics),
        Route("/api/stats", _endpoint(lambda _request, _body: store.stats())),
        Route("/api/conversations", _endpoint(conversations)),
        Route("/api/conversation", _endpoint(conversation)),
        Route("/api/findings", _endpoint(findings)),
        Route("/api/traces/{trace_id}", _endpoint(trace)),
        Route("/api/marks", _endpoint(mark), methods=["POST"]),
        Route(f"{remote.PATH}/{{name}}", operation, methods=["POST"]),
    ]


def _conversation_json(diagnosed: Diagnosed) -> object:
    """Each call's `prompt` is a list of half-open ranges into `messages`."""
    conversation, diagnosis = diagnosed.conversation, diagnosed.diagnosis
    return {
        "service": conversation.key.service,
        "id": conversation.key.id,
        "user": conversation.user,
        "messages": [
            {"role": e.message.role, "kind": e.kind, "turn": e.turn, "text": e.message.text}
            for e in conversation.entries
        ],
        "calls": [
            {
                "key": call.key,
                "turn": call.turn,
                "trace_id": call.trace_id,
                "model": call.model,
                "prompt": call.prompt,
                "output": call.output,
                "input_tokens": call.usage.input,
            }
            for call in conversation.calls
        ],
        "verdicts": diagnosis
        and [{"turn": r.turn, "verdict": r.verdict, "reason": r.reason} for r in diagnosis.recalls],
    }

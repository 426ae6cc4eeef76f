"""Langfuse exports: a trace with its observations, as the page or the API gives it, or observations on their own."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from .. import names
from ..dialects.values import as_dict, as_list, count, decoded, recorded, text_of
from ..otlp.read import Request
from .building import Json, Value, attributes, digest, time_ns, traces
from .source import Source, Unreadable


class _Observation(Struct, rename="camel"):
    id: str
    type: str
    start_time: str
    end_time: str | None = None
    trace_id: str | None = None
    parent_observation_id: str | None = None
    session_id: str | None = None
    user_id: str | None = None
    name: str | None = None
    model: str | None = None
    provided_model_name: str | None = None
    input: Any = None
    output: Any = None
    metadata: Any = None
    usage: Json | None = None
    usage_details: Json | None = None
    level: str | None = None
    status_message: str | None = None

    @property
    def model_name(self) -> str | None:
        return self.model or self.provided_model_name


class _Trace(Struct, rename="camel"):
    id: str | None = None
    session_id: str | None = None
    user_id: str | None = None
    metadata: Any = None
    observations: list[_Observation | str] = []


def recognises(document: Json) -> bool:
    return "observations" in document or "trace" in document or {"traceId", "startTime", "type"} <= document.keys()


def read(document: Json, source: Source) -> Iterator[Request]:
    if alone := "startTime" in document:
        document = {"observations": [document]}
    trace = msgspec.convert(_object(document.get("trace")) | document, _Trace)
    observations = [item for item in trace.observations if isinstance(item, _Observation)]
    if not observations:
        raise Unreadable("the Langfuse trace has no observations; export it from the trace's own page or by its id")
    resource = _object(_object(trace.metadata).get("resourceAttributes"))
    # On its own, a generation that names no model cannot be told from a handler around one.
    wrappers = {item.id for item in observations if not item.model_name} if alone else _wrappers(observations)
    spans = [_span(trace, item, _is_generation(item) and item.id not in wrappers) for item in observations]
    service = str(resource.get(names.SERVICE, ""))
    yield traces(service if service and not service.startswith("unknown_service") else "langfuse", "langfuse", spans)


def _is_generation(observation: _Observation) -> bool:
    """Applications also give the type to their own handlers, which name no model."""
    if observation.type.upper() != "GENERATION":
        return False
    return bool(
        observation.model_name or as_list(prompt := _parsed(observation.input)) or "messages" in as_dict(prompt)
    )


def _wrappers(observations: Sequence[_Observation]) -> set[str]:
    """The observations with a generation somewhere below them. They repeat its content, and are no model calls."""
    parents = {item.id: item.parent_observation_id for item in observations}
    wrappers: set[str] = set()
    for item in filter(_is_generation, observations):
        above = item.parent_observation_id
        while above and above not in wrappers:
            wrappers.add(above)
            above = parents.get(above)
    return wrappers


def _span(trace: _Trace, observation: _Observation, is_call: bool) -> Json:
    if not (start_ns := time_ns(observation.start_time)):
        raise Unreadable(f"the observation's startTime {observation.start_time!r:.40} is not an ISO 8601 time")
    values: dict[str, Value] = {
        names.CONVERSATION: trace.session_id or observation.session_id,
        names.USER: trace.user_id or observation.user_id,
        "langfuse.type": observation.type,
        "langfuse.metadata": recorded(observation.metadata),
    }
    given, returned = recorded(observation.input), recorded(observation.output)
    if is_call:
        values |= _model_call(observation)
    elif observation.type.upper() == "TOOL":
        values |= {names.OPERATION: names.EXECUTE_TOOL, names.TOOL_NAME: observation.name}
        values |= {names.TOOL_ARGUMENTS: given, names.TOOL_RESULT: returned}
    elif observation.type.upper() == "RETRIEVER":
        values |= {names.OPERATION: "retrieval"}
        values |= {"gen_ai.retrieval.query.text": given, "gen_ai.retrieval.documents": returned}
    else:
        values |= {"langfuse.input": given, "langfuse.output": returned}
    parent = observation.parent_observation_id
    failed = {"code": Status.STATUS_CODE_ERROR, "message": observation.status_message}
    return {
        "trace_id": _identifier(observation.trace_id or trace.id or observation.id, 16),
        "span_id": _identifier(observation.id, 8),
        "parent_span_id": _identifier(parent, 8) if parent else None,
        "name": observation.name,
        "start_time_unix_nano": start_ns,
        "end_time_unix_nano": time_ns(observation.end_time) or start_ns,
        "attributes": attributes(values),
        "status": failed if observation.level == "ERROR" else None,
    }


def _model_call(observation: _Observation) -> dict[str, Value]:
    prompt, metadata = _parsed(observation.input), _object(observation.metadata)
    request = _object(prompt)
    system = request.get("system") or request.get("instructions")
    tools = _parsed(request.get("tools") or metadata.get("tools"))
    messages = _as_messages(request.get("messages") or request.get("input") or request.get("prompt") or prompt, "user")
    # Langfuse's LangChain handler appends each tool's definition to the prompt, as if it were a tool's message.
    definitions = [content for message in messages if (content := _tool_definition(message))]
    messages = [message for message in messages if not _tool_definition(message)]
    if system and messages:
        messages.insert(0, {"role": "system", "content": system})
    listed = as_list(tools) or definitions
    replies = _as_messages(_parsed(observation.output), "assistant")
    return {
        names.OPERATION: names.CHAT,
        names.REQUEST_MODEL: observation.model_name,
        names.RESPONSE_ID: recorded(_object(metadata.get("attributes")).get(names.RESPONSE_ID)),
        names.INPUT_MESSAGES: text_of(messages) if messages else None,
        names.OUTPUT_MESSAGES: text_of(replies) if replies else None,
        names.TOOL_DEFINITIONS: text_of(listed) if listed else None,
        **_usage(observation.usage_details or observation.usage or {}),
    }


def _tool_definition(message: Any) -> Any:
    match message:
        case {"role": "tool", "content": {"type": "function", "function": _} as definition}:
            return definition
        case _:
            return None


def _as_messages(value: Any, role: str) -> list[Any]:
    match value:
        case None | "" | []:
            return []
        case {"choices": [{"message": message}, *_]} | ({"role": _} as message):
            return [message]
        case [{"type": "text" | "tool_use" | "thinking"}, *_] | str():
            return [{"role": role, "content": value}]
        case [*messages]:
            return messages
        case {"tool_calls": _} | {"content": _}:
            return [{"role": role} | value]
        case _:
            return [{"role": role, "content": text_of(value)}]


def _usage(details: Json) -> dict[str, Value]:
    """Langfuse's buckets do not overlap: its `input` leaves out the cached tokens, which ours includes."""
    counts = {key: count(details, key) or 0 for key in details}

    def total(pattern: str) -> int | None:
        return sum(tokens for key, tokens in counts.items() if re.search(pattern, key)) or None

    return {
        names.INPUT_TOKENS: total("input") or total("^prompt_?[tT]okens$"),
        names.OUTPUT_TOKENS: total("output") or total("^completion_?[tT]okens$"),
        names.CACHE_READ_TOKENS: total("cached|cache_read"),
        names.CACHE_WRITE_TOKENS: total("cache_creation|cache_write"),
    }


def _identifier(text: str, size: int) -> bytes:
    """Ids that came from OpenTelemetry are kept, so that the same trace sent live is recognised."""
    return bytes.fromhex(text) if re.fullmatch(f"[0-9a-fA-F]{{{2 * size}}}", text) else digest(text, size=size)


def _parsed(value: Any) -> Any:
    """The page's export holds JSON as text, at times encoded twice; the API's holds it as it is."""
    once = decoded(value) if isinstance(value, str) and value.startswith(("{", "[", '"')) else value
    return value if once is value else _parsed(once)


def _object(value: Any) -> Json:
    return as_dict(_parsed(value))

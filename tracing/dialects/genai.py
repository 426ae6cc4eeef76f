"""The OpenTelemetry GenAI conventions, which pydantic-ai, Vercel AI SDK 7 and current OpenLLMetry also follow."""

from .. import names
from ..conversation import Usage
from ..events import MemoryStore
from ..spans import Attributes, Span
from .gaps import ATTRIBUTES_DROPPED, PROVIDER_HISTORY, VALUE_CUT, note_gaps
from .genai_events import attributes_from_events
from .observed import Call, MemoryRole, Observation, ToolRun, Trace
from .prompts import read_reply, read_tools, record_prompt
from .results import hits_of
from .shapes import read_message
from .values import as_dict, as_list, count, decoded, first, label, recorded

_MODEL_CALLS = (names.CHAT, "generate_content", "text_completion")
_MEMORY_ROLES: dict[str, MemoryRole] = {
    names.SEARCH_MEMORY: "search",
    names.CREATE_MEMORY: "write",
    names.UPDATE_MEMORY: "write",
    "upsert_memory": "write",
    "delete_memory": "write",
}
_STORES: dict[str | None, MemoryStore] = {"archive": "archive", "recall": "recall", "core": "core"}

_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
TRACELOOP_SWITCH = "Set TRACELOOP_TRACE_CONTENT=true."
VERCEL_SWITCH = "Leave recordInputs and recordOutputs on in the AI SDK's telemetry settings."
_SWITCHES = {
    "opentelemetry.instrumentation.openai_v2": (
        f"Set {_CAPTURE}=span_only and OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental."
    ),
    "opentelemetry.instrumentation.openai.v1": TRACELOOP_SWITCH,
    "pydantic-ai": "Set include_content=True in pydantic-ai's InstrumentationSettings.",
    "gen_ai": VERCEL_SWITCH,
}
_DEFAULT_SWITCH = f"Set {_CAPTURE}=span_only or, if content goes to log records, export logs here too."


def read(span: Span, trace: Trace) -> list[Observation] | None:
    attributes = span.attributes
    operation = label(attributes, names.OPERATION)
    if operation in _MODEL_CALLS or (operation is None and names.INPUT_MESSAGES in attributes):
        return [read_call(span, trace)]
    if operation == names.EXECUTE_TOOL:
        return [_tool_run(span)]
    if operation == "retrieval":
        return [_retrieval(span)]
    if operation in _MEMORY_ROLES:
        return [_memory_operation(attributes, operation)]
    return None


def described_call(attributes: Attributes) -> Call:
    """All but the messages, under the conventions' present and former names. Other dialects borrow these too."""
    reasons = attributes.get("gen_ai.response.finish_reasons")
    return Call(
        usage=Usage(
            count(attributes, names.INPUT_TOKENS, "gen_ai.usage.prompt_tokens"),
            count(attributes, names.OUTPUT_TOKENS, "gen_ai.usage.completion_tokens"),
            count(attributes, names.CACHE_READ_TOKENS, "gen_ai.usage.cache_read_input_tokens"),
            count(
                attributes,
                names.CACHE_WRITE_TOKENS,
                "gen_ai.usage.cache_creation.input_tokens",
                "gen_ai.usage.cache_creation_input_tokens",
            ),
        ),
        model=label(attributes, names.RESPONSE_MODEL, names.REQUEST_MODEL),
        provider=label(attributes, names.PROVIDER, "gen_ai.system"),
        response_id=label(attributes, names.RESPONSE_ID),
        previous_response_id=label(
            attributes, "gen_ai.request.previous_response.id", "gen_ai.request.previous_response_id"
        ),
        finish_reason=recorded(next(iter(as_list(reasons)), None) or reasons),
        tools=read_tools(attributes.get(names.TOOL_DEFINITIONS)),
    )


def read_call(span: Span, trace: Trace) -> Call:
    attributes = span.attributes
    if names.INPUT_MESSAGES not in attributes:
        attributes = attributes_from_events(span, trace) | attributes
    call = described_call(attributes)
    record_prompt(call, attributes.get(names.INPUT_MESSAGES))
    if call.prompt and not any(message.text for message in call.prompt):
        call.prompt = None  # roles and tool names, which some packages record with content off
    elif call.prompt is None and span.dropped_attributes:
        call.gap = ATTRIBUTES_DROPPED
    if call.prompt and (instructions := attributes.get(names.SYSTEM_INSTRUCTIONS)):
        parts = decoded(instructions)
        system = read_message({"role": "system", "parts": parts})
        if call.prompt[: len(system)] != system:
            call.prompt = system + call.prompt
        if isinstance(parts, str) and parts.startswith("[{"):
            call.gap = VALUE_CUT
    if attributes.get("gen_ai.conversation.compacted"):
        call.gap = call.gap or PROVIDER_HISTORY

    outputs = decoded(attributes.get(names.OUTPUT_MESSAGES))
    call.output = read_reply(outputs)
    call.finish_reason = call.finish_reason or label(as_dict(next(iter(as_list(outputs)), None)), "finish_reason")
    if call.prompt is None and call.output and not call.output.text and not call.output.tool_calls:
        call.output = None
    return note_gaps(call, span, _switch(span), isinstance(outputs, str))


def _switch(span: Span) -> str:
    if "gen_ai.is_streaming" in span.attributes or any(key.startswith("traceloop.") for key in span.attributes):
        return TRACELOOP_SWITCH
    return _SWITCHES.get(span.origin.scope, _DEFAULT_SWITCH)


def _tool_run(span: Span) -> ToolRun:
    attributes = span.attributes
    return ToolRun(
        name=label(attributes, names.TOOL_NAME) or span.name.removeprefix(f"{names.EXECUTE_TOOL} "),
        call_id=label(attributes, names.TOOL_CALL_ID),
        description=label(attributes, "gen_ai.tool.description") or "",
        arguments=recorded(first(attributes, names.TOOL_ARGUMENTS, "tool_arguments")),
        result=recorded(first(attributes, names.TOOL_RESULT, "tool_response")),
    )


def _retrieval(span: Span) -> ToolRun:
    documents = span.attributes.get("gen_ai.retrieval.documents")
    return ToolRun(
        name=label(span.attributes, "gen_ai.data_source.id") or span.name,
        text=label(span.attributes, "gen_ai.retrieval.query.text") or "",
        hits=None if documents is None else hits_of(documents),
    )


def _memory_operation(attributes: Attributes, operation: str) -> ToolRun:
    role = _MEMORY_ROLES[operation]
    records = decoded(attributes.get(names.MEMORY_RECORDS))
    hits = None if records is None or isinstance(records, str) else hits_of(records)
    run = ToolRun(name=operation, role=role, store=_STORES.get(label(attributes, names.MEMORY_STORE)))
    if role == "write":
        run.text = "\n".join(hit.text for hit in hits) if hits else None
    else:
        run.text = label(attributes, names.MEMORY_QUERY)
        run.hits = [] if hits is None and count(attributes, names.MEMORY_RECORD_COUNT) == 0 else hits
    return run

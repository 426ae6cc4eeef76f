"""OpenInference, which also carries LangChain, LangGraph, LlamaIndex and the OpenAI Agents SDK."""

from ..conversation import Usage
from ..spans import Attributes, Span
from . import genai
from .bodies import request_prompt, response_id, response_output, response_usage
from .flattened import Rows, chat_message, flat_prompt, in_order, note_dropped, unflatten
from .gaps import PROVIDER_HISTORY, VALUE_CUT, note_gaps
from .observed import Call, Observation, ToolRun, Trace
from .prompts import read_tools
from .results import hits_of
from .shapes import plain_messages, read_output, result_text
from .values import as_dict, count, decoded, label, recorded

_SWITCH = "Unset the OPENINFERENCE_HIDE_* variables, such as OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS."


def read(span: Span, trace: Trace) -> list[Observation] | None:
    match span.attributes.get("openinference.span.kind"):
        case "LLM":
            return [_call(span, trace)]
        case "TOOL":
            return [_tool_run(span)]
        case "RETRIEVER":
            return [_retrieval(span)]
        case None if span.dropped_attributes and "llm.input_messages" in unflatten(span.attributes):
            return [_call(span, trace)]  # the kind itself was dropped
        case _:
            return None


def _call(span: Span, trace: Trace) -> Call:
    attributes = span.attributes
    lists = unflatten(attributes)
    response = as_dict(decoded(attributes.get("output.value")))
    outputs = lists.get("llm.output_messages")
    call = Call(
        output=read_output(map(chat_message, in_order(outputs))) if outputs else None,
        usage=Usage(
            count(attributes, "llm.token_count.prompt"),
            count(attributes, "llm.token_count.completion"),
            count(attributes, "llm.token_count.prompt_details.cache_read"),
            count(attributes, "llm.token_count.prompt_details.cache_write"),
        ),
        model=label(attributes, "llm.model_name"),
        provider=label(attributes, "llm.provider", "llm.system"),
        finish_reason=label(attributes, "llm.finish_reason"),
        tools=read_tools([tool.get("json_schema") for tool in in_order(lists.get("llm.tools"))]),
    )
    if response:
        call.response_id = response_id(response)
        if span.dropped_attributes or not outputs:
            call.output = response_output(response) or call.output
        if (span.dropped_attributes or call.usage.input is None) and (usage := response_usage(response)).input:
            call.usage = usage
    _read_prompt(call, span, lists.get("llm.input_messages"))
    if call.prompt is None and call.gap is None and "gen_ai.input.messages" in attributes:
        return genai.read_call(span, trace)
    _read_parameters(call, attributes)
    return note_gaps(call, span, _SWITCH)


def _read_prompt(call: Call, span: Span, rows: Rows | None) -> None:
    body = span.attributes.get("input.value")
    if (span.dropped_attributes or not rows) and (recovered := request_prompt(body)):
        # The OpenAI Agents SDK keeps its instructions out of the body.
        system = flat_prompt({0: rows[0]}) if rows and rows.get(0, {}).get("role") == "system" else ()
        call.prompt = recovered if recovered[0].role == "system" else system + recovered
        return
    if not rows:
        text = label(span.attributes, "llm.prompts.0.prompt.text")
        call.prompt = plain_messages("user", text) if text else None
        return
    call.prompt = flat_prompt(rows)
    if span.dropped_attributes:
        note_dropped(call, rows, "llm.output_messages.0.message.role" in span.attributes)
    if isinstance(body, str) and body.startswith(("{", "[")) and any(len(m.text) == len(body) for m in call.prompt):
        call.gap = VALUE_CUT  # a length limit marks nothing, but cuts the body and a long message to the same size


def _read_parameters(call: Call, attributes: Attributes) -> None:
    parameters = as_dict(decoded(attributes.get("llm.invocation_parameters")))
    call.model = call.model or label(parameters, "model")
    call.tools = call.tools or read_tools(parameters.get("tools"))
    call.previous_response_id = label(parameters, "previous_response_id")
    if parameters.get("conversation"):
        call.continues, call.gap = True, call.gap or PROVIDER_HISTORY
    elif parameters.get("context_management") or parameters.get("truncation") == "auto":
        call.gap = call.gap or PROVIDER_HISTORY
    metadata = as_dict(decoded(attributes.get("metadata")))
    if metadata.get("lc_source") == "summarization":
        call.purpose = "summary"


def _tool_run(span: Span) -> ToolRun:
    attributes = span.attributes
    result = recorded(attributes.get("output.value"))
    call_id = label(attributes, "tool_call.id", "tool.id")
    if result and result.startswith('{"type": "tool"') and (message := as_dict(as_dict(decoded(result)).get("data"))):
        result, call_id = result_text(message.get("content")), label(message, "tool_call_id")  # LangChain's wrapper
    return ToolRun(
        name=label(attributes, "tool.name") or span.name,
        call_id=call_id,
        description=label(attributes, "tool.description") or "",
        arguments=recorded(attributes.get("input.value")),
        result=result,
    )


def _retrieval(span: Span) -> ToolRun:
    query = recorded(span.attributes.get("input.value"))
    documents = in_order(unflatten(span.attributes).get("retrieval.documents"))
    return ToolRun(name=span.name, text=query or "", hits=hits_of(documents) if documents or query else None)

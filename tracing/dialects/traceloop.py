"""What is OpenLLMetry's (Traceloop's) own: decorated tools, and model calls from before it took up the conventions."""

from ..spans import Span
from .flattened import chat_message, flat_prompt, in_order, note_dropped, unflatten
from .gaps import note_gaps
from .genai import TRACELOOP_SWITCH, described_call
from .observed import Call, Observation, ToolRun, Trace
from .prompts import read_tools
from .shapes import read_output
from .values import as_dict, as_list, decoded, label, recorded


def read(span: Span, trace: Trace) -> list[Observation] | None:
    attributes = span.attributes
    if attributes.get("traceloop.span.kind") == "tool":
        return [_tool_run(span)]
    if "gen_ai.input.messages" in attributes:
        return None
    if attributes.get("llm.request.type") in ("chat", "completion") or "gen_ai.prompt.0.content" in attributes:
        return [_legacy_call(span)]
    if span.dropped_attributes and "gen_ai.prompt" in unflatten(attributes):
        return [_legacy_call(span)]
    return None


def _legacy_call(span: Span) -> Call:
    lists = unflatten(span.attributes)
    call = described_call(span.attributes)
    functions = in_order(lists.get("llm.request.functions"))
    call.tools = read_tools([f | {"parameters": decoded(f.get("parameters"))} for f in functions])
    if completions := in_order(lists.get("gen_ai.completion")):
        call.finish_reason = label(completions[0], "finish_reason")
        output = read_output(map(chat_message, completions))
        call.output = output if output.text or output.tool_calls else None
    if rows := lists.get("gen_ai.prompt"):
        call.prompt = flat_prompt(rows)
        if span.dropped_attributes:
            note_dropped(call, rows, bool(completions))
    return note_gaps(call, span, TRACELOOP_SWITCH)


def _tool_run(span: Span) -> ToolRun:
    attributes = span.attributes
    given = as_dict(decoded(attributes.get("traceloop.entity.input")))
    positional = next(iter(as_list(given.get("args"))), None)
    return ToolRun(
        name=label(attributes, "traceloop.entity.name", "gen_ai.tool.name") or span.name.removesuffix(".tool"),
        arguments=recorded(given.get("inputs") or given.get("input_str") or given.get("kwargs") or positional),
        result=recorded(decoded(attributes.get("traceloop.entity.output"))),
    )

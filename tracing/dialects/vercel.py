"""Vercel AI SDK up to version 6. Version 7 follows the GenAI conventions."""

from ..conversation import Usage
from ..spans import Span
from .gaps import note_gaps
from .genai import VERCEL_SWITCH, described_call
from .observed import Call, Observation, ToolRun, Trace
from .prompts import read_tools, record_prompt
from .shapes import read_output
from .values import count, decoded, first, label, recorded


def read(span: Span, trace: Trace) -> list[Observation] | None:
    attributes = span.attributes
    if (operation := label(attributes, "ai.operationId")) is None:
        return None
    if operation.endswith((".doGenerate", ".doStream")):
        return [_call(span)]
    if operation != "ai.toolCall":
        return []  # the outer span repeats its calls' messages and sums their tokens
    return [
        ToolRun(
            name=label(attributes, "ai.toolCall.name") or span.name,
            call_id=label(attributes, "ai.toolCall.id"),
            arguments=recorded(first(attributes, "ai.toolCall.args", "ai.toolCall.input")),
            result=recorded(decoded(first(attributes, "ai.toolCall.result", "ai.toolCall.output"))),
        )
    ]


def _call(span: Span) -> Call:
    attributes = span.attributes
    call = described_call(attributes)
    call.provider = call.provider and call.provider.partition(".")[0]  # "openai.chat"
    call.tools = read_tools(attributes.get("ai.prompt.tools"))
    call.usage = Usage(
        count(attributes, "ai.usage.inputTokens", "ai.usage.promptTokens", "gen_ai.usage.input_tokens"),
        count(attributes, "ai.usage.outputTokens", "ai.usage.completionTokens", "gen_ai.usage.output_tokens"),
        count(attributes, "ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"),
        count(attributes, "ai.usage.inputTokenDetails.cacheWriteTokens"),
    )
    record_prompt(call, attributes.get("ai.prompt.messages"))
    text, tool_calls = (
        first(attributes, "ai.response.text", "ai.response.object"),
        attributes.get("ai.response.toolCalls"),
    )
    if text is not None or tool_calls is not None:
        call.output = read_output([{"content": text, "tool_calls": tool_calls}])
    return note_gaps(call, span, VERCEL_SWITCH)

"""Reads one message in any provider's or framework's shape.

Instrumentations pass these shapes through, so any of them can turn up in any dialect: the GenAI conventions' parts,
OpenAI's chat messages and Responses items, Anthropic's blocks, Gemini's parts, Vercel's parts and LangChain's objects.
"""

from collections.abc import Iterable
from typing import Any

from ...memory.messages import Message, Role, ToolCall
from .memo import Memo
from .observed import NO_REPLY
from .values import as_dict, as_list, decoded, first, label, text_of
from .wording import SUMMARY_OPENING, split_user_text

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "ai": "assistant",
    "aimessagechunk": "assistant",
    "model": "assistant",
    "chatbot": "assistant",
    "tool": "tool",
    "function": "tool",
}
_TEXT = {"text", "input_text", "output_text", "refusal"}
_CALLS = {"tool_call", "tool-call", "tool_use", "function_call", "custom_tool_call"}
_RESULTS = {"tool_call_response", "tool-result", "tool_result", "function_call_output", "custom_tool_call_output"}
_MEDIA = {
    **dict.fromkeys(("image", "image_url", "input_image"), "image"),
    **dict.fromkeys(("audio", "input_audio"), "audio"),
    **dict.fromkeys(("file", "input_file", "document", "blob", "uri"), "file"),
}
_BLOCK_TYPES = _TEXT | _CALLS | _RESULTS | _MEDIA.keys() | {"thinking"}

_plain: Memo[tuple[str, str], tuple[Message, ...]] = Memo()


def plain_messages(role: str, text: str) -> tuple[Message, ...]:
    """The same objects for the same words. Memory that was pasted into a user's message becomes a message apart."""
    if (known := _plain.get((role, text))) is not None:
        return known
    speaker = _ROLES.get(role.lower(), "user")
    texts = split_user_text(text) if speaker == "user" else (text,)
    return _plain.keep((role, text), tuple([Message(speaker, part) for part in texts]), len(text))


def read_message(item: Any, default_role: str = "user") -> tuple[Message, ...]:
    """Several where it holds tool results, which get one message each; none where it holds only reasoning."""
    if isinstance(item, str):
        return plain_messages(default_role, item)
    fields = as_dict(item)
    if len(fields) == 2 and (plain := _plain_message(fields.get("role"), fields.get("content"))):
        return plain
    if "kwargs" in fields or ("data" in fields and "type" in fields):
        fields = {"type": fields.get("type")} | as_dict(first(fields, "kwargs", "data"))
    kind = label(fields, "type")
    role = (label(fields, "role") or (kind if kind in _ROLES or kind == "human" else default_role)).lower()
    is_bare_part = kind in _CALLS or kind in _RESULTS or kind in ("reasoning", "compaction")
    content = [fields] if is_bare_part else first(fields, "parts", "content", "refusal")

    if _ROLES.get(role) == "tool" and not any(_part_type(as_dict(part)) in _RESULTS for part in _parts(content)):
        return (Message("tool", result_text(content), (), label(fields, "tool_call_id", "id")),)
    texts, calls, others = _sort_parts(_parts(content))
    calls = [_tool_call(as_dict(call)) for call in as_list(decoded(fields.get("tool_calls")))] or calls
    if legacy_call := as_dict(fields.get("function_call")):
        calls.append(_tool_call(legacy_call))
    text = "\n".join(texts)
    if calls:
        return Message("assistant", text, tuple(calls)), *others
    return (*others, *plain_messages(role, text)) if text else tuple(others)


def _plain_message(role: object, text: object) -> tuple[Message, ...] | None:
    """Most messages are a role and some text."""
    if isinstance(role, str) and isinstance(text, str) and text and not text.startswith('[{"'):
        return plain_messages(role, text)
    return None


def read_output(items: Iterable[Any]) -> Message:
    """One message, although the Responses API gives an item for each tool call. Of several choices, the first."""
    said = [m for item in items for m in read_message(item, "assistant") if m.role == "assistant"]
    return next(iter(join_tool_calls(said)), NO_REPLY)


def join_tool_calls(messages: Iterable[Message]) -> list[Message]:
    """Puts parallel tool calls that were sent as an item each into the one message that the model wrote."""
    joined: list[Message] = []
    for message in messages:
        if message.tool_calls and not message.text and joined and joined[-1].role == "assistant":
            joined[-1] = Message("assistant", joined[-1].text, joined[-1].tool_calls + message.tool_calls)
        else:
            joined.append(message)
    return joined


def result_text(result: Any) -> str:
    """A tool's result, out of the wrappers of Vercel, MCP and Anthropic."""
    wrapper = as_dict(result)
    if wrapper.keys() == {"type", "value"}:
        return result_text(wrapper["value"])
    blocks = as_list(wrapper["content"] if wrapper.keys() - {"isError"} == {"content"} else result)
    if blocks and all(label(as_dict(block), "type") in _BLOCK_TYPES for block in blocks):
        return "\n".join(_sort_parts(blocks)[0])
    return text_of(result)


def _parts(content: Any) -> list[Any]:
    if not isinstance(content, str):
        return as_list(content) or ([] if content in (None, []) else [content])
    # Flattening dialects write a list of blocks as JSON text.
    blocks = as_list(decoded(content)) if content.startswith('[{"') else []
    return blocks if blocks and all(_is_block(as_dict(block)) for block in blocks) else [content]


def _is_block(block: dict[str, Any]) -> bool:
    """Bedrock's blocks have no type, and one key each."""
    return _part_type(block) in _BLOCK_TYPES and ("type" in block or len(block) == 1)


def _part_type(part: dict[str, Any]) -> str | None:
    if kind := label(part, "type"):
        return kind
    if first(part, "function_call", "functionCall", "toolUse"):
        return "tool_call"
    if first(part, "function_response", "functionResponse", "toolResult"):
        return "tool_result"
    return "text" if "text" in part and not part.get("thought") else None


def _sort_parts(parts: list[Any]) -> tuple[list[str], list[ToolCall], list[Message]]:
    texts: list[str] = []
    calls: list[ToolCall] = []
    others: list[Message] = []
    for item in parts:
        part = {"text": str(item)} if isinstance(item, str | int | float) else as_dict(item)
        kind = _part_type(part)
        if kind in _TEXT:
            texts.append(text_of(first(part, "content", "text", "refusal")))
        elif kind in _CALLS:
            calls.append(_tool_call(part))
        elif kind in _RESULTS:
            part = as_dict(first(part, "function_response", "functionResponse", "toolResult")) or part
            result = result_text(first(part, "response", "result", "output", "content"))
            others.append(
                Message("tool", result, (), label(part, "call_id", "toolCallId", "tool_use_id", "toolUseId", "id"))
            )
        elif kind in _MEDIA:
            texts.append(f"[{label(part, 'modality') or _MEDIA[kind]}]")
        elif kind == "compaction":
            others.append(Message("system", f"{SUMMARY_OPENING}\n{text_of(part.get('content'))}"))
    return [text for text in texts if text], calls, others


def _tool_call(call: dict[str, Any]) -> ToolCall:
    call = call | as_dict(first(call, "function", "function_call", "functionCall", "toolUse"))
    # Written afresh, because a call is often spaced one way as output and another as history.
    arguments = text_of(decoded(first(call, "arguments", "args", "input")))
    return ToolCall(
        label(call, "call_id", "toolCallId", "toolUseId", "id"), label(call, "name", "toolName") or "", arguments
    )

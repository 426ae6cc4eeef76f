"""Messages, tools and search results in the JSON shapes of the GenAI conventions."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

import msgspec

from ...memory.messages import Message
from ..events import Hit

AnyMessage = Message | Mapping[str, Any] | Any
"""A `Message`, or a message in OpenAI's format: a dict, or the object that the `openai` client returned."""

Json = dict[str, Any]


def json_text(value: object) -> str:
    return msgspec.json.encode(value, enc_hook=str).decode()


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json_text(value)


def as_dict(value: Any) -> Json:
    return dict(cast(Json, value)) if isinstance(value, Mapping) else value.model_dump(warnings=False)


def snapshot(messages: Iterable[AnyMessage]) -> list[AnyMessage]:
    """Agents rewrite `messages[0]["content"]` between calls, before the background thread has read it."""
    return [cast(Json, message).copy() if isinstance(message, dict) else message for message in messages]


def messages_json(messages: Iterable[AnyMessage], finish_reason: str | None = None) -> str:
    ending = {"finish_reason": finish_reason} if finish_reason else {}
    return json_text([_message(message) | ending for message in messages])


def _message(message: AnyMessage) -> Json:
    if isinstance(message, Message):
        role, content, answers = message.role, message.text, message.tool_call_id
        calls = [(call.id, call.name, call.arguments) for call in message.tool_calls]
    else:
        fields = as_dict(message)
        role, content, answers = fields["role"], fields.get("content"), fields.get("tool_call_id")
        listed = map(as_dict, fields.get("tool_calls") or ())
        calls = [(call.get("id"), call["function"]["name"], call["function"]["arguments"]) for call in listed]
    if role == "tool":
        return {"role": role, "parts": [{"type": "tool_call_response", "id": answers, "response": content}]}
    call_parts = [{"type": "tool_call", "id": id, "name": name, "arguments": text} for id, name, text in calls]
    return {"role": role, "parts": _content_parts(content) + call_parts}


def _content_parts(content: str | list[Json] | None) -> list[Json]:
    if isinstance(content, list):
        # Images and audio are named and left out: they would dwarf the text.
        return [{"type": "text", "content": p["text"]} if "text" in p else {"type": p.get("type")} for p in content]
    return [{"type": "text", "content": content}] if content else []


def tools_json(tools: Iterable[Mapping[str, Any]]) -> str:
    return json_text([{"type": "function", **tool.get("function", tool)} for tool in tools])


def records_json(hits: Iterable[Hit | str], first_rank: int) -> str:
    records: list[Json] = []
    for rank, found in enumerate(hits, first_rank):
        hit = found if isinstance(found, Hit) else Hit(found)
        score = {} if hit.score is None else {"score": float(hit.score)}
        owner = {} if hit.user is None else {"user_id": hit.user}
        records.append({"content": hit.text, **score, "metadata": {"rank": rank, **owner}})
    return json_text(records)

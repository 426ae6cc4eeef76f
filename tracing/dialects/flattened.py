"""Reads lists that were flattened into numbered attributes, such as `llm.input_messages.3.message.role`."""

import re
from collections.abc import Mapping
from typing import Any

from ...memory.messages import Message
from .memo import Memo
from .prompts import Messages, check_length
from .shapes import join_tool_calls, plain_messages, read_message

Fields = dict[str, Any]
Rows = dict[int, Fields]

_NUMBERED = re.compile(r"(.+?)\.(\d{1,9})\.(?:(?:message|message_content|tool_call|tool|document)\.)?(.+)")

_keys: Memo[str, tuple[str, int, str] | tuple[()]] = Memo()


def unflatten(attributes: Mapping[str, Any]) -> dict[str, Rows]:
    """By the name of the list, then by position. OpenInference's singular nouns are dropped from the field names."""
    lists: dict[str, Rows] = {}
    for key, value in attributes.items():
        if (place := _keys.get(key)) is None:
            match = _NUMBERED.fullmatch(key)
            place = _keys.keep(key, (match[1], int(match[2]), match[3]) if match else (), 2 * len(key))
        if place:
            name, position, field = place
            try:
                lists[name][position][field] = value
            except KeyError:
                lists.setdefault(name, {})[position] = {field: value}
    return lists


def in_order(rows: Rows | None) -> list[Fields]:
    return [rows[position] for position in sorted(rows)] if rows else []


def chat_message(fields: Fields) -> Fields:
    """A flattened message in the shape of OpenAI's chat API."""
    if len(fields) == 2 and "content" in fields:
        return fields
    lists = unflatten(fields)
    message = dict(fields)
    if parts := in_order(lists.get("contents")):
        message["content"] = fields.get("content") or parts
    if calls := in_order(lists.get("tool_calls")):
        message["tool_calls"] = [{key.removeprefix("function."): v for key, v in call.items()} for call in calls]
    if name := fields.get("function_call_name"):
        message["function_call"] = {"name": name, "arguments": fields.get("function_call_arguments_json")}
    return message


def flat_prompt(rows: Rows) -> Messages:
    check_length(len(rows))
    messages: list[Message] = []
    for fields in in_order(rows):
        role, text = fields.get("role"), fields.get("content")
        if len(fields) == 2 and type(role) is str and type(text) is str and not text.startswith("[{"):
            messages += plain_messages(role, text)
        elif role or "tool_call_id" in fields:  # the attribute limit can leave half a message
            messages += read_message(chat_message(fields), "tool")
    return tuple(join_tool_calls(messages))

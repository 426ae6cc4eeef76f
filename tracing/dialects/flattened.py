"""Reads lists that were flattened into numbered attributes, such as `llm.input_messages.3.message.role`."""

import re
from collections.abc import Mapping
from typing import Any

from .gaps import ATTRIBUTES_DROPPED
from .memo import Memo
from .observed import Call
from .prompts import Messages, check_length
from .shapes import join_tool_calls, read_message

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
    # The attribute limit can leave the second half of a message, which has no role.
    whole = [chat_message(fields) for fields in in_order(rows) if "role" in fields]
    return tuple(join_tool_calls([message for fields in whole for message in read_message(fields)]))


def note_dropped(call: Call, rows: Rows, has_output: bool) -> None:
    """For a span with dropped attributes. Older SDKs drop the oldest, and newer ones the newest: the output first."""
    if missing := min((position for position, fields in rows.items() if "role" in fields), default=0):
        call.lost, call.lost_messages, call.gap = "start", missing, ATTRIBUTES_DROPPED
    elif not has_output:
        call.lost, call.gap = "end", ATTRIBUTES_DROPPED

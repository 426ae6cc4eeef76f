"""Reads whole prompts and tool lists, at a cost that follows what is new in them."""

import json
import re
from collections import deque
from collections.abc import Iterable
from itertools import chain
from typing import Any

import msgspec

from ...memory.messages import Message
from ..conversation import Tool
from .gaps import VALUE_CUT
from .memo import Memo
from .observed import Call
from .shapes import join_tool_calls, read_message, read_output
from .values import MAX_NESTING, Unreadable, as_dict, as_list, decoded, label, text_of, too_deep

MAX_MESSAGES = 50_000

Messages = tuple[Message, ...]

_LONG_PROMPT = 4096
_LONGEST_KEPT = 8_000_000
_SEPARATOR = re.compile(r"[\s,]*")
_split_array = msgspec.json.Decoder(list[msgspec.Raw]).decode
_read_leniently = json.JSONDecoder(parse_constant=str).raw_decode

_items: Memo[bytes, Messages] = Memo()
_toolsets: Memo[str, tuple[Tool, ...]] = Memo(4_000_000)
_recent: deque[tuple[str, Messages]] = deque(maxlen=8)
"""The last long prompts, each from after its first item to before its closing bracket."""


def check_length(messages: int) -> None:
    if messages > MAX_MESSAGES:
        raise Unreadable(f"its prompt has more than {MAX_MESSAGES:,} messages")


def read_prompt(value: Any) -> tuple[Messages, bool]:
    """The messages of a list or its JSON text, and whether they are all there. Of cut text, the whole ones."""
    if not isinstance(value, str):
        items = as_list(value) or [value]
        check_length(len(items))
        return tuple(join_tool_calls(m for item in items for m in read_message(item))), True
    return _read_array(value) if len(value) < _LONG_PROMPT else _read_long_array(value)


def record_prompt(call: Call, value: Any) -> None:
    """Gives a call the prompt in an attribute, if there is one, and notes where it was cut."""
    if value is not None:
        call.prompt, whole = read_prompt(value)
        if not whole:
            call.lost, call.gap = "end", VALUE_CUT


def read_reply(value: Any) -> Message | None:
    """None where the list of output messages is absent or was cut."""
    items = decoded(value)
    return None if items is None or isinstance(items, str) else read_output(as_list(items) or [items])


def read_tools(definitions: Any) -> tuple[Tool, ...] | None:
    """From a list of definitions, where the list or each of its items may be JSON text."""
    if not definitions:
        return None
    key = text_of(definitions)
    if (known := _toolsets.get(key)) is None:
        known = _toolsets.keep(key, tuple(_tools(as_list(decoded(definitions)))), 2 * len(key))
    return known or None


def _tools(definitions: list[Any]) -> Iterable[Tool]:
    for definition in map(decoded, definitions):
        fields = as_dict(as_dict(definition).get("function")) or as_dict(definition)
        if name := label(fields, "name", "type"):
            yield Tool(name, label(fields, "description") or "", text_of(definition))


def _read_long_array(text: str) -> tuple[Messages, bool]:
    """Reads only the first item, which may be a system prompt that changes, and what follows a known history."""
    try:
        start = _read_leniently(text, 1)[1]
    except ValueError:
        return _read_array(text)
    opening, _ = _read_array(text[:start] + "]")
    if not opening or opening[-1].role == "assistant":  # the next item may be a part of the same message
        return _read_array(text)
    history, end = (), start
    for stem, known in reversed(tuple(_recent)):
        if text.startswith(",", start + len(stem)) and text.startswith(stem, start):
            history, end = known, start + len(stem)
            break
    added, whole = _read_array("[" + text[end:].removeprefix(","))
    history += added
    check_length(len(opening) + len(history))
    if whole and text.endswith("]") and len(text) <= _LONGEST_KEPT:
        _recent.append((text[start:-1], history))
    return opening + history, whole


def _read_array(text: str) -> tuple[Messages, bool]:
    try:
        items, whole = _split_array(text), True
    except (ValueError, RecursionError):
        items, whole = _salvage(text)
    check_length(len(items))
    found = [_items.get(item) or _read_item(item) for item in map(bytes, items)]
    return tuple(join_tool_calls(chain.from_iterable(found))), whole


def _read_item(item: bytes) -> Messages:
    value = msgspec.json.decode(item)
    if item.count(b"[") + item.count(b"{") > MAX_NESTING and too_deep(value):
        raise RecursionError
    return _items.keep(item, read_message(value), 2 * len(item))


def _salvage(text: str) -> tuple[list[bytes], bool]:
    """The leading items of an array that a length limit cut, or that holds NaN or half of a surrogate pair."""
    text = text.strip()
    if not text.startswith("["):
        raise Unreadable("its messages are not a JSON list")
    items: list[bytes] = []
    position = 1
    while len(items) <= MAX_MESSAGES:
        position = separator.end() if (separator := _SEPARATOR.match(text, position)) else position
        try:
            value, position = _read_leniently(text, position)
        except ValueError:
            break
        items.append(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return items, text[position:] == "]"

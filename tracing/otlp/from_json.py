"""Reads OTLP/JSON.

Protobuf's own JSON parser is slow and misreads hex ids as base64. Here each object is turned into the keyword
arguments of its message, and protobuf's constructor, which is native code, does the building and the type checks.
"""

import json
from base64 import b64decode
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import msgspec
from google.protobuf.descriptor import FieldDescriptor

from .errors import BadRequest
from .read import LogsRequest, TracesRequest

ID_FIELDS = frozenset({"trace_id", "span_id", "parent_span_id"})

MAX_DEPTH = 100
"""Protobuf's limit on messages within messages. What is deeper could be stored, but never read again."""

_FORMER_NAMES = {
    "resource_spans": "batches",
    "scope_spans": "instrumentationLibrarySpans",
    "scope": "instrumentationLibrary",
}
"""Tempo still writes these."""

_Request = TypeVar("_Request", TracesRequest, LogsRequest)
_Reader = Callable[[Any, int], Any]


class BadJson(BadRequest):
    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(f"not valid JSON: {cause}")
        self.line = line


def parse_json(text: bytes | str) -> Any:
    try:
        try:
            return msgspec.json.decode(text)
        except ValueError:
            # Python writes a bare NaN, and JavaScript cuts long strings in the middle of an emoji. Neither is worth a
            # lost batch, so the slower parser gets to mend what it can, or else to say where the fault is.
            mended = json.dumps(json.loads(text, parse_constant=str), ensure_ascii=False)
            return json.loads(mended.encode(errors="replace"))
    except json.JSONDecodeError as error:
        raise BadJson(f"{error.msg.removesuffix(' at').lower()} at column {error.colno}", error.lineno) from error
    except RecursionError as error:
        raise BadJson("it is nested too deeply") from error
    except UnicodeError as error:
        raise BadJson("it is not UTF-8 text") from error
    except ValueError as error:
        raise BadJson("a number is too long") from error


def request_from(document: Any, kind: type[_Request]) -> _Request:
    try:
        return kind(**_arguments(_readers(kind.DESCRIPTOR), document, 0))
    except (AttributeError, TypeError, ValueError, OverflowError) as error:
        raise BadRequest(f"not valid OTLP: {str(error)[:200]}") from error


def _arguments(readers: dict[str, tuple[str, _Reader]], document: Any, depth: int) -> dict[str, Any]:
    if depth > MAX_DEPTH:
        raise ValueError(f"it is nested more than {MAX_DEPTH} messages deep")
    arguments: dict[str, Any] = {}
    for key, value in _expect(dict, document).items():
        if value is not None and key in readers:
            name, read = readers[key]
            arguments[name] = read(value, depth + 1)
    return arguments


def _expect(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise TypeError(f"expected {'an object' if kind is dict else 'an array'}, not {value!r:.40}")
    return value


@cache
def _readers(message: Any) -> dict[str, tuple[str, _Reader]]:
    """By JSON key, in both of the spellings that exporters use."""
    return {
        str(key): (field.name, _reader(field))
        for field in message.fields
        for key in (field.json_name, field.name, _FORMER_NAMES.get(field.name, field.name))
    }


def _reader(field: Any) -> _Reader:
    match field.type:
        case FieldDescriptor.TYPE_MESSAGE if field.message_type.name == "KeyValue":
            return lambda pairs, depth: _attributes(field.message_type, pairs, depth)
        case FieldDescriptor.TYPE_MESSAGE if field.is_repeated:
            return lambda items, depth: [
                _arguments(_readers(field.message_type), item, depth) for item in _expect(list, items)
            ]
        case FieldDescriptor.TYPE_MESSAGE:
            return lambda item, depth: _arguments(_readers(field.message_type), item, depth)
        case FieldDescriptor.TYPE_BYTES:
            return _identifier if field.name in ID_FIELDS else lambda text, _: b64decode(text)
        case FieldDescriptor.TYPE_ENUM:
            numbers = {value.name: value.number for value in field.enum_type.values}
            return lambda value, _: (
                numbers.get(value, 0) if isinstance(value, str) and not value.isdecimal() else int(value)
            )
        case FieldDescriptor.TYPE_DOUBLE:
            return lambda value, _: float(value)
        case FieldDescriptor.TYPE_STRING | FieldDescriptor.TYPE_BOOL:
            return lambda value, _: value
        case _:
            return lambda value, _: int(value)


def _attributes(message: Any, pairs: Any, depth: int) -> list[dict[str, Any]]:
    """Nearly all of a request is string attributes, so they skip the general walk."""
    readers = _readers(message)
    arguments: list[dict[str, Any]] = []
    for pair in _expect(list, pairs):
        try:
            short = {"key": pair["key"], "value": {"string_value": pair["value"]["stringValue"]}}
        except (KeyError, TypeError):
            short = None
        arguments.append(short if short and depth < MAX_DEPTH else _arguments(readers, pair, depth))
    return arguments


def _identifier(text: Any, _: int) -> bytes:
    """An unreadable id becomes one of the wrong length, so that its span is rejected and the others are kept."""
    try:
        return b64decode(text) if text.endswith("=") else bytes.fromhex(text)
    except (AttributeError, ValueError):
        return b"?"

"""Writes OTLP/JSON as the specification has it: camel case, hex ids, enums as numbers, 64-bit integers as strings."""

from collections.abc import Callable
from functools import cache
from math import isfinite
from typing import Any

import msgspec
from google.protobuf.descriptor import FieldDescriptor

from .from_json import ID_FIELDS
from .read import Request

_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def to_json(request: Request) -> bytes:
    """One line, with no line break at its end."""
    return msgspec.json.encode(_document(request))


def _document(message: Any) -> dict[str, Any]:
    document: dict[str, Any] = {}
    for field, value in message.ListFields():
        key, write = _writer(field)
        document[key] = write(value)
    return document


def _attributes(pairs: Any) -> list[dict[str, Any]]:
    return [
        {
            "key": pair.key,
            "value": {"stringValue": text} if (text := pair.value.string_value) else _document(pair.value),
        }
        for pair in pairs
    ]


@cache
def _writer(field: Any) -> tuple[str, Callable[[Any], Any]]:
    key = field.json_name
    match field.type:
        case FieldDescriptor.TYPE_MESSAGE if field.message_type.name == "KeyValue":
            return key, _attributes
        case FieldDescriptor.TYPE_MESSAGE if field.is_repeated:
            return key, lambda items: [_document(item) for item in items]
        case FieldDescriptor.TYPE_MESSAGE:
            return key, _document
        case FieldDescriptor.TYPE_BYTES if field.name in ID_FIELDS:
            return key, bytes.hex
        case FieldDescriptor.TYPE_INT64 | FieldDescriptor.TYPE_FIXED64:
            return key, str
        case FieldDescriptor.TYPE_DOUBLE:
            return key, lambda number: number if isfinite(number) else _NOT_FINITE[str(number)]
        case _:
            return key, list if field.is_repeated else lambda value: value

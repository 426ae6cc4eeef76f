"""Cuts a stream of JSON into documents: one in all, one a line, or several printed one after another."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from ..otlp.decode import JSON_PART_MARKS, MAX_PARTS, check_parts
from ..otlp.errors import Refusal, TooLarge
from ..otlp.from_json import BadJson, parse_json

MAX_DOCUMENT_BYTES = 256 * 2**20
"""Of one JSON document or one line, after decompression. A file of JSON lines may be of any size."""

_MAX_DOCUMENT_PARTS = 4 * MAX_PARTS
_BETWEEN_PRINTED_OBJECTS = re.compile(rb"(?<=\n\})(?=\s*\{)")
_LINES_SAMPLED = 20


class Document(NamedTuple):
    line: int | None
    value: Any
    fault: str | None = None
    item: int | None = None
    """Its position, from 1, in the array that held it."""

    def explain(self, fault: str) -> str:
        return f"item {self.item}: {fault}" if self.item else fault


def documents(stream: IO[bytes]) -> Iterator[Document]:
    lines = _lines(stream)
    number, line = next(((number, line) for number, line in enumerate(lines, 1) if line.strip()), (0, b""))
    if not line:
        return
    if (first := _parse(line, number)).fault is None:
        yield first
        yield from _line_by_line(lines, number + 1)
        return

    text = line + stream.read(MAX_DOCUMENT_BYTES + 1)
    whole = _parse(text, number)
    if whole.fault is None:
        yield Document(None, whole.value)
    elif _mostly_whole_lines(text):
        yield from _line_by_line(chain(BytesIO(text + stream.readline(MAX_DOCUMENT_BYTES)), lines), number)
    elif len(text) > MAX_DOCUMENT_BYTES:
        yield whole
    else:
        for part in _BETWEEN_PRINTED_OBJECTS.split(text):
            blank = part.count(b"\n", 0, len(part) - len(part.lstrip()))
            yield _parse(part.lstrip(), number + blank)
            number += part.count(b"\n")


def unpacked(outer: Iterable[Document], is_message: Callable[[Any], bool]) -> Iterator[Document]:
    """Takes documents out of the wrappings that they come in. An array of messages is one conversation."""
    for document in outer:
        match document.value:
            case str() if document.value.startswith(("{", "[")):  # encoded twice
                parsed = _parse(document.value.encode(), 1)
                yield from unpacked([parsed._replace(line=document.line)], is_message)
            case {"trace": {"resourceSpans": _} as inner}:  # Tempo's second API
                yield document._replace(value=inner)
            case {"data": [*items]} | {"traces": [*items]} | {"conversations": [*items]} | [*items]:
                for position, item in [(None, items)] if any(map(is_message, items)) else enumerate(items, 1):
                    yield Document(document.line, {"messages": item} if type(item) is list else item, item=position)
            case _:
                yield document


def _lines(stream: IO[bytes]) -> Iterator[bytes]:
    while line := stream.readline(MAX_DOCUMENT_BYTES + 1):
        if len(line) > MAX_DOCUMENT_BYTES:
            raise _too_large()
        # Files that were joined end to end have a BOM in the middle.
        yield line.removeprefix(BOM_UTF8)


def _line_by_line(lines: Iterable[bytes], first: int) -> Iterator[Document]:
    return (_parse(line.rstrip(), number) for number, line in enumerate(lines, first) if line.strip())


def _mostly_whole_lines(text: bytes) -> bool:
    """Tells JSON lines that begin with a damaged line from a damaged document."""
    sample = list(islice(filter(bytes.strip, BytesIO(text)), 1, _LINES_SAMPLED))
    whole = sum(line.startswith((b"{", b"[")) and _parse(line, 1).fault is None for line in sample)
    return whole * 2 > len(sample)


def _parse(text: bytes, line: int) -> Document:
    try:
        if len(text) > MAX_DOCUMENT_BYTES:
            raise _too_large()
        check_parts(text, JSON_PART_MARKS, _MAX_DOCUMENT_PARTS)
        return Document(line, parse_json(text))
    except BadJson as error:
        return Document(line + error.line - 1, None, str(error))
    except Refusal as error:
        return Document(line, None, str(error))


def _too_large() -> TooLarge:
    return TooLarge(f"a document or line is larger than {MAX_DOCUMENT_BYTES >> 20} MiB; split it into JSON lines")

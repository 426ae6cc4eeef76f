"""Finds files, opens them, and hands each document in them to the format that recognises it."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from gzip import BadGzipFile, GzipFile
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import IO, Any, Protocol, cast

from msgspec import ValidationError

from ...memory.errors import PagefaultError
from ..otlp.batches import record_count
from ..otlp.decode import Refusal, drop_invalid
from ..otlp.read import Request
from . import chat_log, langfuse, letta, otlp
from .documents import MAX_DOCUMENT_BYTES, Document, documents, unpacked
from .source import Problem, Source, Unreadable, Window


class Format(Protocol):
    def recognises(self, document: dict[str, Any]) -> bool: ...

    def read(self, document: dict[str, Any], source: Source) -> Iterator[Request]: ...


FORMATS: tuple[Format, ...] = (otlp, letta, langfuse, chat_log)
"""The first that recognises a document reads it."""

SUFFIXES = (".json", ".jsonl", ".ndjson", ".af", ".pb", ".binpb")
"""What is taken from a folder, with or without `.gz`. A file that is named outright may be called anything."""

_UNKNOWN = "not OTLP, a chat log, a Letta agent file or a Langfuse export"
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_ERRORS = (BadGzipFile, EOFError, zlib.error)
_HEAD_BYTES = 2**16
_PROBLEMS_BEFORE_GIVING_UP = 1000


def read_paths(
    paths: Iterable[Path], window: Window = None, on_progress: Callable[[int, int], None] = lambda done, total: None
) -> Iterator[Request | Problem]:
    """Raises for a path that gives nothing at all. `on_progress` is told how many bytes of how many have been read."""
    groups = [_files_in(path) for path in paths]
    sizes = {file: file.stat().st_size for files in groups for file in files}
    done, total = 0, sum(sizes[file] for files in groups for file in files)

    def read_files(files: list[Path]) -> Iterator[Request | Problem]:
        nonlocal done
        for file in files:
            try:
                with file.open("rb", buffering=_HEAD_BYTES) as stream:
                    for item in _read_stream(cast(BufferedReader, stream), Source(str(file), window)):
                        yield item
                        on_progress(done + (stream.tell() if sizes[file] else 0), total)
            except OSError as error:
                yield Problem(str(file), None, error.strerror or str(error))
            done += sizes[file]

    for files in groups:
        yield from _unless_unusable(read_files(files), give_up=len(files) == 1)


def read_upload(name: str, data: bytes, window: Window = None) -> Iterator[Request | Problem]:
    with suppress(*_GZIP_ERRORS):  # reading it will report these
        if GzipFile(fileobj=BytesIO(data)).seek(MAX_DOCUMENT_BYTES + 1) > MAX_DOCUMENT_BYTES:
            raise PagefaultError(f"{name} unpacks to more than {MAX_DOCUMENT_BYTES >> 20} MiB; use `pagefault import`")
    stream: Any = BufferedReader(BytesIO(data), _HEAD_BYTES)
    return _unless_unusable(_read_stream(stream, Source(name, window)), give_up=True)


def _files_in(path: Path) -> list[Path]:
    if not path.exists():
        raise PagefaultError(f"{path}: no such file or folder")
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.name.lower().removesuffix(".gz").endswith(SUFFIXES)
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and file.is_file()
    ]
    if not files:
        raise PagefaultError(f"{path}: the folder has no file that ends in {', '.join(SUFFIXES)}")
    return files


def _unless_unusable(items: Iterator[Request | Problem], give_up: bool) -> Iterator[Request | Problem]:
    """Holds problems back until something has been read, so that a wrong file gives one line and not thousands."""
    held: list[Problem] = []
    for item in items:
        if not isinstance(item, Problem):
            yield from (*held, item)
            yield from items
            return
        held.append(item)
        if give_up and len(held) == _PROBLEMS_BEFORE_GIVING_UP:
            break
    raise PagefaultError(str(held[0]))


def _read_stream(stream: BufferedReader, source: Source) -> Iterator[Request | Problem]:
    """Gives at least one item."""
    empty = True
    try:
        for line, item in _read_content(stream, source):
            if isinstance(item, str):
                empty = False
                yield Problem(source.path, line, item)
                continue
            dropped, reason = drop_invalid(item)
            if dropped:
                empty = False
                yield Problem(source.path, line, f"{dropped} left out: {reason}")
            if record_count(item):
                empty = False
                yield item
    except (Refusal, Unreadable) as error:
        yield Problem(source.path, None, str(error))
    except _GZIP_ERRORS:
        yield Problem(source.path, None, "the gzip data is damaged or cut short")
    else:
        if empty:
            yield Problem(source.path, None, "the file is empty, or holds no spans and no conversation")


def _read_content(stream: BufferedReader, source: Source) -> Iterator[tuple[int | None, Request | str]]:
    """Each request, or the reason why there is none, with the line that it came from."""
    content: BufferedReader | GzipFile = GzipFile(fileobj=stream) if stream.peek().startswith(_GZIP_MAGIC) else stream
    if otlp.is_protobuf(content.peek(_HEAD_BYTES)):
        yield from ((None, request) for request in otlp.read_protobuf(cast(IO[bytes], content)))
        return
    for document in chat_log.gather(unpacked(documents(cast(IO[bytes], content)), chat_log.is_message)):
        try:
            yield from ((document.line, request) for request in _read_document(document, source))
        except (Refusal, Unreadable, ValidationError) as error:
            yield document.line, document.explain(str(error))
        except RecursionError:
            yield document.line, document.explain("it is nested too deeply")


def _read_document(document: Document, source: Source) -> Iterator[Request]:
    if document.fault:
        raise Unreadable(document.fault)
    value: Any = document.value
    if isinstance(document.value, dict):
        for candidate in FORMATS:
            if candidate.recognises(value):
                return candidate.read(value, source)
    raise Unreadable(_UNKNOWN)

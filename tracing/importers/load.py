"""Files to conversations, with no store between."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ..conversation import Conversation
from ..otlp.read import Request, records_of
from ..rebuild import MemoryTools, rebuild
from ..spans import LogRecord, Span
from .read import read_paths
from .source import Problem, Window

_DEFAULT_TOOLS = MemoryTools()


def load_conversations(
    paths: Iterable[Path], window: Window = None, tools: MemoryTools = _DEFAULT_TOOLS
) -> tuple[list[Conversation], list[Problem]]:
    return conversations_in(read_paths(paths, window), tools)


def conversations_in(
    items: Iterable[Request | Problem], tools: MemoryTools
) -> tuple[list[Conversation], list[Problem]]:
    problems: list[Problem] = []

    def records() -> Iterator[Span | LogRecord]:
        for item in items:
            if isinstance(item, Problem):
                problems.append(item)
            else:
                yield from records_of(item)

    return rebuild(records(), tools), problems

"""The files that `pagefault skills` and `pagefault workflows` read."""

import inspect
import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import fields
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import msgspec

from ...memory.errors import PagefaultError
from ..documents import read_text
from .terms import Asked

_TOOLS = "pagefault_tools"
_OPENS_JSON = re.compile(r'(?:\s+|#.*|//.*)*+(?:\{|\[\s*[{"])')
_BETWEEN_RECORDS = re.compile(r"(?:\s+|#.*|//.*)*+")


def read_tasks(path: Path, shape: type[Asked]) -> list[Asked]:
    """JSON objects, one after another or in a list. Any other text has one task a line, and "# " starts a comment."""
    text = read_text(path)
    is_json = _OPENS_JSON.match(text) or path.suffix.lower() in (".json", ".jsonl")
    tasks: list[Asked] = []
    for place, record in _records(path, text) if is_json else _lines(path, text):
        try:
            tasks.append(_task(record, shape))
        except (msgspec.ValidationError, PagefaultError) as error:
            raise PagefaultError(f"{place}: {error}") from error
    if not tasks:
        raise PagefaultError(f"{path} holds no tasks")
    return tasks


def _lines(path: Path, text: str) -> Iterator[tuple[str, object]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and line.split()[0] != "#":
            yield f"{path}:{number}", line


def _records(path: Path, text: str) -> Iterator[tuple[str, object]]:
    position = number = 0
    while (gap := _BETWEEN_RECORDS.match(text, position)) and gap.end() < len(text):
        try:
            value, position = json.JSONDecoder().raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise PagefaultError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from error
        except (ValueError, RecursionError) as error:
            raise PagefaultError(f"{path}: a value is nested too deeply, or too long a number") from error
        for record in cast(list[Any], value) if isinstance(value, list) else [value]:
            number += 1
            yield f"{path}, task {number}", record


def _task(record: object, shape: type[Asked]) -> Asked:
    given = {"task": record} if isinstance(record, str) else msgspec.convert(record, dict[str, Any])
    given = {key.strip().lower(): value for key, value in given.items()}
    known = ["task", *(field.name for field in fields(shape)[1:])]
    # A misspelt "expected" would otherwise let every run pass.
    if unknown := [key for key in given if key not in known]:
        raise PagefaultError(f"unknown key {unknown[0]!r}; a task has {' and '.join(map(repr, known))}")
    if not isinstance(text := given.pop("task", None), str):
        raise PagefaultError("'task' must say what to do")
    return msgspec.convert({"text": text, **given}, shape)


def load_tools(path: Path) -> list[Callable[..., object]]:
    """The public functions that a Python file defines. It is the user's own code, and runs as a script would."""
    sys.path.insert(0, str(path.resolve().parent))
    module = sys.modules[_TOOLS] = ModuleType(_TOOLS)
    module.__file__ = str(path)
    try:
        SourceFileLoader(_TOOLS, str(path)).exec_module(module)
    except Exception as error:
        raise PagefaultError(f"cannot load {path}: {type(error).__name__}: {error}") from error
    public = [value for name, value in vars(module).items() if not name.startswith("_") and callable(value)]
    tools = [tool for tool in public if inspect.isfunction(inspect.unwrap(tool)) and tool.__module__ == _TOOLS]
    if not tools:
        raise PagefaultError(f"{path} defines no functions")
    return tools

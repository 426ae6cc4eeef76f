"""Reads what models really write: JSON amid prose, code in fences, and reasoning before either."""

import json
import re
import textwrap
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

import msgspec

from ...memory.text import well_formed
from .prompts import GIVES_UP

MOST_OBJECTS = 200
"""Each opening brace costs a parse."""

_FENCED = re.compile(r"^[ \t]*```[^\n`]*\n(.*?)(?:```[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)

Value = TypeVar("Value")


class Rejected(Exception):
    """Why a reply, a skill or a run will not do, in words for both the model and the person."""


def without_reasoning(reply: str) -> str:
    return reply.rpartition("</think>")[2].strip().replace("\r\n", "\n")


def giving_up(reply: str) -> str | None:
    """The reason, if the model says that it cannot do the task."""
    if not reply.lstrip("*\"'` ").upper().startswith(GIVES_UP):
        return None
    return clipped(reply.partition(":")[2].strip("* ")) or "the model gave up"


def clipped(text: str, length: int = 300) -> str:
    return well_formed(text if len(text) <= length else f"{text[:length]}…")


def read_json(reply: str, read: Callable[[dict[str, Any]], Value]) -> Value:
    """The last object that `read` does not reject, since a model may quote the format before it answers."""
    rejection = Rejected("the reply holds no JSON object")
    for brace in reversed(list(islice(re.finditer(r"\{", reply), MOST_OBJECTS))):
        try:
            with suppress(ValueError, msgspec.DecodeError, RecursionError):
                end = json.JSONDecoder().raw_decode(reply, brace.start())[1]
                # Read again strictly, since the standard decoder lets NaN and half characters through.
                return read(msgspec.json.decode(reply[brace.start() : end]))
        except Rejected as error:
            rejection = error
    raise rejection


def read_code(reply: str) -> str:
    """The last fenced block that defines a function, or else the whole reply."""
    blocks = [block for block in _FENCED.findall(reply) if "def " in block]
    return textwrap.dedent(blocks[-1] if blocks else reply)

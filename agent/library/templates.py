"""Workflow templates: what one holds, and how its references and placeholders become arguments."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple, cast

import msgspec
from msgspec import Struct

from ...tracing.emit.content import as_text, json_text
from .replies import Rejected
from .terms import Item

NUMBER = re.compile(r"(?<![\w.])-?\d{1,30}(?:,\d{3}(?!\d)){0,9}(?:\.\d{1,30})?(?!\d|\.\d)")
REFERENCE = re.compile(r"\{step_(\d{1,4})((?:\.[\w -]+)*)\}")
"""A step's result or a part of it: {step_1}, {step_2.price}, {step_2.items.0}, or {step_3.number} for text."""

MOST_PARTS = 10_000

_KEY = re.compile(r"[\w -]+")


class Step(Struct, frozen=True):
    tool: str
    arguments: dict[str, Any]
    """Every text in it is a `{placeholder}` or a reference."""


class Done(NamedTuple):
    """A tool call that succeeded."""

    tool: str
    arguments: dict[str, Any]
    result: Any


class Workflow(Item, frozen=True, kw_only=True):
    steps: list[Step]
    example: dict[str, Any]
    """The placeholders' values in the run that it came from."""
    tools: dict[str, str]
    """A digest of each tool's definition at that time."""
    failures: int = 0
    """Since it last worked."""

    @property
    def body(self) -> str:
        return "[\n" + ",\n".join(f"  {json_text(step)}" for step in self.steps) + "\n]"

    @property
    def outline(self) -> dict[str, object]:
        return {"name": self.name, "description": self.description, "steps": self.steps}

    def outputs(self, run: Sequence[Done]) -> list[Done]:
        """The steps whose results no later step takes. With no model to word an answer, they are the answer."""
        taken = {int(found[1]) for found in REFERENCE.finditer(json_text([self.steps, self.example]))}
        unused = [done for number, done in enumerate(run, 1) if number not in taken and done.result is not None]
        return unused or list(run[-1:])

    def arguments(self, shape: Any, values: Mapping[str, Any], run: Sequence[Done]) -> Any:
        """Fills in a step's arguments. Braces in a task or in a result stay text."""
        if isinstance(shape, dict):
            return {key: self.arguments(part, values, run) for key, part in cast(dict[str, Any], shape).items()}
        if isinstance(shape, list):
            return [self.arguments(part, values, run) for part in cast(list[Any], shape)]
        if not isinstance(shape, str):
            return shape
        if reference := REFERENCE.fullmatch(shape):
            return _resolved(reference, run)
        value = values[shape[1:-1]]
        if not references(self.example[shape[1:-1]]):
            return value
        return REFERENCE.sub(lambda reference: as_text(_resolved(reference, run)), as_text(value))


def references(value: object) -> set[str]:
    return {found[0] for found in REFERENCE.finditer(as_text(value))}


def _resolved(reference: re.Match[str], run: Sequence[Done]) -> Any:
    found = parts(run[int(reference[1]) - 1].result)
    if reference[2] not in found:
        raise Rejected(f"the result of step {reference[1]} has no {reference[2][1:]}")
    return found[reference[2]]


def parts(result: Any) -> dict[str, Any]:
    """All that a reference can name within a result, by path."""
    return dict(islice(_parts(result, ""), MOST_PARTS))


def _parts(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    yield path, value
    inner: Any = _structure(value) if isinstance(value, str) else value
    if isinstance(inner, dict | list):
        members: Any = cast(Any, inner).items() if isinstance(inner, dict) else enumerate(cast(Any, inner))
        for key, member in members:
            if _KEY.fullmatch(str(key)):
                yield from _parts(member, f"{path}.{key}")
    elif isinstance(value, str) and number_in(value) is None and len(found := NUMBER.findall(value)) == 1:
        yield f"{path}.number", number_in(found[0])


def _structure(text: str) -> Any:
    """Many tools give their result as JSON text."""
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return None


def number_in(value: object) -> float | None:
    """The number that a value is, or that a text spells from end to end."""
    if isinstance(value, str):
        text = value.strip().replace(",", "")
        return (float(text) if "." in text else int(text)) if NUMBER.fullmatch(value.strip()) else None
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def same(one: object, other: object) -> bool:
    first, second = number_in(one), number_in(other)
    if first is None or second is None:
        return json_text(one) == json_text(other)
    if isinstance(first, int) and isinstance(second, int):
        return first == second
    return abs(Fraction(first) - Fraction(second)) * 10**12 <= abs(first)


def mentions(text: str, value: object) -> list[tuple[int, int]]:
    """Where the text has the value: a number however it is written, or whole words in any letter case."""
    if number_in(value) is not None:
        return [found.span() for found in NUMBER.finditer(text) if same(found[0], value)]
    words = as_text(value).strip()
    if not words or words.lower() not in text.lower():
        return []
    return [found.span() for found in re.finditer(rf"(?<!\w){re.escape(words)}(?!\w)", text, re.IGNORECASE)]

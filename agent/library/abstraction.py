"""Turns a successful run into a template by tracing each argument to the task or to an earlier result.

No model is asked, so the template is exactly what was run. A run that cannot be traced is rejected: its template would
give wrong answers without failing.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, cast

from ...tracing.emit.content import as_text
from .replies import Rejected, clipped
from .templates import NUMBER, REFERENCE, Done, Step, mentions, number_in, parts, references, same

Span = tuple[int, int]


class Abstraction:
    def __init__(self, task: str, run: Sequence[Done]) -> None:
        self.steps: list[Step] = []
        self.example: dict[str, Any] = {}
        self._task = task
        self._placed: dict[Span, str] = {}
        """The placeholder for each stretch of the task."""
        self._results: list[dict[str, Any]] = []
        self._unused: list[int] = []
        self._untraced: dict[int, object] = {}
        for number, done in enumerate(run, 1):
            self.steps.append(Step(done.tool, {key: self._shape(v, key) for key, v in done.arguments.items()}))
            self._results.append(parts(done.result))
            if done.result is not None:
                self._unused.append(number)
        for number, value in self._untraced.items():
            if self._unused and self._unused[0] < number:
                raise Rejected(
                    f"{_quoted(value)} in step {number} is neither in the task nor in a result, "
                    f"and the model may have worked it out from step {self._unused[0]}"
                )

    @property
    def description(self) -> str:
        return _replaced(self._task, {span: f"{{{name}}}" for span, name in self._placed.items()})

    def _shape(self, value: Any, key: str) -> Any:
        if value is None or isinstance(value, bool):
            return value
        spots = mentions(self._task, value)
        free = [spot for spot in spots if not _overlaps(spot, list(self._placed))]
        is_number = number_in(value) is not None
        # A name that the task gives is the task's, even if a result repeats it. Equal numbers may be a coincidence.
        if (is_number or not spots) and (sources := self._sources(value)):
            if free:
                raise Rejected(f"{_quoted(value)} could have come from the task or from a result")
            return self._refer(sources, key)
        if isinstance(value, dict):
            return {name: self._shape(part, name) for name, part in cast(dict[str, Any], value).items()}
        if isinstance(value, list):
            return [self._shape(part, key) for part in cast(list[Any], value)]
        if references(value):
            raise Rejected(f"{_quoted(value)} would be taken for a reference")
        placed = [self._placed[spot] for spot in spots if spot in self._placed]
        if placed and not (is_number and free):
            return f"{{{placed[-1]}}}"
        name = next(name for name in _names(key) if name not in self.example)
        self.example[name] = value
        if free:
            self._placed |= dict.fromkeys(free[:1] if is_number else free, name)
        elif not spots:
            self._untraced[len(self.steps) + 1] = value
            if isinstance(value, str):
                self.example[name] = self._with_references(value)
        return f"{{{name}}}"

    def _sources(self, value: object) -> list[tuple[int, str]]:
        return [
            (number, path)
            for number, result in enumerate(self._results, 1)
            for path, part in result.items()
            if same(part, value)
        ]

    def _refer(self, sources: list[tuple[int, str]], key: str) -> str:
        """To the oldest result that nothing has taken yet, or else to the newest."""
        steps = [number for number, _ in sources]
        step = next((number for number in steps if number in self._unused), steps[-1])
        paths = [path for number, path in sources if number == step]
        paths = [path for path in paths if path.endswith(f".{key}")] or paths
        if len(paths) > 1:
            raise Rejected(f"step {step} gave the same value as {paths[0][1:]} and as {paths[1][1:]}")
        if step in self._unused:
            self._unused.remove(step)
        return f"{{step_{step}{paths[0]}}}"

    def _with_references(self, text: str) -> str:
        """For results within a longer text, as in "12.5 * 3". The model writes the rest anew for each task."""
        values = (part for result in self._results for part in result.values())
        wanted = {as_text(v): v for v in values if number_in(v) is not None or (isinstance(v, str) and len(v) > 2)}
        found: dict[Span, str] = {}
        for _, value in sorted(wanted.items(), key=lambda pair: -len(pair[0])):
            for spot in mentions(text, value):
                if not _overlaps(spot, list(found)) and not mentions(self._task, value):
                    found[spot] = self._refer(self._sources(value), "")
        return _replaced(text, found)


def has_new_number(answer: str, task: str, run: Sequence[Done]) -> bool:
    """Whether the answer has a figure that is not in the task or the run, even rounded or without its sign."""
    texts = (as_text(part) for done in run for part in (done.arguments, done.result))
    known = {abs(number_in(found) or 0) for text in (task, *texts) for found in NUMBER.findall(text)}
    for found in set(NUMBER.findall(answer)):
        said, places = abs(number_in(found) or 0), len(found.partition(".")[2])
        if said not in known and not any(abs(said - number) <= 0.51 * 10**-places for number in known):
            return True
    return False


def _names(key: str) -> Iterator[str]:
    name = re.sub(r"\W", "_", key) or "value"
    candidates = (name if number == 1 else f"{name}{number}" for number in count(1))
    return (f"the_{each}" if REFERENCE.fullmatch(f"{{{each}}}") else each for each in candidates)


def _overlaps(span: Span, others: list[Span]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in others)


def _replaced(text: str, replacements: dict[Span, str]) -> str:
    for (start, end), new in sorted(replacements.items(), reverse=True):
        text = text[:start] + new + text[end:]
    return text


def _quoted(value: object) -> str:
    return f'"{clipped(as_text(value), 60)}"'

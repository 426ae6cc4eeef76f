"""What the stand-in can make out in one request."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast, get_args

import msgspec

from ...memory.messages import Message
from ...memory.text import sentences
from ..defaults import Event
from ..prompts import SUMMARY_HEADING

_LABEL = re.compile(r"\[([^\]\n]{1,200})\] ")
_QUESTION_OPENING = re.compile(r"(?i)(?:please )?(?:remind me|tell me|read me|give me|look up|find|search)\b")

_WITHIN_A_TURN = ("heartbeat", "memory_pressure")

USER = "user"


class Statement(NamedTuple):
    text: str
    source: str
    """`user`, `core`, `summary`, `note`, `tool` or a document's title."""


class Step(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    result: dict[str, Any]


def is_question(sentence: str) -> bool:
    return sentence.rstrip("\"') ").endswith("?") or bool(_QUESTION_OPENING.match(sentence))


def statements(text: str, source: str) -> list[Statement]:
    """A passage that opens with a label, such as `[user]`, has that as its source."""
    if label := _LABEL.match(text):
        text, source = text[label.end() :], label[1]
    return [Statement(found, source) for found in sentences(text) if not is_question(found) and found[0] != "#"]


def _as_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return cast(dict[str, Any], value) if isinstance(value, dict) else {}


def _notice_type(message: Message) -> str | None:
    kind = _as_object(message.text).get("type")
    return kind if message.role == "user" and kind in (*_WITHIN_A_TURN, *get_args(Event)) else None


class Scene:
    def __init__(self, prompt: Sequence[Message], tools: frozenset[str]) -> None:
        self.tools = tools
        self.system = prompt[0].text if prompt[0].role == "system" else ""
        starts = (i for i, m in enumerate(prompt) if m.role == "user" and _notice_type(m) not in _WITHIN_A_TURN)
        start = max(starts, default=len(prompt) - 1)
        self._earlier, self._turn = prompt[:start], prompt[start + 1 :]
        self.message = prompt[start].text
        self.event = _notice_type(prompt[start])
        self.event_message = str(_as_object(self.message).get("message", ""))
        self.under_pressure = any(_notice_type(message) == "memory_pressure" for message in self._turn)
        results = {message.tool_call_id: message.text for message in self._turn}
        self.steps = [
            Step(call.name, _as_object(call.arguments), _as_object(results.get(call.id, "")))
            for message in self._turn
            for call in message.tool_calls
        ]

    def steps_with(self, *tools: str) -> list[Step]:
        return [step for step in self.steps if step.tool in tools]

    def core_lines(self) -> list[str]:
        return self._lines_within("human")

    def told(self) -> list[Statement]:
        """What the user said before this turn and is still in the window, oldest first."""
        return [found for found in self._earlier_statements() if found.source == USER]

    def in_view(self) -> list[Statement]:
        """Least trusted first, since a tie goes to the last."""
        given = [found for line in self._lines_within("material") for found in statements(line, "note")]
        return [*given, *self._earlier_statements(), *(Statement(line, "core") for line in self.core_lines())]

    def _lines_within(self, tag: str) -> list[str]:
        section = self.system.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
        return [line for line in section.splitlines() if line.strip()]

    def _earlier_statements(self) -> Iterator[Statement]:
        for message in self._earlier:
            if message.role == "tool":
                yield from results_of(_as_object(message.text))
            elif message.text.startswith(SUMMARY_HEADING):
                yield from statements(message.text.removeprefix(SUMMARY_HEADING), "summary")
            elif message.role == "user" and not _notice_type(message):
                yield from statements(message.text, USER)


def results_of(result: dict[str, Any]) -> list[Statement]:
    """The statements in a search's results, the best hit's last. The stand-in's own words are no evidence."""
    try:
        hits = msgspec.convert(result.get("results"), list[dict[str, str]])
    except msgspec.ValidationError:
        return []
    found = (statement for hit in reversed(hits) for statement in statements(hit.get("content", ""), "note"))
    return [statement for statement in found if statement.source != "assistant"]

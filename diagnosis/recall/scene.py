"""What the agent had before it, and what it did, in one turn."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...tracing.conversation import Conversation, ModelCall, Turn
from ...tracing.events import LibraryStep, Search, Write
from ..findings import Place


@dataclass(frozen=True)
class Scene:
    conversation: Conversation
    turn: Turn
    question: int
    """The entry of the person's message. All entries before it are the history."""
    seen: NDArray[np.bool_]
    """For each entry of the history, whether it was in the prompt that answered."""
    supplied: list[tuple[Place, str]]
    """The rest of that prompt, and what the turn's searches returned."""
    searches: Sequence[Search]
    search_surprise: float
    used_other_tool: bool

    @property
    def unknown_answer(self) -> str | None:
        """Why the record does not show how the turn ended, if it does not."""
        if self.turn.answer is None and not self.turn.closed:
            return "The turn has no answer yet."
        return self.turn.gap.remedy if self.turn.gap and self.turn.gap.what == "answer" else None

    @property
    def unknown_prompt(self) -> str | None:
        """Why the agent may have had more than the record shows, if it may."""
        if self.turn.gap:
            return self.turn.gap.remedy
        unrecorded = not self.turn.calls and self.turn.answer is not None
        return "The model call that answered was not recorded." if unrecorded else None


class Activity:
    """A conversation's memory searches, writes and library steps, by turn."""

    def __init__(self, conversation: Conversation) -> None:
        self._events: defaultdict[int, list[Search | Write]] = defaultdict(list)
        for event in conversation.events:
            if isinstance(event, Search | Write):
                self._events[event.turn].append(event)
        self._library_turns = {event.turn for event in conversation.events if isinstance(event, LibraryStep)}
        self._searching_turns = sorted(turn for turn in self._events if self.searches(turn))

    def is_library_task(self, turn: Turn) -> bool:
        """A skill or a workflow did the turn's work, and no model was shown the conversation."""
        return not turn.calls and turn.number in self._library_turns

    def searches(self, turn: int) -> list[Search]:
        return [event for event in self._events.get(turn, ()) if isinstance(event, Search)]

    def tools(self, turn: int) -> set[str]:
        return {event.tool for event in self._events.get(turn, ())}

    def search_surprise(self, turn: int) -> float:
        """0 for no search. A search says less, down to nothing, the more of the turns before had one too."""
        return 1 - bisect_left(self._searching_turns, turn) / turn if self.searches(turn) else 0.0


def scene_of(conversation: Conversation, turn: Turn, question: int, activity: Activity) -> Scene:
    entries = conversation.entries
    calls = [conversation.calls[index] for index in turn.calls]
    runs = calls[-1].prompt if calls else _likely_prompt(conversation, turn, question)
    seen = np.zeros(max([question, *(stop for _, stop in runs)]), np.bool_)
    for start, stop in runs:
        seen[start:stop] = True

    searches = activity.searches(turn.number)
    listed = {search.result for search in searches if search.hits is not None}
    supplied: list[tuple[Place, str]] = [("recalled", hit.text) for search in searches for hit in search.hits or ()]
    results = {search.result for search in searches}
    for index in np.flatnonzero(seen).tolist():
        entry = entries[index]
        if entry.kind == "instructions":
            supplied.append(("core", entry.message.text))
        elif entry.kind == "summary" or (index > question and entry.kind == "injected"):
            supplied.append((entry.kind, entry.message.text))
        elif index > question and entry.kind == "tool_result" and index not in listed:
            supplied.append(("recalled" if index in results else "window", entry.message.text))

    # The last call's tool, if any, is the one that delivers the answer.
    used = {tool.name for call in calls[:-1] for index in call.output for tool in entries[index].message.tool_calls}
    surprise, used_other = activity.search_surprise(turn.number), bool(used - activity.tools(turn.number))
    return Scene(conversation, turn, question, seen[:question], supplied, searches, surprise, used_other)


def _likely_prompt(conversation: Conversation, turn: Turn, question: int) -> list[tuple[int, int]]:
    """For a question that no recorded call answered, as at the end of a log: the last prompt, moved on."""
    last = _last_call(conversation, turn)
    if last is None:
        return [(0, question)]
    entries = conversation.entries
    held = sorted({*last.prompt_entries(), *last.output})
    fixed = [index for index in held if entries[index].kind in ("instructions", "summary")]
    queue = [index for index in held if entries[index].kind not in ("instructions", "summary")]
    if conversation.window and conversation.window.unit == "messages":
        queue = queue[max(0, len(queue) - conversation.window.size + 1) :]
    return [(index, index + 1) for index in [*fixed, *queue]]


def _last_call(conversation: Conversation, turn: Turn) -> ModelCall | None:
    before = (conversation.turns[index] for index in range(turn.number - 2, -1, -1))
    return next((conversation.calls[each.calls[-1]] for each in before if each.calls), None)

"""Within one turn, the agent repeats a tool call that tells it nothing new."""

from collections import Counter
from collections.abc import Iterator

from ...tracing.conversation import Conversation, Turn
from ...tracing.events import Search
from ..findings import Finding
from .common import events, finding, tool_calls

REPEATS = 3
RUNAWAY_SEARCHES = 20


def check(conversation: Conversation) -> Iterator[Finding]:
    searches = Counter(search.turn for search in events(conversation, Search))
    for turn in conversation.turns:
        if len(turn.calls) < REPEATS:
            continue
        if repeat := _repeat(conversation, turn):
            call, tool = repeat
            message = f"The agent called {tool} {REPEATS} times with the same arguments, and learnt nothing in between."
            fix = "Answer a repeated call with a note that it was already made, and cap the tool rounds in a turn."
            yield finding(conversation, "tool_loop", turn.number, call, message, fix)
        elif searches[turn.number] >= RUNAWAY_SEARCHES:
            message = f"The agent searched its memory {searches[turn.number]:,} times in one turn."
            fix = "Cap the tool rounds in a turn, counting those that succeed too."
            yield finding(conversation, "tool_loop", turn.number, turn.calls[-1], message, fix)


def _repeat(conversation: Conversation, turn: Turn) -> tuple[int, str] | None:
    """A new call or a new result starts the count again: running the tests after each edit is no loop."""
    seen: set[tuple[str, str, tuple[str, ...]]] = set()
    counts = Counter[tuple[str, str]]()
    results: tuple[str, ...] = ()
    for position, index in enumerate(turn.calls):
        call = conversation.calls[index]
        if call.gap:
            return None
        # The last call's results were never sent to the model, so they taught it nothing either.
        if position + 1 < len(turn.calls) and call.output:
            results = _results(conversation, call.output[-1], turn.calls[position + 1])
        steps = {(asked.name, asked.arguments, results) for asked in tool_calls(conversation, call)}
        if not steps <= seen:
            seen |= steps
            counts.clear()
        for name, arguments, _ in sorted(steps):
            counts[name, arguments] += 1
            if counts[name, arguments] == REPEATS:
                return index, name
    return None


def _results(conversation: Conversation, asked_in: int, next_call: int) -> tuple[str, ...]:
    runs = conversation.calls[next_call].prompt
    added = (conversation.entries[index] for start, stop in runs for index in range(max(start, asked_in + 1), stop))
    return tuple(entry.message.text for entry in added if entry.kind == "tool_result")

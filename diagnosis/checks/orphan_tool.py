"""A prompt holds a tool result without its call, or a call without its result. Providers refuse such prompts."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...memory.messages import Message
from ...tracing.conversation import Conversation, ModelCall
from ..findings import Finding
from .common import agent_calls, finding


class Pair(NamedTuple):
    call: int | None
    result: int
    tool: str


def check(conversation: Conversation) -> Iterator[Finding]:
    # Only the edge of a run can part two entries, so each pair is filed under the edges that would.
    parted_by: defaultdict[int, list[Pair]] = defaultdict(list)
    unasked: list[Pair] = []
    for pair in _pairs(conversation):
        if pair.call is None:
            unasked.append(pair)
        else:
            for edge in range(pair.call + 1, pair.result + 1):
                parted_by[edge].append(pair)
    if not parted_by and not unasked:
        return
    examined: set[Pair] = set()
    for index, call in agent_calls(conversation):
        if call.gap:
            continue
        for pair in _suspects(call, parted_by, unasked):
            if pair in examined or (pair.call is not None and call.saw(pair.call) == call.saw(pair.result)):
                continue
            examined.add(pair)
            if message := _fault(conversation, call, pair):
                refused = f" The call failed: {call.error[:160]}" if call.error else " Most providers refuse this."
                fix = "Trim at turn boundaries, or evict a tool call together with all of its results."
                yield finding(conversation, "orphan_tool", call.turn, index, message + refused, fix)


def _pairs(conversation: Conversation) -> Iterator[Pair]:
    """A result belongs to the latest call with its id, since some providers use ids again or give none."""
    latest: dict[str | None, tuple[int, str]] = {}
    for index, entry in enumerate(conversation.entries):
        for asked in entry.message.tool_calls:
            latest[asked.id] = latest[None] = index, asked.name
        if entry.message.role == "tool":
            call, tool = latest.get(entry.message.tool_call_id, (None, "a tool"))
            yield Pair(call, index, tool)


def _suspects(call: ModelCall, parted_by: dict[int, list[Pair]], unasked: list[Pair]) -> Iterator[Pair]:
    for run in call.prompt:
        for edge in run:
            yield from parted_by.get(edge, ())
        if unasked:
            first, last = (bisect_left(unasked, edge, key=lambda pair: pair.result) for edge in run)
            yield from unasked[first:last]
            del unasked[first:last]


def _fault(conversation: Conversation, call: ModelCall, pair: Pair) -> str | None:
    """Reads the prompt itself, since either half may be there in a rewritten form, which is another entry."""
    indices = list(call.prompt_entries())
    prompt = [conversation.entries[index].message for index in indices]
    wanted = conversation.entries[pair.result].message.tool_call_id
    if pair.result in indices:
        before = (message for message in reversed(prompt[: indices.index(pair.result)]) if message.role != "tool")
        if not _may_ask(next(before, None), wanted) and not any(_asks(message, wanted) for message in prompt):
            return f"The prompt holds a result of {pair.tool}, but not the call that asked for it."
    elif wanted and not any(message.role == "tool" and message.tool_call_id in (wanted, None) for message in prompt):
        return f"The prompt holds a call of {pair.tool}, but not its result."
    return None


def _asks(message: Message, call_id: str | None) -> bool:
    return call_id is not None and any(asked.id == call_id for asked in message.tool_calls)


def _may_ask(message: Message | None, call_id: str | None) -> bool:
    """Some instrumentation leaves ids, or the tool calls themselves, out of the prompts that it records."""
    if message is None or message.role != "assistant":
        return False
    if not message.tool_calls:
        return not message.text
    return call_id is None or any(asked.id is None for asked in message.tool_calls)

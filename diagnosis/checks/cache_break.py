"""The head of the prompt keeps changing, so the provider's prompt cache cannot serve what follows it."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ...tracing.conversation import Conversation, ModelCall
from ...tracing.events import Write
from ..findings import Finding
from ..pricing import dollars, rates
from .common import agent_calls, events, finding, prompt_sizer

CACHE_MINIMUM = 1024
"""The shortest prefix that OpenAI and Anthropic cache, in tokens."""
CACHE_LIFE_NS = 10 * 60 * 10**9
WORTH_TOKENS = 256
STREAK = 3
"""So many breaks within so many turns are a habit, and not an edit."""


class Head(NamedTuple):
    """What comes before the history."""

    tools: int | None
    entries: tuple[int, ...]
    first_of_history: int | None


class Break(NamedTuple):
    call: int
    turn: int
    tokens: int
    """That a steady head would have let the cache serve."""
    was: str
    now: str


def check(conversation: Conversation) -> Iterator[Finding]:
    """Once a conversation, at the start of the first streak."""
    breaks = list(_breaks(conversation))
    streaks = zip(breaks, breaks[STREAK - 1 :], strict=False)
    first = next((start for start, end in streaks if end.turn - start.turn < STREAK), None)
    if first is None:
        return
    costs = [_cost(conversation.calls[each.call], each.tokens) for each in breaks]
    cost = sum(each for each in costs if each)
    price = f", which cost about {dollars(cost)}" if cost else ""
    message = (
        f'The start of the prompt changed on {len(breaks):,} calls, first from "{first.was}" to "{first.now}". '
        f"About {sum(each.tokens for each in breaks):,} tokens missed the prompt cache{price}."
    )
    fix = "Move what changes (clocks, counters, retrieved memory) after the history, and keep tools in a fixed order."
    yield finding(conversation, "cache_break", first.turn, first.call, message, fix)


def _breaks(conversation: Conversation) -> Iterator[Break]:
    size_of = prompt_sizer(conversation)
    large = [
        (index, call, _head(conversation, call))
        for index, call in agent_calls(conversation)
        if not call.gap and (call.usage.input or size_of(call)) >= CACHE_MINIMUM
    ]
    seen: set[int] = set()
    saved_in = {write.turn for write in events(conversation, Write)}
    for (_, before, old), (index, call, new) in pairwise(large):
        if old[:2] == new[:2] or call.start_ns - before.start_ns > CACHE_LIFE_NS or call.model != before.model:
            continue
        was, now = _text(conversation, old), _text(conversation, new)
        seen.add(hash(was))
        # A head that comes back, as when agents hand over, has a cache of its own. Saving to core is worth a miss.
        if hash(now) in seen or (call.core != before.core and not saved_in.isdisjoint((before.turn, call.turn))):
            continue
        start = _shared(was, now)
        end = _shared(was[start:][::-1], now[start:][::-1])
        head_tokens = sum(conversation.entries[entry].tokens for entry in old.entries)
        per_character = (head_tokens + (0 if old.tools is None else conversation.toolset_tokens[old.tools])) / max(
            1, len(was)
        )
        # Where the window slides, the history would have missed the cache anyway.
        history = size_of(before) - head_tokens if old.first_of_history == new.first_of_history else 0
        possible = round((start + end) * per_character) + history
        served = call.usage.cache_read or _cacheable(round(start * per_character))
        if (lost := _cacheable(min(possible, before.usage.input or possible)) - served) >= WORTH_TOKENS:
            yield Break(index, call.turn, lost, _around(was, start), _around(now, start))


def _head(conversation: Conversation, call: ModelCall) -> Head:
    entries: list[int] = []
    for index in call.prompt_entries():
        if conversation.entries[index].kind not in ("instructions", "injected"):
            return Head(call.tools, tuple(entries), index)
        entries.append(index)
    return Head(call.tools, tuple(entries), None)


def _text(conversation: Conversation, head: Head) -> str:
    schemas = () if head.tools is None else (tool.schema for tool in conversation.toolsets[head.tools])
    return "\n".join([*schemas, *(conversation.entries[index].message.text for index in head.entries)])


def _shared(one: str, other: str) -> int:
    """The length of their common start, found without a step of Python for each character."""
    return bisect_left(range(len(one)), True, key=lambda length: not other.startswith(one[: length + 1]))


def _cacheable(tokens: int) -> int:
    return tokens if tokens >= CACHE_MINIMUM else 0


def _around(text: str, position: int) -> str:
    start = max(position - 30, text.rfind("\n", 0, position) + 1)
    return text[start : position + 15].partition("\n")[0].strip()


def _cost(call: ModelCall, tokens: int) -> float | None:
    prices = rates(call.model, call.provider, call.start_ns)
    return tokens * (prices.input - prices.cache_read) if prices else None

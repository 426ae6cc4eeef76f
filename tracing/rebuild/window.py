"""Infers how an agent bounds its prompt from the sizes at which it evicts."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from ..conversation import Entry, WindowSetting
from ..dialects.observed import Call
from ..events import Event, PageOut, Summary

_SLACK = 2
"""A window falls short of its size where it starts on a question or drops a tool call with its result."""
_EVICTIONS_FOR_A_BUDGET = 2


class Sample(NamedTuple):
    """One of the agent's prompts."""

    messages: int
    tokens: int | None
    opens_turn: bool
    evicted: bool
    summarised: bool

    @classmethod
    def of(cls, events: list[Event], entries: Sequence[Entry], messages: int, opens_turn: bool, call: Call) -> Self:
        evicted = summarised = False
        for event in events:
            # Tool messages that last for one turn say nothing about the window.
            evicted |= isinstance(event, PageOut) and any(entries[e].kind in ("person", "reply") for e in event.entries)
            summarised |= isinstance(event, Summary)
        return cls(messages, call.usage.input, opens_turn, evicted, summarised)


def inferred_window(samples: Sequence[Sample]) -> WindowSetting | None:
    full = [sample.messages for sample in samples if sample.evicted and sample.opens_turn]
    if full and not any(sample.summarised for sample in samples):
        size = max(full)
        steady = sum(messages >= size - _SLACK for messages in full) >= 0.9 * len(full) and 2 * full.count(size) >= len(
            full
        )
        if steady and all(sample.messages <= size for sample in samples if sample.opens_turn):
            return WindowSetting("messages", size)
    tokens = [sample.tokens for sample in samples if sample.tokens]
    if tokens and sum(sample.evicted for sample in samples) >= _EVICTIONS_FOR_A_BUDGET:
        return WindowSetting("tokens", max(tokens))
    return None

"""The numbers that the person stated, and where each was at each step, whichever text carried it."""

from collections.abc import Hashable, Iterator
from itertools import groupby

from msgspec import Struct

from ...diagnosis.recall.quantities import Quantity, quantities
from ...tracing.conversation import Conversation
from ...tracing.events import Search
from .places import Places, Stay, Tier
from .steps import Timeline


class Number(Struct):
    text: str
    said: list[int]
    """The person's messages that state it."""
    born: int
    stays: list[Stay]


def numbers_said(conversation: Conversation, timeline: Timeline, places: Places) -> list[Number]:
    numbers: dict[Hashable, Number] = {}
    for index, entry in enumerate(conversation.entries):
        if entry.kind == "person":
            for identity, quantity in _distinct(entry.message.text).items():
                numbers.setdefault(identity, Number(quantity.text, [], places.born[index], [])).said.append(index)
    for text, stays in _carriers(conversation, timeline, places) if numbers else ():
        for identity in _distinct(text).keys() & numbers.keys():
            numbers[identity].stays += stays
    return list(numbers.values())


def _distinct(text: str) -> dict[Hashable, Quantity]:
    """Stricter than `Quantity.matches`, by which a bare 12 would join "12 days" to "$12"."""
    return {(found.dimension, found.magnitude, found.parts): found for found in reversed(quantities(text))}


def _carriers(conversation: Conversation, timeline: Timeline, places: Places) -> Iterator[tuple[str, list[Stay]]]:
    """Every text that was ever in the prompt, but for the instructions, with when and as what."""
    results = {event.result for event in conversation.events if isinstance(event, Search)}
    for index, stays in places.in_prompt.items():
        entry = conversation.entries[index]
        if entry.kind != "instructions":
            recalled = index in results or entry.kind == "injected"
            tier: Tier = "summary" if entry.kind == "summary" else "recalled" if recalled else "window"
            yield entry.message.text, [stay._replace(tier=tier) for stay in stays]
    recorded = [(step, call.core) for step, call in timeline.agent_calls() if call.prompt]
    changes = [next(same) for _, same in groupby(recorded, key=lambda pair: pair[1])]
    for (start, core), (stop, _) in zip(changes, [*changes[1:], (len(timeline), None)], strict=False):
        for block in () if core is None else conversation.cores[core]:
            yield block.text, [Stay(start, stop, "core")]

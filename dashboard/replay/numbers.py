"""The numbers that the person stated, and where each was at each step, whichever text carried it."""

import re
from collections.abc import Hashable, Iterator
from itertools import groupby

from msgspec import Struct

from ...diagnosis.recall.quantities import Quantity, quantities
from ...tracing.conversation import Conversation
from ...tracing.events import Search
from .places import Places, Stay, Tier
from .steps import Timeline

MOST_IN_A_MESSAGE = 20
"""More than this is a pasted log or table."""

_DIGITS = re.compile(r"\d+")
_BREAK = re.compile(r"[.!?] |\n")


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
            for quantity in quantities(entry.message.text)[:MOST_IN_A_MESSAGE]:
                number = Number(quantity.text, [], places.born[index], [])
                numbers.setdefault(_identity(quantity), number).said.append(index)
    digits = set(_DIGITS.findall(" ".join(number.text for number in numbers.values())))
    for text, stays in _carriers(conversation, timeline, places, digits) if numbers else ():
        for identity in set(map(_identity, quantities(text))) & numbers.keys():
            numbers[identity].stays += stays
    return list(numbers.values())


def _identity(quantity: Quantity) -> Hashable:
    """Stricter than `Quantity.matches`, by which a bare 12 would join "12 days" to "$12"."""
    return quantity.dimension, quantity.magnitude, quantity.parts


def _carriers(
    conversation: Conversation, timeline: Timeline, places: Places, digits: set[str]
) -> Iterator[tuple[str, list[Stay]]]:
    """Every text that was ever in the prompt, but for the instructions, with when and as what."""
    results = {event.result for event in conversation.events if isinstance(event, Search)}
    for index, stays in places.in_prompt.items():
        entry = conversation.entries[index]
        text, recalled = entry.message.text, index in results or entry.kind == "injected"
        if entry.kind in ("person", "summary") or recalled:
            tier: Tier = "recalled" if recalled else "summary" if entry.kind == "summary" else "window"
            yield text, [stay._replace(tier=tier) for stay in stays]
        elif entry.kind != "instructions":
            # Replies are most of the text, so only their sentences that repeat a number's digits are read.
            repeating = (part for part in _BREAK.split(text) if not digits.isdisjoint(_DIGITS.findall(part)))
            yield "\n".join(repeating), stays
    recorded = [(step, call.core) for step, call in timeline.agent_calls() if call.prompt]
    changes = [next(same) for _, same in groupby(recorded, key=lambda pair: pair[1])]
    for (start, core), (stop, _) in zip(changes, [*changes[1:], (len(timeline), None)], strict=False):
        for block in () if core is None else conversation.cores[core]:
            yield block.text, [Stay(start, stop, "core")]

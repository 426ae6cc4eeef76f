"""What each prompt's tokens were spent on."""

from collections.abc import Iterable
from itertools import accumulate

from msgspec import Struct

from ..tracing.conversation import Conversation, EntryKind, ModelCall

PARTS = ("instructions", "tools", "core", "summary", "window", "tool_results")

_PART_OF: dict[EntryKind, str] = {
    "instructions": "instructions",
    "injected": "instructions",
    "summary": "summary",
    "person": "window",
    "reply": "window",
    "tool_call": "window",
    "notice": "window",
    "tool_result": "tool_results",
}


class TokenParts(Struct, frozen=True):
    parts: dict[str, int]
    """By `PARTS`. The split is always our estimate. All are 0 where no part of the prompt was recorded."""
    total: int
    reported: bool
    """The total is the provider's count, not ours."""
    unrecorded: int = 0
    """Tokens that the provider counted and the trace does not show. With the parts, they make up the total."""


class PromptSum:
    """Adds up one number for each entry over any call's prompt, in time that does not grow with the prompt."""

    def __init__(self, values: Iterable[int]) -> None:
        self._before = [0, *accumulate(values)]

    def of(self, call: ModelCall) -> int:
        before = self._before
        return sum([before[stop] - before[start] for start, stop in call.prompt])


def token_parts(conversation: Conversation) -> list[TokenParts]:
    """One for each model call."""
    sums = {
        part: PromptSum(entry.tokens if _PART_OF[entry.kind] == part else 0 for entry in conversation.entries)
        for part in set(_PART_OF.values())
    }
    toolsets, cores = conversation.toolset_tokens, conversation.core_tokens

    found: list[TokenParts] = []
    for call in conversation.calls:
        parts = {part: sums[part].of(call) if part in sums else 0 for part in PARTS}
        parts["tools"] = 0 if call.tools is None else toolsets[call.tools]
        parts["core"] = 0 if call.core is None else min(cores[call.core], parts["instructions"])
        parts["instructions"] -= parts["core"]
        found.append(_reconcile(parts, call))
    return found


def _reconcile(parts: dict[str, int], call: ModelCall) -> TokenParts:
    counted, reported = sum(parts.values()), call.usage.input
    if reported is None:
        return TokenParts(parts, counted, reported=False)
    if not counted or (reported > counted and call.gap is not None and call.gap.what != "answer"):
        return TokenParts(parts, reported, reported=True, unrecorded=reported - counted)
    # Rounding the running total, and not each part, makes the parts add up exactly.
    edges = [round(running * reported / counted) for running in accumulate(parts.values())]
    scaled = {part: edge - previous for part, edge, previous in zip(parts, edges, [0, *edges], strict=False)}
    return TokenParts(scaled, reported, reported=True)

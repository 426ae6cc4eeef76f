"""Counts a request once where two instrumentations, or an outer and an inner span, both recorded it."""

from collections.abc import Iterable

from msgspec.structs import astuple, replace

from ..conversation import Usage
from ..dialects.observed import Call

_LOOK_BACK = 8


def without_copies(calls: Iterable[Call]) -> list[Call]:
    """Takes calls in order of their start."""
    kept: list[Call] = []
    latest_end = -1
    for call in calls:
        recent = range(len(kept) - 1, max(len(kept) - _LOOK_BACK, 0) - 1, -1) if call.start_ns <= latest_end else ()
        for position in recent:
            if _same_request(kept[position], call):
                kept[position] = _merged(kept[position], call)
                break
        else:
            kept.append(call)
        latest_end = max(latest_end, call.end_ns)
    return kept


def _same_request(outer: Call, inner: Call) -> bool:
    if inner.start_ns > outer.end_ns or (inner.within and inner.within != outer.within and not inner.response_id):
        return False
    if outer.scope == inner.scope and (inner.start_ns == outer.end_ns or inner.end_ns > outer.end_ns):
        return False
    if outer.response_id and outer.response_id == inner.response_id:
        return True
    if outer.scope == inner.scope or inner.start_ns == outer.end_ns:
        return False
    # A framework may have no id for the response, or one of its own making.
    if outer.prompt and inner.prompt:
        return outer.prompt[-1].text == inner.prompt[-1].text
    return not (outer.response_id and inner.response_id) and inner.end_ns <= outer.end_ns


def _merged(outer: Call, inner: Call) -> Call:
    """The outer one's identity, and the content of whichever lacks less."""
    content = min(outer, inner, key=lambda call: (call.prompt is None, call.gap is not None))
    counts = zip(*(astuple(call.usage) for call in (outer, inner)), strict=True)
    return replace(
        outer,
        prompt=content.prompt,
        continues=content.continues,
        lost=content.lost,
        gap=content.gap,
        output=content.output or outer.output or inner.output,
        usage=Usage(*(first if first is not None else second for first, second in counts)),
        model=outer.model or inner.model,
        provider=outer.provider or inner.provider,
        response_id=outer.response_id or inner.response_id,
        previous_response_id=outer.previous_response_id or inner.previous_response_id,
        tools=outer.tools or inner.tools,
        purpose=outer.purpose or inner.purpose,
    )

"""The spans that a report embeds: only those of its conversation, and without the prompts that it already holds."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import msgspec

from ...tracing.conversation import Conversation
from ...tracing.dialects.identity import stated_conversation
from ...tracing.spans import Attributes, Span

LONGEST_VALUE = 600
MOST_EVENTS = 8
# Some dialects flatten a prompt into attributes such as `llm.input_messages.41.message.content`.
_LATER_LIST_ITEM = re.compile(r"\.([3-9]|\d{2,})(\.|$)")


class _Kept(NamedTuple):
    conversation: str | None
    span: dict[str, Any]


def report_traces(conversation: Conversation, spans: Iterable[Span]) -> dict[str, list[dict[str, Any]]]:
    """By trace id, in the shape of `/api/traces`."""
    wanted = {call.trace_id for call in conversation.calls}
    traces: dict[str, dict[str, _Kept]] = defaultdict(dict)
    for span in spans:
        if span.trace_id in wanted:
            traces[span.trace_id][span.span_id] = _Kept(stated_conversation(span.attributes), _abridged(span))
    return {trace_id: _own(trace.values(), conversation.key.id) for trace_id, trace in traces.items()}


def _own(trace: Collection[_Kept], conversation_id: str) -> list[dict[str, Any]]:
    """A batch job may put many people's conversations in one trace, and a report is made to be passed on."""
    if all(stated in (None, conversation_id) for stated, _ in trace):
        return [span for _, span in trace]
    unstated_children: dict[str | None, list[dict[str, Any]]] = defaultdict(list)
    for stated, span in trace:
        if stated is None:
            unstated_children[span["parent_id"]].append(span)
    own = [span for stated, span in trace if stated == conversation_id]
    for span in own:
        own += unstated_children.pop(span["span_id"], ())
    return own


def _abridged(span: Span) -> dict[str, Any]:
    attributes = _shortened(span.attributes)
    events = span.events[-MOST_EVENTS:]
    return msgspec.structs.asdict(span) | {
        "attributes": attributes,
        "events": [{"name": event.name, "attributes": _shortened(event.attributes)} for event in events],
        # The resource is left out: it names hosts and command lines.
        "origin": {"service": span.origin.service, "scope": span.origin.scope},
        "left_out": len(span.attributes) - len(attributes) + len(span.events) - len(events),
    }


def _shortened(attributes: Attributes) -> Attributes:
    return {name: _cut(value) for name, value in attributes.items() if not _LATER_LIST_ITEM.search(name)}


def _cut(value: Any) -> Any:
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    if len(text) <= LONGEST_VALUE:
        return value
    return f"{text[:LONGEST_VALUE]}… ({len(text) - LONGEST_VALUE:,} more characters are not in the report)"

"""GenAI content that travels beside the span: one event for the whole call, or the older one event a message."""

from typing import Any

from .. import names
from ..spans import Attributes, Span
from .observed import Trace
from .values import as_dict, decoded, text_of

_DETAILS = "gen_ai.client.inference.operation.details"
_CHOICE = "gen_ai.choice"
_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "developer", "user", "assistant", "tool")}


def attributes_from_events(span: Span, trace: Trace) -> Attributes:
    """What the span's log records and events say, as the attributes that the span could have had."""
    events = [(event.time_ns, event.name, event.attributes) for event in span.events]
    for record in trace.logs.get(span.span_id, ()):
        events.append((record.time_ns, record.event_name, record.attributes | as_dict(decoded(record.body))))

    attributes: Attributes = {}
    prompt: list[Any] = []
    choices: list[Any] = []
    seen: set[tuple[int, str, str]] = set()
    for time_ns, name, fields in sorted(events, key=lambda event: event[0]):
        if name == _DETAILS:
            attributes |= fields
        elif name == "gen_ai.content.prompt":
            attributes[names.INPUT_MESSAGES] = fields.get("gen_ai.prompt")
        elif name == "gen_ai.content.completion":
            attributes[names.OUTPUT_MESSAGES] = fields.get("gen_ai.completion")
        elif (name in _ROLES or name == _CHOICE) and (identity := (time_ns, name, text_of(fields))) not in seen:
            seen.add(identity)  # a log record has no id by which to know a resent one
            fields = as_dict(decoded(fields.get("gen_ai.event.content"))) or fields
            if name == _CHOICE:
                message = decoded(fields.get("message"))
                choices.append(
                    {"finish_reason": fields.get("finish_reason")} | (as_dict(message) or {"content": message})
                )
            else:
                prompt.append({"role": _ROLES[name]} | fields)
    if prompt:
        attributes.setdefault(names.INPUT_MESSAGES, prompt)
    if choices:
        attributes.setdefault(names.OUTPUT_MESSAGES, choices)
    return attributes

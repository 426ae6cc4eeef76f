"""Turns a list of messages, and what each model call saw of it, into spans. `dialects/transcript.py` reads them."""

import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ...memory.messages import Message
from .. import names
from ..dialects import transcript
from ..dialects.values import text_of
from ..otlp.read import TracesRequest
from .building import Json, attributes, digest, traces

_STEP_NS = 1000


class Call(NamedTuple):
    reply: int
    """The position of the message that the model wrote; one past the last where it never answered."""
    prompt: list[tuple[int, int]]
    """Half-open runs of positions."""
    model: str | None
    start_ns: int | None = None
    end_ns: int | None = None


class Transcript(NamedTuple):
    importer: str
    name: str
    messages: Sequence[Message]
    calls: Sequence[Call]
    tools: Sequence[Any] = ()
    user: str | None = None
    agent: str | None = None
    context_limit: int | None = None


def spans_for(chat: Transcript) -> TracesRequest:
    """Its id is its name and a hash of its content, so that two logs of one name stay apart."""
    from ..emit.content import messages_json  # loads the OpenTelemetry SDK, which reading OTLP files does not need

    trace_id = digest(chat.importer, chat.messages, chat.calls, chat.tools, chat.user, size=16)
    shared = attributes(
        {
            names.OPERATION: names.CHAT,
            names.CONVERSATION: f"{chat.name}-{trace_id.hex()[:8]}",
            names.USER: chat.user,
            names.AGENT: chat.agent,
            names.TOOL_DEFINITIONS: text_of(chat.tools) if chat.tools else None,
            names.CONTEXT_LIMIT: chat.context_limit,
        }
    )
    spans: list[Json] = []
    written = 0
    # A log with no times is dated by its import. The times only ever rise, since they put the calls in order.
    end_ns = next((call.start_ns for call in chat.calls if call.start_ns), time.time_ns()) - _STEP_NS
    for number, call in enumerate(chat.calls, 1):
        start_ns = max(call.start_ns or 0, end_ns + _STEP_NS)
        end_ns = max(call.end_ns or 0, start_ns)
        reply = chat.messages[call.reply : call.reply + 1]
        own = {
            names.REQUEST_MODEL: call.model,
            transcript.FIRST: written,
            transcript.MESSAGES: messages_json(chat.messages[written : call.reply]),
            transcript.PROMPT: [edge for run in call.prompt for edge in run],
            names.OUTPUT_MESSAGES: messages_json(reply) if reply else None,
        }
        written = call.reply
        spans.append(
            {
                "trace_id": trace_id,
                "span_id": digest(trace_id, number, size=8),
                "name": f"{names.CHAT} {call.model or ''}".strip(),
                "start_time_unix_nano": start_ns,
                "end_time_unix_nano": end_ns,
                "attributes": shared + attributes(own),
            }
        )
    return traces(chat.importer, chat.importer, spans)


def runs_of(positions: Iterable[int]) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for position in positions:
        start = runs.pop()[0] if runs and runs[-1][1] == position else position
        runs.append((start, position + 1))
    return runs

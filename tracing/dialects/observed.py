"""What a dialect makes of a span. A dialect only translates: all inference is left to `tracing.rebuild`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from ...memory.messages import Message
from ..conversation import Block, Gap, Purpose, Tool, Usage, WindowSetting
from ..events import Event, Hit, MemoryStore
from ..spans import LogRecord, Span

MemoryRole = Literal["search", "write"]
Lost = Literal["start", "end"]

NO_USAGE = Usage()
NO_REPLY = Message("assistant")
"""The output of a call that is known to have said nothing."""


class Observation(Struct, kw_only=True, gc=False):
    """These fields are filled in from the span after the dialect has read it."""

    trace_id: str = ""
    span_id: str = ""
    start_ns: int = 0
    end_ns: int = 0
    error: str | None = None
    within: str | None = None
    """The span of the tool inside which it happened."""


class Call(Observation, kw_only=True, gc=False):
    """One span's account of a request to a model."""

    prompt: tuple[Message, ...] | None = None
    """None where it was not recorded."""
    output: Message | None = None
    """None where it was not recorded."""
    continues: bool = False
    """The model saw the previous prompt and its output, and `prompt` holds only what came after them. System
    messages at its start replace the earlier ones."""
    lost: Lost | None = None
    """Which end of the prompt was not recorded."""
    lost_messages: int = 0
    """How many, where that is known."""
    gap: Gap | None = None
    usage: Usage = NO_USAGE
    model: str | None = None
    provider: str | None = None
    response_id: str | None = None
    previous_response_id: str | None = None
    finish_reason: str | None = None
    tools: tuple[Tool, ...] | None = None
    purpose: Purpose | None = None
    core: tuple[Block, ...] | None = None
    agent_estimate: int | None = None
    context_limit: int | None = None

    # From the span's place in its trace.
    scope: str = ""
    run_start_ns: int | None = None
    """When the agent run or request around it began; None for a call that is its own root."""
    run_ended: bool = False


class ToolRun(Observation, kw_only=True, gc=False):
    """A tool, retriever or memory operation that ran."""

    name: str
    call_id: str | None = None
    description: str = ""
    arguments: str | None = None
    result: str | None = None
    role: MemoryRole | None = None
    """Set only where the span itself says that it is a memory operation."""
    store: MemoryStore | None = None
    text: str | None = None
    """The query, or what was written, where the span gives it apart from the arguments."""
    hits: list[Hit] | None = None


class Stated(Observation, kw_only=True, gc=False):
    """An event that the agent reports itself. Its `turn`, `call` and `time_ns` are worked out later."""

    event: Event
    messages: tuple[Message, ...] = ()
    """What a page-out removed."""


class Asked(Observation, kw_only=True, gc=False):
    """A turn that the agent reports itself. It matters where the turn has no model call on record."""

    question: Message | None
    answer: Message | None


class Settings(Observation, kw_only=True, gc=False):
    window: WindowSetting | None = None
    ranker: str | None = None
    run_group: str | None = None


@dataclass
class Trace:
    spans: dict[str, Span] = field(default_factory=dict[str, Span])
    """By span id."""
    logs: dict[str, list[LogRecord]] = field(default_factory=dict[str, list[LogRecord]])
    """By the id of the span that they belong to."""
    start_ns: int = 0
    scratch: dict[str, Any] = field(default_factory=dict[str, Any])
    """For a dialect to keep what it has worked out about the whole trace, under its own name."""

    def ancestors(self, span: Span) -> Iterator[Span]:
        """Nearest first."""
        for _ in self.spans:  # bounded, because parent ids can form a loop
            if (parent := self.spans.get(span.parent_id or "")) is None:
                return
            yield (span := parent)


Dialect = Callable[[Span, Trace], list[Observation] | None]
"""Returns None for a span that is not in its dialect. Spans are offered in order of their start."""

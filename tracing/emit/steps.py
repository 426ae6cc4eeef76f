"""Spans under way. The agent's thread starts them and notes what happened; the text is serialised later."""

import time
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from itertools import count
from typing import Any, Self

from opentelemetry import context, trace

from ...memory.messages import Message
from .. import names
from ..events import Hit
from .background import Background
from .content import AnyMessage, as_dict, as_text, messages_json, records_json, snapshot
from .guard import never_raises

Attributes = dict[str, Any]

_innermost: ContextVar["Step | None"] = ContextVar("pagefault_step", default=None)


def _known(attributes: Attributes) -> Attributes:
    return {name: value for name, value in attributes.items() if value is not None}


class Session:
    """What the steps of one conversation share within one process. With no `background`, the provider is the app's."""

    def __init__(self, tracer: trace.Tracer, background: Background | None, content: bool, shared: Attributes) -> None:
        self.tracer, self.background, self.content, self.shared = tracer, background, content, _known(shared)
        self.numbers = count(1)
        self.last_number = 0
        self.turn: Step | None = None


class Step:
    """A context manager around one span. An exception inside it marks the span as failed, and passes on."""

    kind = trace.SpanKind.INTERNAL

    def __init__(self, session: Session, name: str, attributes: Attributes) -> None:
        self._session, self._name, self._attributes = session, name, attributes
        self._deferred: list[Callable[[], Attributes]] = []
        self._span: trace.Span = trace.INVALID_SPAN
        self._outer: Step | None = None
        self._attached = self._failure = None

    def content(self, attributes: Callable[[], Attributes]) -> Self:
        """Adds attributes that hold conversation text. They are worked out off the agent's thread, if at all."""
        if self._session.content:
            self._deferred.append(attributes)
        return self

    @never_raises
    def fail(self, error: BaseException | str) -> None:
        """Marks the step as failed, for an error that the agent handles inside the block."""
        kind = "error" if isinstance(error, str) else type(error).__name__
        self._attributes[names.ERROR_TYPE] = kind
        # Servers quote the key that they refuse.
        private = not self._session.content or getattr(error, "status_code", None) in (401, 403)
        self._failure = kind if private else str(error) or kind

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if error is not None:
            self.fail(error)
        self._stop()

    @never_raises
    def _start(self) -> None:
        session = self._session
        self._attributes[names.SEQUENCE] = session.last_number = next(session.numbers)
        self._outer = _innermost.get()
        _innermost.set(self)
        # A thread pool does not inherit the context, so its steps fall back on the turn under way.
        parent = self._outer if self._outer and self._outer._session is session else session.turn
        if parent:
            within = trace.set_span_in_context(parent._span)
        else:
            within = context.Context() if session.background else None
        self._span = session.tracer.start_span(self._name, within, self.kind)
        if not session.background:
            # Only with the app's provider: its other spans must never get a parent that its backend does not receive.
            self._attached = context.attach(trace.set_span_in_context(self._span))

    @never_raises
    def _stop(self) -> None:
        self._end_ns = time.time_ns()
        _innermost.set(self._outer)
        if self._attached is not None:
            context.detach(self._attached)
        if self._session.background:
            self._session.background.submit(self._finish)
        else:
            self._finish()

    @never_raises
    def _finish(self) -> None:
        for attributes in self._deferred:
            self._resolve(attributes)
        self._span.set_attributes(self._session.shared | _known(self._attributes))
        if self._failure:
            self._span.set_status(trace.StatusCode.ERROR, self._failure.encode(errors="replace").decode())
        self._span.end(self._end_ns)

    @never_raises
    def _resolve(self, attributes: Callable[[], Attributes]) -> None:
        self._attributes |= attributes()


class TurnStep(Step):
    def reply(self, text: str) -> None:
        """What the person was told."""
        self.content(lambda: {names.OUTPUT_MESSAGES: messages_json([Message("assistant", text)], "stop")})

    def __enter__(self) -> Self:
        self._session.turn = None
        self._session.turn = super().__enter__()
        return self

    def _stop(self) -> None:
        self._attributes[names.LAST_SEQUENCE] = self._session.last_number
        self._session.turn = None
        super()._stop()


class ModelCallStep(Step):
    kind = trace.SpanKind.CLIENT

    @never_raises
    def response(self, completion: Any, kept: AnyMessage | None = None) -> None:
        """Takes the answer and the token counts from an OpenAI chat completion, as an object or a dict.

        `kept` is the answer as the agent keeps it, if it changes it first.
        """
        fields = as_dict(completion)
        choice = fields["choices"][0]
        usage: Attributes = fields.get("usage") or {}
        details: Attributes = usage.get("prompt_tokens_details") or {}
        self._attributes |= {names.RESPONSE_ID: fields.get("id"), names.RESPONSE_MODEL: fields.get("model")}
        self.output(
            kept or choice["message"],
            input_tokens=usage.get("prompt_tokens"),
            output_tokens=usage.get("completion_tokens"),
            cached_tokens=details.get("cached_tokens"),
            finish_reason=choice.get("finish_reason") or "stop",
        )

    @never_raises
    def output(
        self,
        message: AnyMessage | str,
        *,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        cached_tokens: int | None = None,
        finish_reason: str = "stop",
    ) -> None:
        """For any other client. `input_tokens` includes the cached ones."""
        self._attributes |= {
            names.INPUT_TOKENS: input_tokens,
            names.OUTPUT_TOKENS: output_tokens,
            names.CACHE_READ_TOKENS: cached_tokens,
        }
        answer = snapshot([Message("assistant", message) if isinstance(message, str) else message])
        self.content(lambda: {names.OUTPUT_MESSAGES: messages_json(answer, finish_reason)})


class ToolStep(Step):
    def result(self, value: object) -> None:
        self.content(lambda: {names.TOOL_RESULT: as_text(value)})


class SearchStep(Step):
    @never_raises
    def results(self, hits: Iterable[Hit | str], first_rank: int = 1) -> None:
        """Best first. `first_rank` is for pages after the first."""
        found = list(hits)
        self._attributes[names.MEMORY_RECORD_COUNT] = len(found)
        self.content(lambda: {names.MEMORY_RECORDS: records_json(found, first_rank)})


class SummaryStep(Step):
    def text(self, summary: str) -> None:
        self.content(lambda: {names.SUMMARY_TEXT: summary})

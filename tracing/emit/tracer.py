"""Where spans go."""

from pathlib import Path
from secrets import token_hex
from typing import Self

from opentelemetry import trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from ...memory.policies import MessageWindow, TokenBudget, WindowPolicy
from .. import names
from ..address import ServerAddress
from ..paths import store_path
from .background import Background
from .conversation import ConversationTrace
from .delivery import Delivery, Sink
from .steps import Attributes, Session

SCOPE = "pagefault"


class Tracer:
    """One for each application. It never reads or sets OpenTelemetry's global provider.

    Args:
        service: The name under which the conversations are listed.
        db: The store. Spans go to its server while one runs, and wait in its spool otherwise.
        endpoint: An OTLP/HTTP address to send to instead. What it does not take goes to the spool of `db`.
        token: The endpoint's bearer token.
        sink: A function to hand each OTLP request to instead. What it raises on goes to the spool of `db`.
        content: False leaves out all text. Token counts remain, and recall questions cannot be judged.
        provider: The application's own provider, which then names the service and does the exporting. Spans join
            the current trace, and have ended by the time their block is left.
    """

    def __init__(
        self,
        service: str = "agent",
        *,
        db: Path | str | None = None,
        endpoint: str | None = None,
        token: str = "",
        sink: Sink | None = None,
        content: bool = True,
        provider: trace.TracerProvider | None = None,
    ) -> None:
        self.service, self._content = service, content
        self._background = None
        if provider is None:
            address = ServerAddress(endpoint, token) if endpoint else None
            delivery = Delivery(store_path(Path(db) if db else None), address, sink)
            self._background = Background(after=delivery.send)
            # Sampling and limits from the environment are meant for other backends, and would look like lost memory.
            limits = SpanLimits(max_span_attributes=SpanLimits.UNSET, max_span_attribute_length=SpanLimits.UNSET)
            resource = Resource.create({names.SERVICE: service})
            provider = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False, span_limits=limits)
            provider.add_span_processor(delivery)
        self._tracer = provider.get_tracer(SCOPE)

    def conversation(
        self,
        id: str | None = None,
        *,
        user: str | None = None,
        agent: str | None = None,
        window: WindowPolicy | int | None = None,
        ranker: str | None = None,
        run_group: str | None = None,
    ) -> ConversationTrace:
        """Starts a conversation, or resumes the one with this id.

        `window` is a policy or a number of messages. Conversations that share a `run_group` are compared as runs of
        one script.
        """
        id = id or token_hex(6)
        settings: Attributes = {names.RANKER: ranker, names.RUN_GROUP: run_group}
        if isinstance(window, TokenBudget):
            settings |= {names.WINDOW_TOKENS: window.budget, names.WARN_TOKENS: window.warn_tokens}
        else:
            settings[names.WINDOW_MESSAGES] = window.size if isinstance(window, MessageWindow) else window
        shared = {names.CONVERSATION: id, names.SESSION: token_hex(4), names.USER: user, names.AGENT: agent}
        return ConversationTrace(id, agent, settings, Session(self._tracer, self._background, self._content, shared))

    def flush(self) -> None:
        """Waits until every ended span is with the server or in the spool. This also happens at exit."""
        if self._background:
            self._background.flush()

    def close(self) -> None:
        """Flushes, and ends the background thread."""
        if self._background:
            self._background.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

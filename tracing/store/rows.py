"""What goes into the store's derived tables, and what its queries return. Unknown is None."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ..conversation import ConversationKey

Nanoseconds = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Mark = Literal["confirmed", "dismissed"]
Order = Literal["newest", "oldest", "errors", "turns", "tokens", "cost"]


class Filter(Struct, frozen=True):
    """Chooses conversations. Every field that is set must match."""

    text: str | None = None
    """Part of the id, or of anything the person or the agent said, in any letter case."""
    since_ns: Nanoseconds | None = None
    until_ns: Nanoseconds | None = None
    service: str | None = None
    user: str | None = None
    finding: str | None = None
    """A kind of finding that was not dismissed, or "error" or "warning" for any of that severity. "problem" and
    "unjudged" choose conversations with something unreadable, or with turns that cannot be judged."""
    window: str | None = None
    run_group: str | None = None
    id: str | None = None


EVERYTHING = Filter()


class ConversationFacts(Struct):
    service: str
    id: str
    user: str | None
    title: str | None
    """The start of the person's first message."""
    start_ns: int
    end_ns: int
    turns: int
    model_calls: int
    model: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    window: str | None
    """Such as "6 messages" or "8000 tokens"."""
    run_group: str | None
    diagnosed: bool
    unjudged_turns: int
    problem: str | None
    """A span that could not be read, or a check that raised."""

    @property
    def key(self) -> ConversationKey:
        return ConversationKey(self.service, self.id)


class ConversationRow(ConversationFacts):
    """The counts leave out dismissed findings."""

    errors: int = 0
    warnings: int = 0


class FindingFacts(Struct):
    key: str
    service: str
    conversation: str
    user: str | None
    kind: str
    severity: str
    turn: int
    turn_key: str
    time_ns: int
    confidence: float
    message: str
    question: str | None
    answer: str | None
    evidence: str | None
    evidence_turn: int | None
    fix: str | None
    closed: bool
    """Whether its turn is closed."""


class FindingRow(FindingFacts):
    mark: Mark | None = None
    model: str | None = None
    """That of its conversation."""


class Facets(Struct):
    """The values that filters can take."""

    services: list[str]
    users: list[str]
    """The most recently active, up to a limit."""
    windows: list[str]
    run_groups: list[str]


class UsageRow(Struct):
    """Model calls of one service and model within one period."""

    period_ns: int
    service: str
    model: str | None
    calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None


class VerdictRow(Struct):
    period_ns: int
    verdict: str
    turns: int


class LibraryRow(Struct):
    """A skill or workflow, summed over all conversations of a service."""

    service: str
    library: str
    name: str
    description: str | None
    body: str | None
    origin: str | None
    """The conversation that stored it; None for one that was only ever reused, such as a seed."""
    origin_task: str | None
    checks_passed: int
    checks_failed: int
    reuses: int
    calls_saved: int | None
    discarded: bool
    model: str | None
    """Of the conversation that last used it."""


class Stats(Struct):
    spans: int
    conversations: int
    findings: int
    pending: int

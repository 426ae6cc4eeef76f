"""What a diagnosis says about a conversation."""

from typing import Literal

from msgspec import Struct

from ..tracing.conversation import Conversation, ConversationKey

Verdict = Literal[
    "in_view", "recalled", "unasked_search", "search_miss", "ignored_evidence", "stale_fact", "cannot_judge"
]
Severity = Literal["error", "warning"]
Place = Literal["window", "core", "summary", "injected", "recalled", "archive", "earlier_conversation", "unrecorded"]
"""Where a fact was when it was asked for. `archive` stands for anywhere outside the prompt."""


class Evidence(Struct, frozen=True, array_like=True):
    """An earlier message that holds the fact."""

    turn: int
    entry: int
    excerpt: str
    """The sentence or so that holds the fact."""
    conversation: ConversationKey | None = None
    """Set when it comes from another conversation, which `turn` and `entry` then refer to."""


class Recall(Struct, frozen=True, array_like=True):
    """The verdict on one recall question, or `cannot_judge` on a turn that might be one."""

    turn: int
    verdict: Verdict
    confidence: float
    reason: str
    """One or two plain sentences. May quote the conversation."""
    numeric: bool = False
    place: Place | None = None
    evidence: tuple[Evidence, ...] = ()
    """Best first."""
    needed: tuple[int, ...] = ()
    """The entries of this conversation that a window must hold for the question to be in view. Empty when no window
    matters: the fact is in core memory or the instructions, in another conversation, or was never recorded."""


class PathStep(Struct, frozen=True, array_like=True):
    """A stop on the fact's way, such as "paged out" at turn 5."""

    turn: int
    text: str


class Fix(Struct, frozen=True, array_like=True):
    text: str
    window: int | None = None
    """The smallest window, in messages, that keeps the fact."""
    extra_tokens: int | None = None
    """What that window adds to the call that answered."""
    extra_cost: float | None = None
    """What it adds to the whole conversation, in US dollars."""
    ranker: str | None = None
    query: str | None = None


class Finding(Struct, frozen=True, array_like=True):
    kind: str
    """A key of `kinds.KINDS`."""
    turn: int
    turn_key: str
    message: str
    """May quote the conversation."""
    call: int | None = None
    confidence: float = 1.0
    question: str | None = None
    evidence: tuple[Evidence, ...] = ()
    path: tuple[PathStep, ...] = ()
    fixes: tuple[Fix, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.turn_key}"


class Diagnosis(Struct, array_like=True):
    recalls: list[Recall]
    findings: list[Finding]
    failures: list[str] = []
    """Checks that raised, one sentence each. What they would have found is unknown."""


class Diagnosed(Struct, array_like=True):
    conversation: Conversation
    diagnosis: Diagnosis | None
    """None while the diagnosis is pending, as when its models cannot be loaded."""

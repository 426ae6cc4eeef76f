"""The rows that the background work writes for one conversation. Pages read the shapes in `rows`."""

from msgspec import Struct

from ..conversation import ConversationKey
from .rows import ConversationFacts, FindingFacts

LIVE_WITHIN_NS = 3600 * 10**9


class Member(Struct, array_like=True):
    fragment: int
    """A hash of its link's id."""
    trace_id: str
    service: str
    conversation: str
    link: bytes | None
    """None for a fragment that nothing can link to."""
    received_ns: int
    live: bool

    @property
    def key(self) -> ConversationKey:
        return ConversationKey(self.service, self.conversation)


class LinkKey(Struct, array_like=True):
    key: int
    fragment: int


class Snapshot(Struct, array_like=True):
    said: bytes
    """What the person and the agent said, as zstd-compressed UTF-8. Text search looks through this."""
    packed: bytes


class Contents(Snapshot):
    service: str
    conversation: str
    profile: bytes | None


class CallRow(Struct, array_like=True):
    service: str
    conversation: str
    key: str
    turn: int
    purpose: str
    start_ns: int
    model: str | None
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    cost: float | None
    has_content: bool
    live: bool


class TurnVerdict(Struct, array_like=True):
    service: str
    conversation: str
    turn: int
    time_ns: int
    verdict: str


class StoredFinding(FindingFacts, kw_only=True):
    live: bool
    """Its turn arrived from a running agent, less than an hour old. Only these may alert."""


class StoredConversation(ConversationFacts, kw_only=True):
    received_ns: int
    used_earlier: bool
    """Its diagnosis looked at the user's earlier conversations, so a change to those outdates it."""


class LibraryStepRow(Struct, array_like=True):
    service: str
    conversation: str
    time_ns: int
    library: str
    action: str
    name: str
    task: str | None
    description: str | None
    body: str | None
    passed: bool | None
    calls_saved: int | None


class DerivedRows(Struct, array_like=True):
    conversation: StoredConversation
    contents: list[Contents] = []
    """Empty for a conversation that could not be rebuilt."""
    calls: list[CallRow] = []
    verdicts: list[TurnVerdict] = []
    findings: list[StoredFinding] = []
    library_steps: list[LibraryStepRow] = []


class Round(Struct):
    """One step of the background work, saved whole or not at all."""

    through: int | None
    """The last chunk that it covers; None for a step that only diagnosed again."""
    left: list[int]
    """Fragments whose stored membership ends."""
    joined: list[Member]
    link_keys: list[LinkKey]
    touched: list[ConversationKey]
    """Their rows are replaced by those in `conversations`, or go if there are none."""
    conversations: list[DerivedRows]

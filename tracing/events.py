"""What happened to memory. Our agent states these in spans; for other agents they are inferred from prompts."""

from typing import Literal

from msgspec import Struct

MemoryStore = Literal["archive", "recall", "core", "unknown"]


class _Event(Struct, array_like=True, tag=True):
    turn: int
    call: int
    """Index of the first model call after it: `len(calls)` when none follows."""
    time_ns: int


class PageOut(_Event):
    entries: list[int]


class Hit(Struct, frozen=True, array_like=True):
    """One search result. Its rank is its position."""

    text: str
    score: float | None = None
    user: str | None = None
    """Whose memory it is, where the result says."""


class Search(_Event):
    tool: str
    store: MemoryStore
    query: str | None
    hits: list[Hit] | None
    """None where the results were not recorded; empty where the search found nothing."""
    result: int | None = None
    """The entry that carried the results into the prompt."""
    error: str | None = None


class Write(_Event):
    """An attempt to save something. A core edit that took effect also gives a `CoreEdit`."""

    tool: str
    store: MemoryStore
    text: str | None
    error: str | None = None


class CoreEdit(_Event):
    block: str
    before: str
    after: str


class Summary(_Event):
    """A new summary entered the prompt, or the attempt to write one failed."""

    entry: int | None
    replaced: list[int]
    """The entries that left the prompt in its favour, the previous summary among them."""
    error: str | None = None


class Heartbeat(_Event):
    reason: str | None = None


class Pressure(_Event):
    """The agent was warned that its context is filling up."""

    tokens: int | None = None
    budget: int | None = None


class Trigger(_Event):
    """Inference that no person's message started."""

    kind: str
    """Such as `login`, `upload`, `timer` or `system_alert`."""


LibraryAction = Literal["lookup", "reuse", "generate", "check", "store", "discard"]


class LibraryStep(_Event):
    """One step of the loop that skills and workflows share."""

    library: Literal["skill", "workflow"]
    action: LibraryAction
    task: str | None = None
    names: tuple[str, ...] = ()
    """What was found, reused, checked, stored or discarded."""
    description: str | None = None
    body: str | None = None
    """A skill's source, or a workflow's steps as JSON."""
    passed: bool | None = None
    reason: str | None = None
    expected: tuple[str, ...] = ()
    """The expected value of each test, as JSON."""
    changed_tools: tuple[str, ...] = ()
    """Tools that a template uses and that have since gone or changed."""
    calls_saved: int | None = None


Event = PageOut | Search | Write | CoreEdit | Summary | Heartbeat | Pressure | Trigger | LibraryStep

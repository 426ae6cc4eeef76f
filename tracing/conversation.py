"""What an agent saw and did, whoever built the agent. Everything downstream of the store reads this and nothing else.

Each message is held once, in `Conversation.entries`, and everything else refers to it by index. Unknown is None.
"""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from ..memory.messages import Message
from .events import Event

EntryKind = Literal["instructions", "summary", "injected", "person", "reply", "tool_call", "tool_result", "notice"]
"""`injected` is retrieved memory that the application put in the prompt as a message of its own. A `notice` is a
heartbeat, memory warning, login or the like: sent in the user's role, but not by a person."""

Purpose = Literal["agent", "summary", "helper"]
"""Only `agent` calls carry the conversation's context. A `helper` is a sub-agent, router, guard or skill writer."""


class ConversationKey(Struct, frozen=True, order=True, array_like=True):
    service: str
    id: str


class Entry(Struct, array_like=True, gc=False):
    """One message. The same words said twice are two entries; a changed system prompt is a new entry."""

    message: Message
    kind: EntryKind
    turn: int
    """The turn in which it first appeared; 0 for history from before the first recorded turn."""
    tokens: int
    """Our tokenizer's count: an estimate of the provider's."""


class Block(Struct, frozen=True, array_like=True):
    """A named part of core memory. Its text is part of an `instructions` entry."""

    name: str
    text: str
    limit: int | None = None
    """In characters."""


class Tool(Struct, frozen=True, array_like=True):
    name: str
    description: str
    schema: str
    """The whole definition, as JSON text."""
    memory_role: Literal["search", "write"] | None = None


class Usage(Struct, frozen=True, array_like=True, gc=False):
    """The provider's counts. `input` includes the cached tokens."""

    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None


class Gap(Struct, frozen=True, array_like=True):
    """Something that happened and was not recorded."""

    what: Literal["content", "prompt_part", "answer", "provider_history", "spans"]
    """`content`: no text at all. `prompt_part`: some of the prompt was dropped, cut or redacted. `provider_history`:
    the provider holds history that the trace does not show. `spans`: a hole in the event numbers."""
    remedy: str
    """A sentence that names the cause and the setting that cures it. Never conversation text."""


class ModelCall(Struct, array_like=True):
    """One request, however many spans describe it."""

    key: str
    """Stable across rebuilds; see `call_key`."""
    trace_id: str
    span_id: str
    start_ns: int
    end_ns: int
    turn: int
    """The turn under way, or the last one before it; 0 before the first."""
    purpose: Purpose
    model: str | None
    provider: str | None
    prompt: list[tuple[int, int]]
    """What the model saw, in order, as half-open runs of entry indices. Runs keep full-history prompts small."""
    output: list[int]
    usage: Usage
    core: int | None = None
    """Index into `Conversation.cores`."""
    tools: int | None = None
    """Index into `Conversation.toolsets`; None where tool definitions were not recorded."""
    agent_estimate: int | None = None
    """The prompt's size as the agent itself reckoned it."""
    context_limit: int | None = None
    """As stated in the trace."""
    gap: Gap | None = None
    error: str | None = None

    def prompt_entries(self) -> Iterator[int]:
        for start, stop in self.prompt:
            yield from range(start, stop)

    def saw(self, entry: int) -> bool:
        return any(start <= entry < stop for start, stop in self.prompt)


class Turn(Struct, array_like=True):
    """One message from a person, and all that the agent did about it."""

    number: int
    key: str
    """The key of its first model call. Late spans renumber turns, so links, marks and alerts hold on to this."""
    start_ns: int
    question: int | None
    """The entry of the person's message; None where content was not recorded."""
    answer: str | None
    """What the person was told, whether as a reply or through a tool such as `send_message`."""
    calls: list[int]
    """Indices of its `agent` calls. Empty for a turn known only from later prompts or with no reply in a log."""
    closed: bool
    """No more is expected: its root span has ended, or a later turn has begun."""
    gap: Gap | None = None
    """Set when any of its calls has a gap, or spans were lost."""


class WindowSetting(Struct, frozen=True, array_like=True):
    """How the agent bounds its prompt, as stated in spans or inferred from its page-outs."""

    unit: Literal["messages", "tokens"]
    size: int
    warn_tokens: int | None = None
    stated: bool = False


class Conversation(Struct, array_like=True):
    key: ConversationKey
    start_ns: int
    end_ns: int
    entries: list[Entry]
    """In order of first appearance. Those that only `summary` and `helper` calls saw or wrote are among them, with
    the kinds `instructions`, `notice`, `tool_call` and `tool_result`, never `person` or `reply`."""
    calls: list[ModelCall]
    turns: list[Turn]
    events: list[Event]
    cores: list[tuple[Block, ...]]
    toolsets: list[tuple[Tool, ...]]
    core_tokens: list[int]
    """Our count for each of `cores`, as `toolset_tokens` is for `toolsets`, so that no page loads the tokenizer."""
    toolset_tokens: list[int]
    user: str | None = None
    agent: str | None = None
    window: WindowSetting | None = None
    ranker: str | None = None
    run_group: str | None = None
    """Shared by runs of one script under several settings."""
    problems: list[str] = []
    """Spans that could not be read, one sentence each. They stay in the store and in the span tree."""

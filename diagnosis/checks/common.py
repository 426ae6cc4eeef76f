"""What several checks need."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from ...memory.messages import ToolCall
from ...tracing.conversation import Conversation, ModelCall
from ...tracing.events import Event
from ..findings import Evidence, Finding, Fix, PathStep
from ..token_parts import PromptSum

Kind = TypeVar("Kind", bound=Event)


def finding(
    conversation: Conversation,
    kind: str,
    turn: int,
    call: int | None,
    message: str,
    fix: str,
    *,
    confidence: float = 1.0,
    evidence: tuple[Evidence, ...] = (),
    path: tuple[PathStep, ...] = (),
) -> Finding:
    """`call` may be an event's, which is one past the last call when none follows."""
    calls, turns = conversation.calls, conversation.turns
    # Before the first turn, as in an agent that no person talks to, the first call stands for the turn.
    key = turns[turn - 1].key if turn else (calls or turns)[0].key
    call = min(call, len(calls) - 1) if calls and call is not None else None
    return Finding(kind, turn, key, message, call, confidence, evidence=evidence, path=path, fixes=(Fix(fix),))


def events(conversation: Conversation, kind: type[Kind]) -> list[Kind]:
    return [event for event in conversation.events if isinstance(event, kind)]


def agent_calls(conversation: Conversation) -> Iterator[tuple[int, ModelCall]]:
    return ((index, call) for index, call in enumerate(conversation.calls) if call.purpose == "agent")


def next_agent_call(conversation: Conversation, start: int) -> ModelCall | None:
    calls = conversation.calls
    return next((calls[index] for index in range(start, len(calls)) if calls[index].purpose == "agent"), None)


def tool_calls(conversation: Conversation, call: ModelCall) -> list[ToolCall]:
    return [asked for entry in call.output for asked in conversation.entries[entry].message.tool_calls]


def prompt_sizer(conversation: Conversation) -> Callable[[ModelCall], int]:
    """Our count of the tokens in a call's messages."""
    return PromptSum(entry.tokens for entry in conversation.entries).of


def memory_tools(conversation: Conversation, role: str) -> set[str]:
    return {tool.name for toolset in conversation.toolsets for tool in toolset if tool.memory_role == role}

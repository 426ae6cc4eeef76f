"""A chat message as a value: the same in the agent, in every dialect and in the what-if."""

from typing import Literal

from msgspec import Struct

Role = Literal["system", "user", "assistant", "tool"]


class ToolCall(Struct, frozen=True, array_like=True, gc=False):
    id: str | None
    name: str
    arguments: str
    """JSON text, or whatever the model wrote in its place."""


class Message(Struct, frozen=True, array_like=True, cache_hash=True, gc=False):
    """A tool message holds one result; `tool_call_id` names the call that it answers."""

    role: Role
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None

"""One traced call to a chat model."""

import json
from collections.abc import Sequence
from secrets import token_hex
from typing import Any, NamedTuple

import openai

from ..memory.errors import PagefaultError
from ..memory.messages import Message, ToolCall
from ..memory.text import well_formed
from ..tracing.conversation import Block, Purpose
from ..tracing.emit import ConversationTrace
from ..tracing.names import STAND_IN_MODEL
from . import defaults
from .defaults import Habit
from .endpoint import configured_client, explained
from .stand_in import stand_in_client


class Reply(NamedTuple):
    message: Message
    finished: bool
    """False when the provider cut it short, as at its length limit."""


class Model:
    """Any OpenAI-compatible chat model. Retries and time-outs are the client's own.

    Args:
        name: The model to ask for.
        client: By default made from `OPENAI_API_KEY` and `OPENAI_BASE_URL`. With neither of them and no `name`, the
            offline stand-in answers.
        habit: Chooses the stand-in, and how it searches.
    """

    def __init__(self, name: str | None = None, *, client: openai.OpenAI | None = None, habit: Habit | None = None):
        if habit and (client or name not in (None, STAND_IN_MODEL)):
            raise PagefaultError("a habit is a setting of the offline stand-in, and cannot be given to a real model")
        if not client and not habit and name != STAND_IN_MODEL:
            client = configured_client()
            if name and not client:
                raise PagefaultError(f"to use {name}, set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own")
        self.name = (name or defaults.MODEL) if client else STAND_IN_MODEL
        self.client = client or stand_in_client(habit or "searches-well")

    @property
    def is_stand_in(self) -> bool:
        return self.name == STAND_IN_MODEL

    def complete(
        self,
        trace: ConversationTrace,
        messages: Sequence[Message],
        tools: Sequence[dict[str, Any]] = (),
        *,
        may_call_tools: bool = True,
        purpose: Purpose = "agent",
        core: Sequence[Block] = (),
        estimate: int | None = None,
    ) -> Reply:
        """Raises `ModelError`. `core` and `estimate` only go into the span."""
        request: dict[str, Any] = {"messages": [_on_the_wire(message) for message in messages]}
        if tools:
            request["tools"] = tools
            if not may_call_tools:
                request["tool_choice"] = "none"
        provider = "pagefault" if self.is_stand_in else "openai"
        step = trace.model_call(
            self.name, messages, tools, provider=provider, purpose=purpose, core=core, estimate=estimate
        )
        with step, explained(self.client):
            # As `extra_body`, the request skips the client's walk over its type hints, which is slow on long prompts.
            completion = self.client.chat.completions.create(model=self.name, messages=[], extra_body=request)
            choice = completion.choices[0]
            message = _read(choice.message, messages)
            step.response(completion, message)
        return Reply(message, finished=choice.finish_reason not in ("length", "content_filter"))


def _on_the_wire(message: Message) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.tool_call_id:
        sent["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        sent["content"] = message.text or None
        sent["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": _valid(call.arguments)}}
            for call in message.tool_calls
        ]
    return sent


def _valid(arguments: str) -> str:
    """Some servers parse the calls in the history, and would refuse every prompt that holds a broken one."""
    try:
        return arguments if isinstance(json.loads(arguments), dict) else "{}"
    except (ValueError, RecursionError):
        return "{}"


def _read(answer: Any, prompt: Sequence[Message]) -> Message:
    """Small servers omit or reuse call ids, and some send arguments as an object."""
    taken = {message.tool_call_id for message in prompt}
    calls: list[ToolCall] = []
    for call in answer.tool_calls or ():
        id = call.id if call.id and call.id not in taken else f"call_{token_hex(6)}"
        taken.add(id)
        given = call.function.arguments or "{}"
        arguments = given if isinstance(given, str) else json.dumps(given)
        calls.append(ToolCall(id, well_formed(call.function.name), well_formed(arguments)))
    return Message("assistant", well_formed(answer.content or answer.refusal or "").strip(), tuple(calls))

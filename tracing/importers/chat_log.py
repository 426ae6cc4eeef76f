"""Chat logs in OpenAI's and Anthropic's message formats."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from ...memory.messages import Message
from ...memory.policies import MessageWindow, Slot
from ..dialects.shapes import join_tool_calls, read_message
from ..dialects.values import as_dict, label
from ..otlp.read import Request
from .building import Json
from .documents import Document
from .source import Source, Unreadable, WindowNeeded
from .transcript import Call, Transcript, runs_of, spans_for

_ROLES = ("system", "developer", "user", "human", "assistant", "ai", "model", "tool", "function")
_GROUP_KEYS = ("conversation_id", "session_id", "thread_id")


class _Log(msgspec.Struct):
    messages: list[Any]
    system: str | list[Any] | None = None
    tools: list[Any] | None = None
    model: str | None = None


def is_message(value: Any) -> bool:
    """The Responses API gives tool calls, their results and reasoning a type in place of a role."""
    match value:
        case {"role": str()} | {"type": "function_call" | "function_call_output" | "reasoning"}:
            return "messages" not in value
        case _:
            return False


def gather(documents: Iterable[Document]) -> Iterator[Document]:
    """Passes documents on, but joins those that are single messages into conversations, which come last."""
    logs: dict[str | None, Document] = {}
    for document in documents:
        if not is_message(document.value):
            yield document
        elif fault := _fault(document.value):
            yield document._replace(fault=fault)
        else:
            group = label(document.value, *_GROUP_KEYS)
            log: Json = {"id": group, "user_id": document.value.get("user_id"), "messages": []}
            logs.setdefault(group, document._replace(value=log)).value["messages"].append(document.value)
    yield from logs.values()


def recognises(document: Json) -> bool:
    return "messages" in document


def read(document: Json, source: Source) -> Iterator[Request]:
    log = msgspec.convert(document, _Log)
    for number, message in enumerate(log.messages, 1):
        if fault := _fault(message):
            raise Unreadable(f"message {number}: {fault}")
    system: list[Any] = [{"role": "system", "content": log.system}] if log.system else []
    messages = join_tool_calls(message for item in system + log.messages for message in read_message(item))
    if not any(message.role == "user" for message in messages):
        raise Unreadable("the conversation has no message from the user")
    if source.window is None:
        raise WindowNeeded(source.path)
    policy = MessageWindow(len(messages) if source.window == "all" else source.window)
    calls = [Call(reply, prompt, log.model) for reply, prompt in _prompts(messages, policy)]
    name = label(document, *_GROUP_KEYS, "id") or source.stem
    user = label(document, "user_id", "user") or label(as_dict(document.get("metadata")), "user_id")
    yield spans_for(Transcript("chat-log", name, messages, calls, log.tools or (), user))


def _fault(message: Any) -> str | None:
    if not is_message(message):
        return "it has no role"
    if "role" not in message:
        return None
    if str(message["role"]).lower() not in _ROLES:
        return f"the role {message['role']!r:.40} is not system, user, assistant or tool"
    if message.keys().isdisjoint(("content", "parts", "tool_calls", "function_call", "refusal")):
        return "it has no content"
    return None


def _prompts(messages: Sequence[Message], policy: MessageWindow) -> Iterator[tuple[int, list[tuple[int, int]]]]:
    """The position of each of the model's messages, and what it saw. A greeting before the first question is canned."""
    pinned = next(position for position, message in enumerate(messages) if message.role != "system")
    queue: list[Slot] = []
    oldest, asked, answered = pinned, False, True
    for position, message in enumerate([*messages[pinned:], None], pinned):
        if (asked and message.role == "assistant") if message else messages[-1].role == "user":
            evicted = len(policy.evictions(queue, 0))
            del queue[:evicted]
            oldest += evicted
            yield position, [*runs_of(range(pinned)), (oldest, position)]
            answered = True
        if message:
            # Several messages in a row from the person are one question: the model saw them all before it replied.
            question = answered and message.role == "user"
            queue.append(Slot(0, joins_previous=message.role == "tool", question=question))
            asked, answered = asked or question, answered and not question

"""Answers the client's HTTP requests in process, in OpenAI's format."""

import json
import time
from collections.abc import Callable
from functools import partial
from secrets import token_hex
from typing import Any

import httpx2
import openai

from ...memory.errors import PagefaultError
from ...memory.messages import Message, ToolCall
from ...memory.tokens import message_tokens, schema_tokens
from ...tracing.emit.content import json_text
from ...tracing.names import STAND_IN_MODEL
from ..defaults import HABITS, Habit
from . import library
from .rules import respond
from .scene import Scene


def stand_in_client(habit: Habit) -> openai.OpenAI:
    if habit not in HABITS:
        raise PagefaultError(f"unknown habit {habit!r}; the habits are {', '.join(HABITS)}")
    return client_for(partial(_answer, habit))


def client_for(handler: Callable[[httpx2.Request], httpx2.Response]) -> openai.OpenAI:
    """A client whose requests go to `handler`, and never to the network."""
    http = httpx2.Client(transport=httpx2.MockTransport(handler), trust_env=False)
    return openai.OpenAI(api_key="stand-in", base_url="http://stand-in.invalid/v1", http_client=http, max_retries=0)


def _answer(habit: Habit, request: httpx2.Request) -> httpx2.Response:
    body = json.loads(request.content)
    return completion(body, stand_in_answer(body, habit))


def stand_in_answer(body: dict[str, Any], habit: Habit = "searches-well") -> Message:
    offered = body.get("tools", ()) if body.get("tool_choice") != "none" else ()
    prompt, tools = prompt_of(body), [tool["function"] for tool in offered]
    return library.respond(prompt, tools) or respond(Scene(prompt, frozenset(tool["name"] for tool in tools)), habit)


def prompt_of(body: dict[str, Any]) -> list[Message]:
    return [
        Message(
            sent["role"],
            sent.get("content") or "",
            tuple(
                ToolCall(c["id"], c["function"]["name"], c["function"]["arguments"]) for c in sent.get("tool_calls", ())
            ),
            sent.get("tool_call_id"),
        )
        for sent in body["messages"]
    ]


def prompt_tokens(body: dict[str, Any]) -> int:
    return sum(map(message_tokens, prompt_of(body))) + schema_tokens(map(json_text, body.get("tools", ())))


def completion(body: dict[str, Any], answer: Message) -> httpx2.Response:
    calls = [
        {
            "id": c.id or f"call_{token_hex(6)}",
            "type": "function",
            "function": {"name": c.name, "arguments": c.arguments},
        }
        for c in answer.tool_calls
    ]
    message = {"role": "assistant", "content": answer.text or None, "tool_calls": calls or None}
    read, written = prompt_tokens(body), message_tokens(answer)
    return httpx2.Response(
        200,
        json={
            "id": f"chatcmpl-{token_hex(12)}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": STAND_IN_MODEL,
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        },
    )

"""Plays a scripted chat into OTLP in the GenAI conventions, and rebuilds it.

chat = Chat(window=4).turn("My budget is $2,500.", "Noted.").filler(3)
chat.turn("What is my budget?", "$2,500.", Step("archival_memory_search", {"query": "budget"}, "[user] ..."))
chat.conversation()  # or chat.request(), to send
"""

import json
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, ArrayValue, KeyValue

from pagefault.tracing.otlp.read import TracesRequest, records_of
from pagefault.tracing.rebuild import rebuild

START_NS = 1_790_000_000 * 10**9
SECOND = 10**9


class Step(NamedTuple):
    """One round of a turn: the model calls a tool and is given its result."""

    tool: str
    arguments: dict
    result: str


def text_message(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def any_value(value):
    match value:
        case bool():
            return AnyValue(bool_value=value)
        case int():
            return AnyValue(int_value=value)
        case float():
            return AnyValue(double_value=value)
        case tuple():
            return AnyValue(array_value=ArrayValue(values=map(any_value, value)))
        case _:
            return AnyValue(string_value=value if isinstance(value, str) else json.dumps(value))


def key_values(attributes):
    return [KeyValue(key=key, value=any_value(value)) for key, value in attributes.items() if value is not None]


@dataclass
class Chat:
    """Each turn is one trace: a root span and its model calls. Fields may be changed between turns."""

    id: str | None = "c1"
    window: int | None = None
    """The last so many messages, the question included. Under a window, tool messages last for their own turn."""
    system: str | None = "You are a helpful assistant."
    user: str | None = None
    service: str = "assistant"
    model: str = "gpt-4o-mini"
    tools: dict[str, str] = field(default_factory=dict)
    """Descriptions by name, recorded as the tool definitions."""
    usage: bool = True
    """Whether calls report tokens: a quarter of their characters."""
    content: bool = True
    start_ns: int = START_NS
    history: list[dict] = field(default_factory=list)
    spans: list[dict] = field(default_factory=list)
    """As keyword arguments of protobuf spans, with `attributes` still a plain dict."""

    def turn(self, question, answer="Noted.", *steps, attributes=None):
        """With `answer=None` the last call says nothing. `attributes` are added to each of the turn's calls."""
        root = self.span("invoke_agent", {"gen_ai.operation.name": "invoke_agent"})
        self.history.append(text_message("user", question))
        prompt = self.history[-self.window :] if self.window else self.history
        for tool, arguments, result in steps:
            call_id = f"call_{len(self.spans)}"
            part = {"type": "tool_call", "id": call_id, "name": tool, "arguments": arguments}
            request = {"role": "assistant", "parts": [part]}
            self.call(prompt, request, root, attributes)
            response = {"type": "tool_call_response", "id": call_id, "response": result}
            prompt += [request, {"role": "tool", "parts": [response]}]
        reply = None if answer is None else text_message("assistant", answer)
        root["end_time_unix_nano"] = self.call(prompt, reply, root, attributes)["end_time_unix_nano"]
        self.history += [reply] if reply else []
        return self

    def filler(self, turns):
        """Turns that hold no fact and ask for none."""
        for _ in range(turns):
            topic = ("sorting", "tides", "sourdough", "chess openings", "rainbows")[len(self.history) // 2 % 5]
            self.turn(f"Tell me something about {topic}.", f"People have written many books about {topic}.")
        return self

    def call(self, prompt, reply, parent=None, attributes=None):
        """One model call with exactly these messages after the system prompt."""
        messages = [text_message("system", self.system), *prompt] if self.system else list(prompt)
        definitions = [{"type": "function", "name": name, "description": text} for name, text in self.tools.items()]
        asks_for_tool = reply and reply["parts"][-1]["type"] == "tool_call"
        recorded = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "openai",
            "gen_ai.request.model": self.model,
            "gen_ai.response.finish_reasons": ("tool_calls" if asks_for_tool else "stop",),
            "gen_ai.tool.definitions": definitions or None,
        }
        if self.content:
            recorded |= {"gen_ai.input.messages": messages, "gen_ai.output.messages": [reply] if reply else []}
        if self.usage:
            recorded["gen_ai.usage.input_tokens"] = _tokens(messages) + len(json.dumps(definitions)) // 4
            recorded["gen_ai.usage.output_tokens"] = _tokens([reply] if reply else [])
        return self.span(f"chat {self.model}", recorded | (attributes or {}), parent)

    def span(self, name, attributes, parent=None):
        """Any span, two seconds after the one before it. Without a parent it starts a trace."""
        ids = sha256(f"{self.service}/{self.id}/{self.user}/{self.start_ns}/{len(self.spans)}".encode()).digest()
        start = self.start_ns + 2 * SECOND * len(self.spans)
        span = {
            "trace_id": parent["trace_id"] if parent else ids[:16],
            "span_id": ids[16:24],
            "parent_span_id": parent["span_id"] if parent else b"",
            "name": name,
            "start_time_unix_nano": start,
            "end_time_unix_nano": start + SECOND,
            "attributes": {"gen_ai.conversation.id": self.id, "user.id": self.user} | attributes,
        }
        self.spans.append(span)
        return span

    def request(self, since=0):
        """`since` skips that many spans: pass an earlier `len(chat.spans)` to send only what is new."""
        request = TracesRequest()
        resource_spans = request.resource_spans.add()
        resource_spans.resource.attributes.extend(key_values({"service.name": self.service}))
        spans = resource_spans.scope_spans.add().spans
        for span in self.spans[since:]:
            spans.add(**span | {"attributes": key_values(span["attributes"])})
        return request

    def conversation(self):
        return conversation_of(self.request())


def conversation_of(*requests):
    (conversation,) = rebuild(record for request in requests for record in records_of(request))
    return conversation


def _tokens(messages):
    parts = [part for message in messages for part in message["parts"]]
    return sum(4 + len(part.get("content") or json.dumps(part)) // 4 for part in parts)

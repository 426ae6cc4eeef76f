"""A short chat with one recall question, at turn 4, whose fact was stated at turn 1."""

import json

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from pagefault.tracing.importers import read_upload
from pagefault.tracing.importers.load import conversations_in
from pagefault.tracing.rebuild import MemoryTools

OPENING = [
    ("I'm planning a trip to Lisbon. My budget is $2,500.", "Lovely. When would you like to go?"),
    ("Sometime in spring, before the crowds.", "April is mild and quiet."),
    ("I like seafood and old trams.", "Then stay near the river."),
]
QUESTION = "What did I say my budget was?"
SEARCH_TOOL = {
    "type": "function",
    "function": {"name": "archival_memory_search", "description": "Search earlier messages in long-term memory."},
}


def said(pairs):
    return [{"role": ("user", "assistant")[side], "content": text} for pair in pairs for side, text in enumerate(pair)]


def chat(answer="I believe it was $1,000.", *, opening=OPENING, query=None, result="No results.", **fields):
    search = []
    if query:
        function = {"name": "archival_memory_search", "arguments": json.dumps({"query": query})}
        search = [
            {"role": "assistant", "tool_calls": [{"id": "t1", "type": "function", "function": function}]},
            {"role": "tool", "tool_call_id": "t1", "content": result},
        ]
    question, reply = said([(QUESTION, answer)])
    return {"id": "trip", "model": "gpt-4o", "messages": [*said(opening), question, *search, reply], **fields}


def requests_of(log, window=3):
    return list(read_upload("chat.json", json.dumps(log).encode(), window))


def conversation_of(log, window=3):
    (conversation,), problems = conversations_in(requests_of(log, window), MemoryTools())
    assert not problems
    return conversation


def run_agent(provider, questions, window=10, content=True, conversation="c1"):
    """A tiny agent, traced by the SDK, that knows the budget only while its prompt holds it."""
    history = []
    for question in questions:
        history.append({"role": "user", "parts": [{"type": "text", "content": question}]})
        prompt = json.dumps(history[-window:])
        text = "Okay." if "?" not in question else "It was $2,500." if "2,500" in prompt else "I don't know."
        history.append({"role": "assistant", "parts": [{"type": "text", "content": text}]})
        attributes = {"gen_ai.operation.name": "chat", "gen_ai.conversation.id": conversation}
        if content:
            attributes |= {"gen_ai.input.messages": prompt, "gen_ai.output.messages": json.dumps(history[-1:])}
        provider.get_tracer("agent").start_span("chat", attributes=attributes).end()


def spans_of_agent(questions, **settings):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    run_agent(provider, questions, **settings)
    return encode_spans(exporter.get_finished_spans())

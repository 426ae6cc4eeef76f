"""What packages emit in cases that the captures do not hold."""

import json
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from pagefault.tracing.conversation import Usage
from pagefault.tracing.dialects import registry
from pagefault.tracing.events import Search
from pagefault.tracing.rebuild import rebuild
from pagefault.tracing.spans import Origin, Span, SpanEvent
from tests.tracing.rebuild.scripts import events, paged_out, questions, seen
from tests.tracing.rebuild.test_captures import EXPECTED, records

ORIGIN = Origin("service", "scope", "", {})
LLM = {"openinference.span.kind": "LLM"}


def conversation(*attribute_sets, **fields):
    spans = [
        Span(f"{n:032x}", f"{n:016x}", None, "span", 10 * n, 10 * n + 5, {"session.id": "s"} | given, ORIGIN, **fields)
        for n, given in enumerate(attribute_sets, 1)
    ]
    (found,) = rebuild(spans)
    return found


def flat(prefix, *messages):
    return {f"{prefix}.{n}.{key}": value for n, message in enumerate(messages) for key, value in message.items()}


def said(role, text):
    return {"message.role": role, "message.content": text}


def without(name, *prefixes):
    kept = lambda record: {key: v for key, v in record.attributes.items() if not key.startswith(prefixes)}  # noqa: E731
    (found,) = rebuild(replace(record, attributes=kept(record)) for record in records(name))
    return found


@pytest.mark.parametrize("name", ["openinference-openai", "openinference-openai-stream", "langchain-trim"])
def test_the_raw_bodies_say_the_same_as_the_flattened_messages(name):
    (whole,) = rebuild(records(name))
    recovered = without(name, "llm.input_messages", "llm.output_messages", "llm.token_count")
    assert (recovered.entries, recovered.calls, recovered.events) == (whole.entries, whole.calls, whole.events)


@pytest.mark.parametrize(
    ("name", "prefixes", "setting"),
    [
        ("traceloop", ("gen_ai.input", "gen_ai.output", "traceloop.entity."), "TRACELOOP_TRACE_CONTENT"),
        ("pydantic-ai", ("gen_ai.input", "gen_ai.output", "gen_ai.tool.call"), "include_content"),
        ("vercel-ai-6", ("ai.prompt", "ai.response.text", "ai.response.toolCalls"), "recordInputs"),
        ("vercel-ai-7", ("gen_ai.input", "gen_ai.output"), "recordInputs"),
        ("langchain-trim", ("llm.input_messages", "input."), "OPENINFERENCE_HIDE_INPUTS"),
        ("otel-genai-openai", ("gen_ai.input", "gen_ai.output"), "CAPTURE_MESSAGE_CONTENT=span_only"),
    ],
)
def test_each_package_is_told_its_own_setting(name, prefixes, setting):
    turns = without(name, *prefixes).turns
    assert len(turns) == EXPECTED[name]["turns"]
    assert all(turn.gap.what == "content" and setting in turn.gap.remedy for turn in turns)


def test_anthropic_s_cached_tokens_count_as_input():
    request = {"system": [{"type": "text", "text": "Be brief."}], "messages": [{"role": "user", "content": "q1"}]}
    usage = {"input_tokens": 5, "output_tokens": 2, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 10}
    response = {"role": "assistant", "content": [{"type": "text", "text": "a1"}], "usage": usage}
    found = conversation(LLM | {"input.value": json.dumps(request), "output.value": json.dumps(response)})

    assert (seen(found, 0), found.turns[0].answer) == (["Be brief.", "q1"], "a1")
    assert found.calls[0].usage == Usage(115, 2, 100, 10)


def test_parallel_tool_calls_of_the_responses_api():
    def request(id):
        call = "message.tool_calls.0.tool_call"
        return {"message.role": "assistant", f"{call}.id": id, f"{call}.function.name": "search_memory"}

    answers = [said("tool", f"found {id}") | {"message.tool_call_id": id} for id in "ba"]
    found = conversation(
        LLM | flat("llm.input_messages", {}, said("user", "q1")) | flat("llm.output_messages", *map(request, "ab")),
        LLM
        | flat("llm.input_messages", {}, said("user", "q1"), *map(request, "ab"), *answers)
        | flat("llm.output_messages", said("assistant", "a1")),
    )
    assert [entry.kind for entry in found.entries] == ["person", "tool_call", "tool_result", "tool_result", "reply"]
    assert [search.hits[0].text for search in events(found, Search)] == ["found a", "found b"]


@pytest.mark.parametrize("parameter", ["previous_response_id", "conversation"])
def test_openinference_history_at_the_provider(parameter):
    found = conversation(
        *(
            LLM
            | flat("llm.input_messages", said("user", f"q{n}"))
            | flat("llm.output_messages", said("assistant", f"a{n}"))
            | {"llm.invocation_parameters": json.dumps({parameter: "unseen"})}
            for n in (1, 2)
        )
    )
    assert (questions(found), paged_out(found), found.turns[1].gap.what) == (["q1", "q2"], [], "provider_history")


def test_openinference_text_that_was_hidden_or_cut():
    output = flat("llm.output_messages", said("assistant", "a1"))
    hidden = conversation(LLM | flat("llm.input_messages", said("user", "__REDACTED__")) | output)
    cut = conversation(LLM | flat("llm.input_messages", said("user", "My budg")) | output | {"input.value": '{"messa'})
    assert (hidden.turns[0].gap.what, cut.turns[0].gap.what) == ("content", "prompt_part")


def test_messages_in_span_events():
    recorded = (
        SpanEvent("gen_ai.user.message", 1, {"content": '[{"text": "q1"}]'}),
        SpanEvent("gen_ai.choice", 2, {"message": '[{"text": "a1"}]'}),
    )
    found = conversation({"gen_ai.operation.name": "chat"}, events=recorded)
    assert (questions(found), found.turns[0].answer) == (["q1"], "a1")


def test_the_documented_dialect_works(monkeypatch):
    page = (Path(__file__).parents[3] / "docs" / "dialects.md").read_text()
    example = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], example)
    dialects = [example["read"], *registry.DIALECTS]
    monkeypatch.setattr("pagefault.tracing.rebuild.fragments.DIALECTS", dialects)
    request = json.dumps([{"role": "user", "content": "q1"}])

    found = conversation({"acme.kind": "completion", "acme.request": request, "acme.reply": "a1", "acme.tokens_in": 9})
    assert (questions(found), found.turns[0].answer, found.calls[0].usage.input) == (["q1"], "a1", 9)
    assert "ACME_RECORD_TEXT" in conversation({"acme.kind": "completion"}).turns[0].gap.remedy


def test_a_window_still_shows_when_the_oldest_attributes_are_dropped():
    history = [said(role, f"{role} {n}") for n in range(8) for role in ("user", "assistant")]
    calls = []
    for asked in range(1, 16, 2):
        prompt = [said("system", "Be brief."), *history[:asked][-9:]]
        kept = [message if n >= len(prompt) - 6 else {} for n, message in enumerate(prompt)]
        calls.append(LLM | flat("llm.input_messages", *kept) | flat("llm.output_messages", history[asked]))
    found = conversation(*calls, dropped_attributes=1)

    assert len(seen(found, 7)) == 10
    assert paged_out(found) == [(n + 6, [f"user {n}", f"assistant {n}"]) for n in range(3)]

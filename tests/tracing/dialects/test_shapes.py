"""One exchange, as each provider and framework spells it."""

import json

import pytest

from pagefault.memory.messages import Message, ToolCall
from pagefault.tracing.dialects.prompts import read_prompt
from pagefault.tracing.dialects.results import failure_of, hits_of
from pagefault.tracing.events import Hit

EXCHANGE = (
    Message("user", "Look\n[image]"),
    Message("assistant", "", (ToolCall("1", "find", '{"q":"a"}'), ToolCall("2", "find", '{"q":"b"}'))),
    Message("tool", "A", (), "1"),
    Message("tool", "B", (), "2"),
)
CALLS = [("1", {"q": "a"}), ("2", {"q": "b"})]
RESULTS = [("1", "A"), ("2", "B")]
LOOK = {"type": "text", "text": "Look"}

SHAPES = {
    "genai": [
        {"role": "user", "parts": [{"type": "text", "content": "Look"}, {"type": "blob", "modality": "image"}]},
        {
            "role": "assistant",
            "parts": [{"type": "reasoning", "content": "hm"}]
            + [{"type": "tool_call", "id": id, "name": "find", "arguments": given} for id, given in CALLS],
        },
        {"role": "user", "parts": [{"type": "tool_call_response", "id": id, "result": text} for id, text in RESULTS]},
    ],
    "openai": [
        {"role": "user", "content": [LOOK, {"type": "image_url", "image_url": {"url": "data:"}}]},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [
                {"id": id, "function": {"name": "find", "arguments": json.dumps(given)}} for id, given in CALLS
            ],
        },
        *({"role": "tool", "tool_call_id": id, "content": text} for id, text in RESULTS),
    ],
    "responses": [
        {
            "type": "message",
            "role": "user",
            "content": [{"type": "input_text", "text": "Look"}, {"type": "input_image"}],
        },
        {"type": "reasoning", "summary": []},
        *(
            {"type": "function_call", "id": "fc", "call_id": id, "name": "find", "arguments": given}
            for id, given in CALLS
        ),
        *({"type": "function_call_output", "call_id": id, "output": text} for id, text in RESULTS),
    ],
    "anthropic": [
        {"role": "user", "content": [LOOK, {"type": "image", "source": {}}]},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": id, "name": "find", "input": given} for id, given in CALLS],
        },
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": id, "content": [{"type": "text", "text": text}]}
                for id, text in RESULTS
            ],
        },
    ],
    "vercel": [
        {"role": "user", "content": [LOOK, {"type": "image"}]},
        {
            "role": "assistant",
            "content": [
                {"type": "tool-call", "toolCallId": id, "toolName": "find", "input": given} for id, given in CALLS
            ],
        },
        {
            "role": "tool",
            "content": [
                {"type": "tool-result", "toolCallId": id, "output": {"type": "text", "value": text}}
                for id, text in RESULTS
            ],
        },
    ],
    "langchain": [
        {"lc": 1, "kwargs": {"type": "human", "content": [LOOK, {"type": "image_url"}]}},
        {
            "type": "ai",
            "data": {"content": "", "tool_calls": [{"id": id, "name": "find", "args": given} for id, given in CALLS]},
        },
        *(
            {"lc": 1, "kwargs": {"type": "tool", "id": "lc", "tool_call_id": id, "content": text}}
            for id, text in RESULTS
        ),
    ],
    "gemini": [
        {"role": "user", "parts": [{"text": "Look"}, {"text": "[image]"}]},
        {
            "role": "model",
            "parts": [{"function_call": {"id": id, "name": "find", "args": given}} for id, given in CALLS],
        },
        {"role": "user", "parts": [{"function_response": {"id": id, "response": text}} for id, text in RESULTS]},
    ],
}


@pytest.mark.parametrize("encode", [list, json.dumps])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_messages(shape, encode):
    assert read_prompt(encode(SHAPES[shape])) == (EXCHANGE, True)


def test_a_growing_prompt_shares_the_messages_that_it_repeats():
    history = [{"role": "user", "content": f"Message {number}. " * 40} for number in range(30)]
    shorter, longer = (read_prompt(json.dumps(history[:length]))[0] for length in (20, 30))

    assert [message.text for message in longer] == [message["content"] for message in history]
    assert all(old is new for old, new in zip(shorter, longer, strict=False))


def test_text_that_was_cut_gives_its_whole_messages():
    assert read_prompt(json.dumps(SHAPES["openai"])[:-10]) == (EXCHANGE[:3], False)


def test_half_an_emoji_is_replaced():
    assert read_prompt('[{"role": "user", "content": "hi \\ud83d"}]') == ((Message("user", "hi ?"),), True)


@pytest.mark.parametrize(
    ("result", "hits"),
    [
        ('["a", "b"]', [Hit("a"), Hit("b")]),
        ('{"results": [{"memory": "a", "score": 0.5, "user_id": "u"}]}', [Hit("a", 0.5, "u")]),
        ('[{"value": {"content": "a"}, "metadata": {"user_id": 7}}]', [Hit("a", None, "7")]),
        (json.dumps(json.dumps([{"text": "a"}])), [Hit("a")]),
        ('{"status": "OK", "message": "Showing 1 of 1 results (page 0/0): [\\"a\\"]"}', [Hit("a")]),
        ("Found:\n1. a (score: 0.91)\n2. b\n1. inner", [Hit("a", 0.91), Hit("b\n1. inner")]),
        ("- a\n1. inner\n- b", [Hit("a\n1. inner"), Hit("b")]),
        ("[user] a\nmore\n[assistant] b", [Hit("[user] a\nmore"), Hit("[assistant] b")]),
        ("No dogs are allowed in my flat.", [Hit("No dogs are allowed in my flat.")]),
        ("Nothing beats my 80 GB plan.", [Hit("Nothing beats my 80 GB plan.")]),
        ("No matching memories found.", []),
        ("Nothing found.", []),
        ('{"count": 0, "results": []}', []),
        ("", []),
    ],
)
def test_results_are_split_into_hits(result, hits):
    assert hits_of(result) == hits


@pytest.mark.parametrize(
    ("result", "failure"),
    [
        ('{"status": "Failed", "message": "full"}', "full"),
        ('{"error": "down"}', "down"),
        ("TimeoutError: too slow", "TimeoutError: too slow"),
        ("Error 502 showed up at 10:30, the user said.", None),
        ('{"error": null, "results": []}', None),
    ],
)
def test_a_result_may_report_a_failure(result, failure):
    assert failure_of(result) == failure

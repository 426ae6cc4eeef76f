"""A span that cannot be read is reported, and costs nothing else."""

import json
import random

import msgspec
import pytest
from msgspec.structs import replace

from pagefault.tracing.conversation import Conversation
from pagefault.tracing.dialects.prompts import MAX_MESSAGES
from pagefault.tracing.rebuild import rebuild
from tests.traces import Chat
from tests.tracing.rebuild.scripts import questions
from tests.tracing.rebuild.test_captures import EXPECTED, records


@pytest.mark.parametrize(
    ("messages", "reason"),
    [
        ("not JSON", "not a JSON list"),
        ("[" * 150 + "]" * 150, "nested more than 100"),
        ("[" * 100_000, "nested more than 100"),
        (json.dumps(["x"] * (MAX_MESSAGES + 1)), "more than 50,000 messages"),
    ],
    ids=["text", "deep", "deeper", "long"],
)
def test_an_unreadable_call_is_a_problem_and_a_gap(messages, reason):
    chat = Chat().turn("q1").turn("q2", attributes={"gen_ai.input.messages": messages}).turn("q3")
    conversation = chat.conversation()

    (problem,) = conversation.problems
    assert reason in problem and chat.spans[3]["span_id"].hex() in problem
    assert questions(conversation) == ["q1", "q2", "q3"]
    assert [turn.gap is not None for turn in conversation.turns] == [False, True, False]


JUNK = [
    None,
    "",
    -1,
    2**62,
    1.5,
    float("nan"),
    True,
    [],
    [[]],
    {},
    [1, None],
    "{",
    "[{}]",
    "[[]]",
    '{"a":',
    {"role": []},
]


def spoil(value, rng):
    """Replaces or cuts one part of a value, at any depth."""
    if isinstance(value, str) and value.startswith(("[{", '{"')) and rng.random() < 0.8:
        return json.dumps(spoil(json.loads(value), rng))
    if isinstance(value, dict) and value and rng.random() < 0.9:
        key = rng.choice(list(value))
        return value | {key: spoil(value[key], rng)}
    if isinstance(value, list) and value and rng.random() < 0.9:
        at = rng.randrange(len(value))
        return [*value[:at], *([spoil(value[at], rng)] * rng.randrange(3)), *value[at + 1 :]]
    return value[: len(value) // 2] if isinstance(value, str) and rng.random() < 0.5 else rng.choice(JUNK)


@pytest.mark.parametrize("name", [name for name in EXPECTED if "langchain" not in name and "overflow" not in name])
def test_spoilt_and_missing_spans_always_give_a_sound_conversation(name):
    for seed in range(10):
        rng = random.Random(seed)
        spoilt = [
            replace(record, attributes=spoilt_attributes(record.attributes, rng))
            for record in records(name)
            if rng.random() < 0.9
        ]
        for conversation in rebuild(spoilt):
            msgspec.msgpack.decode(msgspec.msgpack.encode(conversation), type=Conversation)
            assert [turn.number for turn in conversation.turns] == list(range(1, len(conversation.turns) + 1))
            assert all(e < len(conversation.entries) for call in conversation.calls for e in call.prompt_entries())
            assert all(event.turn <= len(conversation.turns) for event in conversation.events)


def spoilt_attributes(attributes, rng):
    return {key: spoil(value, rng) if rng.random() < 0.15 else value for key, value in attributes.items()}

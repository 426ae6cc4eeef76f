"""Traces recorded from real instrumentation packages, against what their mock model received."""

import gzip
import json
import random
from functools import cache
from pathlib import Path

import msgspec
import pytest

from pagefault.tracing.events import PageOut, Search
from pagefault.tracing.otlp.read import LogsRequest, TracesRequest, records_of
from pagefault.tracing.rebuild import Link, assign, fragments_of, rebuild

CAPTURES = Path(__file__).parents[2] / "fixtures" / "captures"
EXPECTED = json.loads((CAPTURES / "expected.json").read_text())


@cache
def records(name):
    found = []
    for path in sorted(CAPTURES.glob(f"{name}.*.pb.gz")):
        shape = LogsRequest if ".logs." in path.name else TracesRequest
        found += records_of(shape.FromString(gzip.decompress(path.read_bytes())))
    return found


@pytest.mark.parametrize("name", EXPECTED)
def test_a_capture_is_read_as_it_happened(name):
    expected = EXPECTED[name]
    (conversation,) = rebuild(records(name))

    assert conversation.problems == []
    assert expected["conversation_id"] in (conversation.key.id, None)
    assert len(conversation.turns) == expected["turns"]
    assert all(turn.closed for turn in conversation.turns)
    assert [call.turn for call in conversation.calls] == expected["call_turns"]
    assert [call.usage.input for call in conversation.calls] == expected["input_tokens"]
    if expected["content_captured"] and "overflow" not in name:
        for number, question in expected["questions"].items():
            assert conversation.entries[conversation.turns[int(number) - 1].question].message.text == question
        assert all(turn.answer and turn.gap is None for turn in conversation.turns)
        assert [event.tool for event in conversation.events if isinstance(event, Search)] == [
            expected["memory_tool"]
        ] * 3
        assert [block.name for block in conversation.cores[0]] == ["core_memory"]
        assert conversation.window.unit == "messages"


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("openinference-openai-redacted", "OPENINFERENCE_HIDE_INPUTS"),
        ("otel-openai-v2-nocontent", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"),
    ],
)
def test_missing_content_names_the_setting(name, setting):
    (conversation,) = rebuild(records(name))
    assert all(turn.gap.what == "content" and setting in turn.gap.remedy for turn in conversation.turns)


@pytest.mark.parametrize(("name", "turns_in_doubt"), [("overflow", 0), ("overflow-sdk145", 11)])
def test_dropped_attributes_are_not_eviction(name, turns_in_doubt):
    (conversation,) = rebuild(records(f"openinference-openai-{name}"))

    assert not any(isinstance(event, PageOut) for event in conversation.events)
    assert conversation.calls[-1].prompt == [(0, 80)]
    assert all(turn.answer for turn in conversation.turns)
    assert sum(turn.gap is not None for turn in conversation.turns) == turns_in_doubt


def test_all_at_once_shuffled_and_twice_gives_the_same():
    apart = {conversation.key: conversation for name in EXPECTED for conversation in rebuild(records(name))}
    together = [record for name in EXPECTED for record in records(name)] * 2
    random.Random(7).shuffle(together)

    assert {conversation.key: conversation for conversation in rebuild(together)} == apart


def test_links_survive_the_store():
    links = [fragment.link for name in EXPECTED for fragment in fragments_of(records(name))]
    stored = msgspec.msgpack.decode(msgspec.msgpack.encode(links), type=list[Link])
    assert assign(reversed(stored)) == assign(links)

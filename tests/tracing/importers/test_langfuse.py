import json

import pytest

from pagefault.memory.errors import PagefaultError
from pagefault.tracing.conversation import ConversationKey, Usage
from pagefault.tracing.events import PageOut
from tests.tracing.importers.reading import events, langfuse_trace, lines, load, only, prompts


def test_a_generation_is_counted_once_with_its_cached_tokens():
    conversation = only(langfuse_trace())
    [call] = conversation.calls
    assert (conversation.key, conversation.user) == (ConversationKey("langfuse", "s1"), "ines")
    assert (call.model, call.usage, call.end_ns - call.start_ns) == ("gpt-4o", Usage(120, 7, 100), 2 * 10**9)
    assert (prompts(conversation), conversation.turns[0].answer) == ([["Be brief.", "Hello?"]], "Hello!")
    assert conversation.toolsets[call.tools][0].name == "weather"


def test_the_pages_export_holds_json_as_text():
    trace = langfuse_trace()
    as_text = [item | {key: json.dumps(item[key]) for key in ("input", "output")} for item in trace["observations"]]
    assert only({"trace": trace, "observations": as_text}) == only(trace)


def test_observations_on_their_own():
    observations = [item | {"sessionId": "s1", "userId": "ines"} for item in langfuse_trace()["observations"]]
    assert only(lines(*observations)).calls == only(langfuse_trace()).calls


def test_the_traces_of_a_session_are_one_conversation():
    second = langfuse_trace(2, ["Hello?", "Hello!", "Rain?"], "No.")
    conversation = only({"data": [langfuse_trace(3, ["Rain?", "No.", "Sure?"], "Yes."), second, langfuse_trace()]})
    assert [turn.answer for turn in conversation.turns] == ["Hello!", "No.", "Yes."]
    assert [event.turn for event in events(conversation, PageOut)] == [3]


def test_a_masked_generation_is_a_gap():
    trace = langfuse_trace()
    trace["observations"][1] |= {"input": None, "output": None, "usageDetails": {"input": 0}}
    [call] = only(trace).calls
    assert (call.gap.what, call.usage) == ("content", Usage())


def test_a_listing_of_traces_has_only_the_ids_of_observations():
    with pytest.raises(PagefaultError, match="no observations"):
        load({"data": [langfuse_trace() | {"observations": ["call-1"]}]})

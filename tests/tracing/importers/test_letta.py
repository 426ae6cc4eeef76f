import json

import pytest

from pagefault.tracing.conversation import Block
from pagefault.tracing.events import CoreEdit, Heartbeat, PageOut, Summary
from tests.tracing.importers.reading import events, letta_file, only, prompts


@pytest.mark.parametrize("version", ["early", "v1", "v2"])
def test_each_version_replays_the_same(version):
    conversation = only(letta_file(version))
    questions = [conversation.entries[turn.question].message.text for turn in conversation.turns]
    assert questions == ["I keep 14 hives.", "Will it rain?"]
    assert [turn.answer for turn in conversation.turns] == ["Noted.", "Probably."]
    assert [[event.turn for event in events(conversation, kind)] for kind in (Heartbeat, PageOut, Summary)] == [
        [1],
        [2],
        [2],
    ]
    assert [(edit.before, edit.after) for edit in events(conversation, CoreEdit)] == [
        ("Name: Ines.", "Name: Ines. Keeps bees.")
    ]
    _, summary, question = prompts(conversation)[-1]
    assert ("about bees" in summary, question) == (True, "Will it rain?")
    call = conversation.calls[0]
    assert (len(conversation.calls), call.model, call.context_limit, call.usage.input) == (3, "gpt-4o", 8000, None)
    assert call.start_ns == 1746093604 * 10**9
    assert [tool.name for tool in conversation.toolsets[call.tools]] == ["send_message"]


def test_a_file_that_is_encoded_twice():
    assert only(json.dumps(letta_file("v1"))) == only(letta_file("v1"))


def test_a_summary_keeps_what_is_marked_as_in_context():
    file = letta_file("v1")
    file["in_context_message_indices"] += [9, 10]
    assert prompts(only(file))[-1][2:] == ["Thought 2.", '{"status": "OK"}', "Will it rain?"]


def test_messages_that_left_with_no_summary_are_gone_by_the_last_call():
    file = letta_file("early")
    file["messages"] = [message for message in file["messages"] if "system_alert" not in str(message)]
    assert prompts(only(file))[-1][1:] == ["Will it rain?"]


def test_an_earlier_summary_keeps_the_turn_under_way_and_gives_way_to_the_next():
    file = letta_file("v1")
    again = (
        json.dumps(file["messages"][11:]).replace("bees", "rain").replace("Will it", "More").replace("10:00:", "10:01:")
    )
    file["messages"] += json.loads(again)
    file["in_context_message_indices"] = [6, 15, 16, 17, 18]
    *_, first, second = prompts(only(file))
    assert ("about bees" in first[1], first[2:]) == (True, ["Will it rain?"])
    assert ("about rain" in second[1], second[2:]) == (True, ["More rain?"])


def test_blocks_are_shown_where_no_system_message_was_saved():
    file = letta_file("early")
    file["messages"] = [message for message in file["messages"] if message["role"] != "system"]
    file["system"] = "What you know of the person is in <human>."
    assert only(file).cores == [(Block("human", "Name: Ines. Keeps bees.", 900),)]

"""Turns, page-outs and summaries, where prompts do not simply grow or slide."""

import json

import pytest

from pagefault.tracing.conversation import Block, WindowSetting
from pagefault.tracing.events import CoreEdit, Heartbeat, PageOut, Summary, Trigger
from tests.traces import Chat, Step
from tests.tracing.rebuild.scripts import ai, asks, events, paged_out, questions, result, seen, system, user


def test_a_window_pages_out_the_oldest_messages():
    conversation = Chat(window=3).turn("q1", "a1").turn("q2", "a2").turn("q3", "a3").conversation()

    assert paged_out(conversation) == [(3, ["q1", "a1"])]
    assert conversation.window == WindowSetting("messages", 3)
    assert [(turn.answer, turn.calls) for turn in conversation.turns] == [("a1", [0]), ("a2", [1]), ("a3", [2])]


def test_tool_messages_that_last_one_turn_show_no_window():
    chat = Chat(window=50).turn("q1", "a1", Step("weather", {}, "sunny")).turn("q2", "a2")
    conversation = chat.conversation()

    assert paged_out(conversation) == [(2, ["", "sunny"])]
    assert conversation.window is None


def test_history_in_the_first_call_is_turn_zero():
    chat = Chat()
    chat.call([user("q0"), ai("a0"), user("q1")], ai("a1"))
    conversation = chat.conversation()

    assert questions(conversation) == ["q1"]
    assert [entry.turn for entry in conversation.entries[1:]] == [0, 0, 1, 1]


def test_a_lost_turn_is_known_from_the_next_prompt():
    chat = Chat().turn("q1").turn("q2").turn("q3")
    del chat.spans[2:4]
    conversation = chat.conversation()

    assert questions(conversation) == ["q1", "q2", "q3"]
    lost = conversation.turns[1]
    assert (lost.answer, lost.calls, lost.gap.what) == ("Noted.", [], "spans")
    assert [turn.gap for turn in conversation.turns[::2]] == [None, None]
    assert len({turn.key for turn in conversation.turns}) == 3


def test_a_retry_after_an_error_is_the_same_turn():
    chat = Chat().turn("q1", "a1")
    prompt = [user("q1"), ai("a1"), user("q2")]
    chat.call(prompt, None, attributes={"error.type": "RateLimitError", "gen_ai.output.messages": None})
    assert not chat.conversation().turns[-1].closed
    chat.call(prompt, ai("a2"))
    conversation = chat.conversation()

    assert [(turn.calls, turn.answer, turn.gap) for turn in conversation.turns] == [
        ([0], "a1", None),
        ([1, 2], "a2", None),
    ]
    assert conversation.calls[1].error == "RateLimitError"


@pytest.mark.parametrize("earlier_turns", [1, 8])
def test_regenerating_and_editing_are_not_eviction(earlier_turns):
    chat = Chat().filler(earlier_turns)
    chat.call([*chat.history, user("q")], ai("first try"))
    chat.call([*chat.history, user("q")], ai("second try"))
    assert chat.conversation().turns[-1].answer == "second try"
    chat.call([*chat.history, user("q, edited")], ai("third try"))
    conversation = chat.conversation()

    assert questions(conversation)[earlier_turns:] == ["q", "q, edited"]
    assert paged_out(conversation) == []


def test_a_reply_that_the_application_tidied_is_not_a_new_turn():
    chat = Chat()
    chat.call([user("q1")], ai("<think>hm</think>a1"))
    chat.call([user("q1"), ai("a1"), user("q2")], ai("a2 "))
    chat.call([user("q1"), ai("a1"), user("q2"), ai("a2"), user("q3")], ai("a3"))
    conversation = chat.conversation()

    assert questions(conversation) == ["q1", "q2", "q3"]
    assert paged_out(conversation) == []


def test_the_same_question_again_after_everything_has_left():
    chat = Chat()
    for _ in range(2):
        chat.call([user("q"), user('{"type": "memory_pressure"}')], ai("a"))
    assert questions(chat.conversation()) == ["q", "q"]


def test_a_pinned_first_message_stays_while_the_middle_leaves():
    chat = Chat().turn("q1", "a1").turn("q2", "a2")
    chat.call([user("q1"), ai("a2"), user("q3")], ai("a3"))
    assert paged_out(chat.conversation()) == [(3, ["a1", "q2"])]


def test_an_unanswered_last_question_is_a_turn():
    conversation = Chat().turn("q1").turn("q2", None).conversation()
    assert (questions(conversation), conversation.turns[1].answer, conversation.turns[1].gap) == (
        ["q1", "q2"],
        None,
        None,
    )


def test_a_turn_is_open_until_its_root_arrives():
    chat = Chat().turn("q1")
    del chat.spans[0]
    assert not chat.conversation().turns[0].closed


@pytest.mark.parametrize(
    "summary",
    [
        user("Here is a summary of the conversation to date:\n\nThey talked about a budget."),
        system("Summary of the earlier conversation: They talked about a budget."),
        system("Summary: They talked about a budget."),
        ai("[Conversation summary]\nThey talked about a budget."),
        user("<summary>They talked about a budget.</summary>"),
        system("They talked about a budget. That is all."),
    ],
)
def test_a_summariser_is_no_turn_and_its_summary_replaces_what_left(summary):
    chat = Chat().turn("q1", "a1").turn("q2", "a2")
    instructions, chat.system = chat.system, None
    chat.call([user("Summarise this conversation:\nq1\na1")], ai("They talked about a budget."))
    chat.system = instructions
    chat.call([summary, user("q2"), ai("a2"), user("q3")], ai("a3"))
    conversation = chat.conversation()

    assert questions(conversation) == ["q1", "q2", "q3"]
    assert [call.purpose for call in conversation.calls] == ["agent", "agent", "summary", "agent"]
    (event,) = events(conversation, Summary)
    assert (event.turn, event.replaced, conversation.entries[event.entry].kind) == (3, [1, 2], "summary")


def test_a_summary_inside_the_system_prompt():
    chat = Chat(window=3).turn("q1", "a1").turn("q2", "a2")
    chat.system += "\n\nSummary of conversation earlier: a budget."
    (event,) = events(chat.turn("q3").turn("q4").conversation(), Summary)
    assert (event.turn, event.replaced) == (3, [1, 2])


@pytest.mark.parametrize(
    "text",
    [
        "Summary of our conversation, please",
        "Give me a summary of the conversation:",
        "Summary: the build fails.\nWhat now?",
        "Memories of my trip:\nwe saw the sea.\n\nWrite a poem about it.",
        "Here is my log:\nmemory: 80 GB\n\nIs that a lot?",
        '{"type": "invoice", "total": 5}',
    ],
)
def test_what_only_looks_like_a_summary_or_memory_is_a_turn(text):
    assert questions(Chat().turn("q1").turn(text).turn("q3").conversation()) == ["q1", text, "q3"]


@pytest.mark.parametrize(
    "template",
    [
        "Relevant memories:\n- Budget is $2,500\n\nUser question: {}",
        "<memory>\nBudget is $2,500\n</memory>\n{}",
        "{}\n\nUser memories:\n- Budget is $2,500",
        "Bear in mind that Budget is $2,500 and reply to this >>> {}",
    ],
)
def test_memory_pasted_into_a_question_is_in_view_for_that_turn_only(template):
    chat = Chat()
    chat.call([user(template.format("Can I afford it?"))], ai("a1"))
    chat.call([user("Can I afford it?"), ai("a1"), user("q2")], ai("a2"))
    conversation = chat.conversation()

    assert questions(conversation) == ["Can I afford it?", "q2"]
    assert ["$2,500" in "".join(seen(conversation, call)) for call in (0, 1)] == [True, False]
    assert [entry.turn for entry in conversation.entries if entry.kind == "injected"] == [1]
    assert paged_out(conversation) == []


@pytest.mark.parametrize(
    ("template", "block"),
    [
        ("Use <core_memory> well.\n<core_memory>\n{}\n</core_memory>", Block("core_memory", "Sam")),
        ("<memory_blocks><human>\n{}\n</human></memory_blocks>", Block("human", "Sam")),
        ('See <human>, below.\n<human characters="3/50">\n{}\n</human>', Block("human", "Sam", 50)),
        (
            "<memory_blocks><human><metadata>- chars_limit=90</metadata>"
            "<value>\nLine 1: {}\n</value></human></memory_blocks>",
            Block("human", "Sam", 90),
        ),
        ("<memory><facts>{0}</facts><vector_memory>{0}{0}</vector_memory></memory>", Block("facts", "Sam")),
        ("- human: {}", Block("human", "Sam")),
    ],
)
def test_core_memory_and_its_edits_are_read_from_the_system_prompt(template, block):
    chat = Chat(system=template.format("Robin")).turn("q1")
    chat.system = template.format("Sam")
    conversation = chat.turn("q2").conversation()

    assert conversation.cores[conversation.calls[1].core] == (block,)
    assert [(e.block, e.before, e.after) for e in events(conversation, CoreEdit)] == [(block.name, "Robin", "Sam")]
    assert not events(conversation, PageOut)


def test_letta_speaks_through_a_tool_and_its_notices_are_no_turns():
    chat, prompt = Chat(), []

    def step(new, tool, arguments):
        prompt.append(user(json.dumps(new)))
        request = asks(f"id{len(prompt)}", tool, arguments, thinking="Let me think.")
        chat.call(prompt, request)
        prompt.extend([request, result(request, '{"status": "OK", "message": "None"}')])

    step({"type": "login"}, "send_message", {"message": "Welcome!"})
    step({"type": "user_message", "message": "I am Sam."}, "core_memory_append", {"label": "human", "content": "Sam"})
    step({"type": "heartbeat", "reason": "asked for"}, "send_message", {"message": "Hello, Sam."})
    step({"type": "login"}, "send_message", {"message": "Welcome back!"})
    conversation = chat.conversation()

    assert questions(conversation) == ["I am Sam."]
    assert (conversation.turns[0].answer, conversation.turns[0].calls) == ("Hello, Sam.", [1, 2])
    assert [(event.turn, event.kind) for event in events(conversation, Trigger)] == [(0, "login"), (1, "login")]
    assert [event.reason for event in events(conversation, Heartbeat)] == ["asked for"]


@pytest.mark.parametrize("starts_on_record", [True, False])
def test_history_at_the_provider_is_not_eviction(starts_on_record):
    chat = Chat(id=None)
    for number in (1, 2, 3):
        previous = None if number == 1 and starts_on_record else f"resp_{number - 1:020}"
        ids = {"gen_ai.response.id": f"resp_{number:020}", "gen_ai.request.previous_response.id": previous}
        chat.call([user(f"q{number}")], ai(f"a{number}"), attributes=ids)
    conversation = chat.conversation()

    assert seen(conversation, 2)[1:] == ["q1", "a1", "q2", "a2", "q3"]
    assert paged_out(conversation) == []
    assert {turn.gap and turn.gap.what for turn in conversation.turns} == {
        None if starts_on_record else "provider_history"
    }


def test_history_that_only_the_token_counts_show_is_not_eviction():
    whole, newest = Chat().filler(4), Chat(window=1).filler(4)
    assert len(paged_out(newest.conversation())) == 3
    for counted, span in zip(whole.spans[1::2], newest.spans[1::2], strict=True):
        span["attributes"]["gen_ai.usage.input_tokens"] = counted["attributes"]["gen_ai.usage.input_tokens"]
    conversation = newest.conversation()

    assert paged_out(conversation) == []
    assert "include_message_history" in conversation.turns[-1].gap.remedy


@pytest.mark.parametrize("window", [None, 5])
def test_a_length_limit_leaves_a_gap_and_every_turn(window):
    chat = Chat(window=window).filler(3).turn("q4", "a4", Step("weather", {}, "sunny")).filler(4)
    for span in chat.spans:
        if messages := span["attributes"].get("gen_ai.input.messages"):
            span["attributes"]["gen_ai.input.messages"] = json.dumps(messages)[:480]
    conversation = chat.conversation()

    assert [len(turn.calls) for turn in conversation.turns] == [1, 1, 1, 2, 1, 1, 1, 1]
    assert all("LENGTH_LIMIT" in turn.gap.remedy for turn in conversation.turns[2:])
    assert window or paged_out(conversation) == []


def test_turns_without_content_follow_finish_reasons_in_one_long_trace():
    chat = Chat(content=False).turn("q1").turn("q2", "a2", Step("weather", {}, "")).turn("q3")
    root = chat.spans[0]
    chat.spans = [root] + [
        span | {"trace_id": root["trace_id"], "parent_span_id": root["span_id"]}
        for span in chat.spans
        if span["parent_span_id"]
    ]
    assert [turn.calls for turn in chat.conversation().turns] == [[0], [1, 2], [3]]

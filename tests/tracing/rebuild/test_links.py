"""Which spans make one conversation."""

from itertools import pairwise

import pytest

from pagefault.tracing.otlp.read import records_of
from pagefault.tracing.rebuild import assign, fragments_of, rebuild
from tests.traces import SECOND, START_NS, Chat
from tests.tracing.rebuild.scripts import ai, questions, user

DAY = 86_400 * SECOND


def records(*chats):
    return [record for chat in chats for record in records_of(chat.request())]


def asked(*chats):
    return [questions(conversation) for conversation in rebuild(records(*chats))]


@pytest.mark.parametrize("apart_ns", [1000, 60 * SECOND])
def test_users_who_all_begin_with_hi_stay_apart(apart_ns):
    chats = [Chat(id=None, start_ns=START_NS + n * apart_ns).turn("hi", "Hello!") for n in range(50)]
    for n, chat in enumerate(chats[:40]):
        chat.turn(f"I am number {n}.").turn("ok")

    assert sorted(asked(*chats)) == [["hi"]] * 10 + sorted(["hi", f"I am number {n}.", "ok"] for n in range(40))


@pytest.mark.parametrize("field", ["user", "system"])
def test_the_same_words_follow_the_user_or_the_system_prompt(field):
    chats = [Chat(id=None, start_ns=START_NS + n, **{field: name}) for n, name in enumerate(("ann", "bo"))]
    for chat in chats:
        chat.turn("hi", "Hello!").turn(f"I am {getattr(chat, field)}.")
    assert asked(*chats) == [["hi", "I am ann."], ["hi", "I am bo."]]


def test_one_id_in_two_services_is_two_conversations():
    assert asked(Chat(id="1").turn("q1"), Chat(id="1", service="other").turn("q2")) == [["q1"], ["q2"]]


def test_one_trace_may_hold_several_conversations():
    chat = Chat(id=None)
    root = chat.span("batch", {})
    for name in ("a", "b"):
        chat.call([user(name)], ai("Noted."), chat.span("job", {"session.id": name}, root))
    assert [(c.key.id, questions(c)) for c in rebuild(records(chat))] == [("a", ["a"]), ("b", ["b"])]


def test_an_id_on_one_span_serves_its_whole_trace():
    chat = Chat(id=None).turn("q1")
    chat.span("save", {"ai.telemetry.metadata.chatId": 7}, chat.spans[0])
    assert chat.conversation().key.id == "7"


def test_a_trace_about_something_else_gives_nothing():
    chat = Chat(id=None)
    chat.span("GET /health", {"thread.id": 4})
    assert fragments_of(records(chat)) == []


def test_a_lost_turn_a_retry_and_a_regenerated_answer_do_not_split_a_conversation():
    chat = Chat(id=None)
    chat.call([user("q1")], None, attributes={"error.type": "timeout"})
    chat.turn("q1", "a1").turn("q2", "a2").turn("q3", "a3")
    chat.call([*chat.history, user("q4")], ai("not this"))
    del chat.turn("q4", "a4").turn("q5").spans[3:5]
    assert asked(chat) == [["q1", "q2", "q3", "q4", "q5"]]


def test_a_summariser_in_a_trace_of_its_own_joins_the_conversation_that_reads_its_summary():
    chat, summary = Chat(id=None, system=None).turn("q1", "a1").turn("q2", "a2"), "They asked two questions in a row."
    chat.call([user("Summarise this conversation:\nq1\na1")], ai(summary))
    chat.call([user(f"Conversation summary:\n{summary}"), user("q2"), ai("a2"), user("q3")], ai("a3"))
    assert [call.purpose for call in chat.conversation().calls] == ["agent", "agent", "summary", "agent"]


def test_an_opening_is_not_mistaken_for_the_same_words_in_a_longer_conversation():
    new = Chat(id=None, start_ns=START_NS + 1).turn("yes", "Noted.")
    old = Chat(id=None).turn("q1").turn("yes", "Noted.")
    new.start_ns += 10 * SECOND
    old.start_ns += 20 * SECOND
    assert asked(new.turn("new"), old.turn("old")) == [["q1", "yes", "old"], ["yes", "new"]]


def test_a_common_reply_elsewhere_does_not_get_in_the_way_of_a_small_window():
    small, long = Chat(id=None, window=2).turn("q1"), Chat(id=None, start_ns=START_NS + 1).turn("a").turn("b")
    small.start_ns += 60 * SECOND
    assert asked(small.turn("q2"), long) == [["q1", "q2"], ["a", "b"]]


def test_a_conversation_resumes_days_later():
    chat = Chat(id=None, window=6).turn("My budget for the whole trip to Porto is $2,500.").turn("thanks", "Bye!")
    chat.start_ns += 3 * DAY
    assert len(asked(chat.turn("I am back."))) == 1


def test_greetings_on_different_days_share_no_key():
    chats = [Chat(id=None, start_ns=START_NS + day * DAY).turn("hi", "Hello! " * 30).turn(f"q{day}") for day in (0, 1)]
    first, second = ({key for part in fragments_of(records(chat)) for key in part.link.keys} for chat in chats)
    assert first.isdisjoint(second)


def test_a_link_needs_only_those_that_share_its_keys():
    chat = Chat(id=None, window=4).filler(8)
    links = [part.link for part in fragments_of(records(chat))]
    assert all(set(link.keys) & set(following.keys) for link, following in pairwise(links))
    assert len(set(assign(links).values())) == 1


def test_parent_ids_that_form_a_loop():
    chat = Chat().turn("q1")
    chat.spans[0]["parent_span_id"] = chat.spans[1]["span_id"]
    assert asked(chat) == [["q1"]]

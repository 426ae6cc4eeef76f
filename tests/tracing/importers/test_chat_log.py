import pytest

from pagefault.memory.errors import PagefaultError
from pagefault.tracing.conversation import Usage
from pagefault.tracing.events import PageOut
from pagefault.tracing.importers import WindowNeeded, read_upload
from pagefault.tracing.otlp.read import spans_of
from pagefault.tracing.rebuild import rebuild
from tests.tracing.importers.reading import chat, events, lines, load, only, prompts

LOG = chat("q1", "a1", "q2", "a2", "q3", "a3")


def test_the_window_is_the_system_prompt_and_the_last_messages():
    conversation = only(LOG, 2)
    assert prompts(conversation) == [["Be brief.", "q1"], ["Be brief.", "a1", "q2"], ["Be brief.", "a2", "q3"]]
    assert [turn.answer for turn in conversation.turns] == ["a1", "a2", "a3"]
    assert [event.turn for event in events(conversation, PageOut)] == [2, 3]
    assert {call.usage for call in conversation.calls} == {Usage()}


def test_window_all_sees_everything():
    conversation = only(LOG, "all")
    assert prompts(conversation)[-1] == ["Be brief.", "q1", "a1", "q2", "a2", "q3"]
    assert conversation.events == []


def test_the_window_is_never_guessed():
    with pytest.raises(WindowNeeded, match="--window"):
        load(LOG)


def test_an_unanswered_question_is_a_turn_with_a_call():
    conversation = only(LOG[:-1], 3)
    last = conversation.calls[-1]
    assert (last.turn, last.output, last.gap, conversation.turns[-1].answer) == (3, [], None, None)
    assert prompts(conversation)[-1] == ["Be brief.", "q2", "a2", "q3"]


def test_a_greeting_is_no_call_and_a_burst_of_messages_is_seen_whole():
    log = [{"role": role, "content": text} for role, text in [("assistant", "Hi"), ("user", "a"), ("user", "b")]]
    assert prompts(only([*log, {"role": "assistant", "content": "c"}], 1)) == [["a", "b"]]


@pytest.mark.parametrize("window", [1, 3, "all"])
def test_the_same_words_said_again_are_new_turns(window):
    assert len(only(chat(*["yes", "ok"] * 6), window).turns) == 6


@pytest.mark.parametrize(
    "wrapping",
    [{"messages": LOG}, [LOG], [{"messages": LOG}], {"conversations": [{"messages": LOG}]}, lines(*LOG), lines(LOG)],
)
def test_every_wrapping_gives_the_same_conversation(wrapping):
    assert only(wrapping, 2).key == only(LOG, 2).key


OPENAI = [
    {"role": "developer", "content": "Be brief."},
    {"role": "User", "content": [{"type": "text", "text": "Rain?"}, {"type": "image_url", "image_url": {"url": "x"}}]},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "1", "function": {"name": "weather", "arguments": '{"city": "Faro"}'}}],
    },
    {"role": "tool", "tool_call_id": "1", "content": "dry"},
    *chat("", "No.", "Sure?", "Yes.")[2:],
]
ANTHROPIC = {
    "system": [{"type": "text", "text": "Be brief."}],
    "messages": [
        {"role": "user", "content": [{"type": "text", "text": "Rain?"}, {"type": "image", "source": {}}]},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "1", "name": "weather", "input": {"city": "Faro"}}],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "dry"}]},
        *OPENAI[4:],
    ],
}


def test_tool_calls_in_both_formats_stay_with_their_results():
    conversation = only(OPENAI, 3)
    assert [turn.calls for turn in conversation.turns] == [[0, 1], [2]]
    assert prompts(conversation)[1:] == [["Be brief.", "Rain?\n[image]", "", "dry"], ["Be brief.", "No.", "Sure?"]]
    assert only(ANTHROPIC, 3).entries == conversation.entries


def test_ids_never_change_or_a_log_imported_by_an_earlier_release_would_be_stored_again():
    assert only(LOG, 2).key.id == "file-f64fd857"


def test_logs_of_one_name_or_under_two_windows_stay_apart():
    keys = {only(LOG, 2).key, only(LOG, 3).key, only(LOG[:-2], 2).key}
    assert len(keys) == 3
    assert all(key.id.startswith("file-") for key in keys)


def test_lines_of_conversations_keep_their_ids_and_users():
    conversations, _ = load(lines({"id": 7, "user": "ines", "messages": LOG}, {"id": 7, "messages": LOG[:3]}), 2)
    assert [(c.key.id[:2], c.user, len(c.turns)) for c in conversations] == [("7-", "ines", 3), ("7-", None, 1)]


def test_lines_of_messages_are_sorted_into_their_conversations():
    mixed = [m | {"session_id": s, "content": m["content"] + s} for m in LOG[1:3] for s in "xy"]
    assert [prompts(conversation) for conversation in load(lines(*mixed), 2)[0]] == [[["q1x"]], [["q1y"]]]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"role": "narrator", "content": "x"}, "'narrator'"),
        ({"role": "user", "txt": "x"}, "no content"),
        (5, "no role"),
    ],
)
def test_a_message_that_cannot_be_read_is_named(message, cause):
    with pytest.raises(PagefaultError, match=f"file.json: message 8: .*{cause}"):
        load([*LOG, message], 2)


def full_history(turns):
    [request] = read_upload("log.jsonl", lines(chat(*(f"message {n:05}" for n in range(2 * turns)))), "all")
    return request


def test_full_history_takes_room_in_step_with_its_length():
    assert full_history(2000).ByteSize() < 10.5 * full_history(200).ByteSize()
    [conversation] = rebuild(spans_of(full_history(2000)))
    assert (len(conversation.turns), conversation.calls[-1].prompt) == (2000, [(0, 4000)])


def test_a_lost_span_is_a_gap_and_not_a_smaller_prompt():
    first, _, *others = spans_of(full_history(4))
    [conversation] = rebuild([first, *others])
    assert [call.gap and call.gap.what for call in conversation.calls] == [None, "prompt_part", "prompt_part"]

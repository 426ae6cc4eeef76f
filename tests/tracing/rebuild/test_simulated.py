"""Random chats under each common way of bounding a prompt, compared with what the simulated agent really did."""

import random

import pytest

from pagefault.tracing.events import PageOut, Search
from pagefault.tracing.otlp.read import records_of
from pagefault.tracing.rebuild import rebuild
from tests.traces import Chat, conversation_of, text_message

STOCK_QUESTIONS = ["yes", "ok", "What is my budget?"]
STOCK_ANSWERS = ["Noted.", "Sure."]


def play(rng, chat, window, keeps_tools, repeats, turns=14):
    """Returns each call's prompt as positions in the order of first appearance, the system prompt aside."""
    said, history, prompts = [], [], []

    def say(message):
        said.append(message)
        return len(said) - 1

    def call(prompt, reply):
        chat.call([said[position] for position in prompt], reply)
        prompts.append(list(prompt))
        return say(reply)

    for turn in range(turns):
        question = rng.choice(STOCK_QUESTIONS) if rng.random() < repeats else f"Question {turn} of {chat.start_ns}"
        history.append(say(text_message("user", question)))
        prompt = history[-window:] if window else list(history)
        while said[prompt[0]]["role"] == "tool":
            prompt.pop(0)
        for _ in range(rng.choice([0, 0, 1, 2])):
            ids = [f"call_{rng.getrandbits(40)}" for _ in range(rng.choice([1, 1, 2]))]
            parts = [{"type": "tool_call", "id": id, "name": "search_memory", "arguments": {"query": id}} for id in ids]
            added = [call(prompt, {"role": "assistant", "parts": parts})]
            for id in ids:
                added.append(say({"role": "tool", "parts": [{"type": "tool_call_response", "id": id, "response": id}]}))
            prompt += added
            history += added if keeps_tools else []
        answer = rng.choice(STOCK_ANSWERS) if rng.random() < repeats else f"Answer {turn} of {chat.start_ns}"
        history.append(call(prompt, text_message("assistant", answer)))
    return prompts


@pytest.mark.parametrize("keeps_tools", [False, True])
@pytest.mark.parametrize("window", [1, 2, 3, 6, 21, None])
def test_every_prompt_is_rebuilt_exactly(window, keeps_tools):
    for seed in range(24):
        chat = Chat()
        prompts = play(random.Random(seed), chat, window, keeps_tools, repeats=(0, 0.5, 1)[seed % 3])
        conversation = chat.conversation()

        assert len(conversation.turns) == 14, seed
        assert [[entry - 1 for entry in call.prompt_entries()][1:] for call in conversation.calls] == prompts, seed
        gone = [entry for event in conversation.events if isinstance(event, PageOut) for entry in event.entries]
        last = conversation.calls[-1]
        assert sorted(gone) == [e for e in range(len(conversation.entries) - 1) if not last.saw(e)], seed
        searches = [event for event in conversation.events if isinstance(event, Search)]
        assert len(searches) == sum(entry.kind == "tool_result" for entry in conversation.entries)
        assert all([hit.text for hit in search.hits] == [search.query] for search in searches)


@pytest.mark.parametrize("keeps_tools", [False, True])
@pytest.mark.parametrize("window", [2, 3, 6, None])
def test_users_who_talk_at_once_with_no_id_are_kept_apart(window, keeps_tools):
    rng = random.Random(window or 0)
    chats = [Chat(id=None, start_ns=Chat.start_ns + user * 10**8) for user in range(12)]
    for chat in chats:
        play(rng, chat, window, keeps_tools, repeats=0.2 if window in (6, None) else 0)
    records = [record for chat in chats for record in records_of(chat.request())]
    rng.shuffle(records)

    found = rebuild(records)

    assert [len(conversation.turns) for conversation in found] == [14] * 12
    assert [len(conversation.calls) for conversation in found] == [len(chat.spans) for chat in chats]


def test_a_new_turn_leaves_earlier_indices_alone():
    chat = Chat()
    play(random.Random(1), chat, window=6, keeps_tools=False, repeats=0.3)
    whole = chat.conversation()
    while len(chat.spans) > 1:
        chat.spans.pop()
        part = conversation_of(chat.request())
        assert part.entries == whole.entries[: len(part.entries)]
        assert part.calls == whole.calls[: len(part.calls)]

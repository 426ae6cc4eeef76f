from pagefault.diagnosis.token_parts import PARTS, token_parts
from pagefault.memory.tokens import count_tokens
from tests.traces import Chat, Step

SYSTEM = "Be brief.\n<memory_blocks>\n<human>Runs a bakery in Leeds.</human>\n</memory_blocks>"


def bakery(**settings):
    chat = Chat(system=SYSTEM, tools={"weather": "Look up the weather."}, **settings).filler(2)
    return chat.turn("Will it rain?", "Yes.", Step("weather", {}, "Rain all day.")).conversation()


def test_without_usage_the_parts_are_our_own_counts():
    conversation = bakery(usage=False)
    system, *_, result, _reply = conversation.entries
    last = token_parts(conversation)[-1]

    assert tuple(last.parts) == PARTS
    assert last.parts["core"] == count_tokens("Runs a bakery in Leeds.")
    assert last.parts["instructions"] + last.parts["core"] == system.tokens
    assert last.parts["window"] == sum(entry.tokens for entry in conversation.entries[1:-2])
    assert last.parts["tool_results"] == result.tokens
    assert last.parts["tools"] > 0
    assert (last.total, last.reported) == (sum(last.parts.values()), False)


def test_the_parts_add_up_to_the_providers_count():
    conversation = bakery()

    for call, split in zip(conversation.calls, token_parts(conversation), strict=True):
        assert sum(split.parts.values()) == split.total == call.usage.input
        assert split.reported
        assert split.parts["summary"] == 0


def test_tokens_that_were_not_recorded_are_not_put_down_to_a_part():
    conversation = Chat(content=False).filler(1).conversation()
    (split,) = token_parts(conversation)

    assert split.unrecorded == split.total == conversation.calls[0].usage.input
    assert not any(split.parts.values())

"""The stand-in, on conversations that are not among the samples."""

import pytest

from pagefault.agent.stand_in.rules import NO_KNOWLEDGE
from pagefault.tracing import names

CHAT = ["Our greenhouse has 36 tomato plants.", "Why is the sky blue?", "It rained all week."]
QUESTION = "How many tomato plants are in our greenhouse?"


@pytest.mark.parametrize(
    ("habit", "window", "searches", "knows"),
    [("never", 7, 0, True), ("never", 6, 0, False), ("wrong-words", 6, 1, False), ("searches-well", 6, 1, True)],
)
def test_the_window_and_the_habit_decide_the_answer(recorder, habit, window, searches, knows):
    agent = recorder.agent(habit=habit, window=window, ranker="keyword")
    replies = [agent.send(text) for text in [*CHAT, QUESTION]]
    assert replies[1] == NO_KNOWLEDGE
    assert ("36" in replies[-1], len(recorder.spans(names.SEARCH_MEMORY))) == (knows, searches)
    assert {span.attributes[names.RESPONSE_MODEL] for span in recorder.spans(names.CHAT)} == {names.STAND_IN_MODEL}


def test_it_corrects_core_memory(recorder):
    agent = recorder.agent(window=2)
    agent.send("I live in Ghent. Please remember that my dentist is Dr Abara.")
    agent.send("Actually, my dentist is Dr Weiss.")
    edit = recorder.spans(names.UPDATE_MEMORY)[-1].attributes
    assert edit[names.CORE_BEFORE] == "I live in Ghent.\nMy dentist is Dr Abara."
    assert edit[names.CORE_AFTER] == "I live in Ghent.\nMy dentist is Dr Weiss."
    assert "Weiss" in agent.send("Who is my dentist?")


def test_it_turns_to_the_archive_when_a_block_is_full(recorder):
    agent = recorder.agent(block_limit=40)
    assert "archive" in agent.send(fact := "Remember that my bicycle is a green folding one with a wicker basket.")
    assert agent.tiers().archive == [fact]
    assert "is full" in recorder.spans(names.UPDATE_MEMORY)[0].error


def test_it_follows_keys_with_a_heartbeat_for_each(recorder):
    agent = recorder.agent()
    agent.load("bins", ["BIN-10 holds BOX-22", "BOX-22 holds BAG-31", "BIN-11 holds BOX-23"])
    assert agent.send("What is in BIN-10 in the end?") == "The final value is BAG-31."
    queries = [span.attributes[names.MEMORY_QUERY] for span in recorder.spans(names.SEARCH_MEMORY)]
    assert queries[0] == "BIN-10" and queries[-1] == "BAG-31"
    assert len(recorder.spans(names.HEARTBEAT_SPAN)) == len(queries)

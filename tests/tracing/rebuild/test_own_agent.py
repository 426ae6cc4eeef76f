"""Our agent states what happened to its memory. The same must follow from its prompts alone."""

from functools import cache
from pathlib import Path

import pytest
from msgspec.structs import replace

from pagefault.diagnosis.recall import RecallJudge
from pagefault.tracing import names
from pagefault.tracing.conversation import WindowSetting
from pagefault.tracing.events import LibraryStep, PageOut, Search, Summary
from pagefault.tracing.importers import read_paths
from pagefault.tracing.otlp.read import records_of
from pagefault.tracing.rebuild import rebuild
from tests.traces import Chat, Step
from tests.tracing.rebuild.scripts import ai, events, paged_out, questions, user

SAMPLES = sorted((Path(__file__).parents[3] / "sample_traces").glob("*.jsonl.gz"))


@cache
def spans(path):
    return [span for request in read_paths([path]) for span in records_of(request)]


def stripped(spans):
    return [
        replace(span, attributes={key: v for key, v in span.attributes.items() if not key.startswith("pagefault.")})
        for span in spans
        if not span.name.startswith("pagefault.")
    ]


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_the_same_follows_without_our_own_spans_and_attributes(path):
    inferred = {conversation.key: conversation for conversation in rebuild(stripped(spans(path)))}
    for stated in rebuild(spans(path)):
        if events(stated, LibraryStep):
            continue  # a task that the library serves has no prompt of the agent's to infer it from
        other = inferred[stated.key]
        assert stated.window.stated and not any(turn.gap for turn in stated.turns)
        assert (other.entries, other.turns) == (stated.entries, stated.turns)
        for kind in (PageOut, Summary, Search):
            assert events(other, kind) == events(stated, kind)
        assert sorted((type(e).__name__, e.turn) for e in other.events) == sorted(
            (type(e).__name__, e.turn) for e in stated.events
        )
        assert RecallJudge().judge(other) == RecallJudge().judge(stated)


def numbered(chat):
    """Numbers the spans and marks the turns, as our agent does."""
    for number, span in enumerate(chat.spans, 1):
        span["attributes"] |= {names.SEQUENCE: number, names.SESSION: "s"}
        if not span["parent_span_id"]:
            root = span
        root["attributes"][names.LAST_SEQUENCE] = number
    return chat


@pytest.mark.parametrize("lost", [2, 3, 4])
def test_a_hole_in_the_numbers_is_a_gap_in_that_turn_only(lost):
    chat = numbered(Chat().turn("q1").turn("q2", "a2", Step("search_memory", {"query": "x"}, "y")).turn("q3"))
    del chat.spans[lost]
    assert [turn.gap and turn.gap.what for turn in chat.conversation().turns] == [None, "spans", None]


def stated_turn(chat, question, answer):
    attributes = {names.OPERATION: names.INVOKE_AGENT, names.TRIGGER: "user_message", names.WINDOW_MESSAGES: 6}
    return chat.span("turn", attributes | {names.INPUT_MESSAGES: [user(question)], names.OUTPUT_MESSAGES: [ai(answer)]})


def test_a_turn_may_need_no_model_call():
    chat = Chat()
    for task in ("reverse it", "count it"):
        step = {names.LIBRARY_KIND: "skill", names.LIBRARY_ACTION: "reuse", names.LIBRARY_NAMES: (task,)}
        chat.span(names.LIBRARY_SPAN, step, stated_turn(chat, task, "done"))
    conversation = chat.conversation()

    assert (questions(conversation), conversation.calls) == (["reverse it", "count it"], [])
    assert [(turn.answer, turn.gap, turn.closed) for turn in conversation.turns] == [("done", None, True)] * 2
    assert [(step.turn, step.names) for step in conversation.events] == [(1, ("reverse it",)), (2, ("count it",))]
    assert conversation.window == WindowSetting("messages", 6, stated=True)


def test_a_stated_page_out_counts_where_no_prompt_follows_and_only_once():
    chat = Chat(window=2).turn("q1", "a1")
    chat.span(names.PAGE_OUT_SPAN, {names.PAGED_OUT: [user("q1")]}, chat.spans[0])
    assert paged_out(chat.conversation()) == [(1, ["q1"])]
    assert paged_out(chat.turn("q2").conversation()) == [(2, ["q1"])]

"""Routers, guards and sub-agents are no turns, and their prompts do not pass for eviction."""

import pytest
from msgspec.structs import replace

from pagefault.tracing.otlp.read import records_of
from pagefault.tracing.rebuild import rebuild
from tests.traces import Chat
from tests.tracing.rebuild.scripts import ai, asks, paged_out, questions, result, user


def call_as(chat, instructions, prompt, reply, parent=None):
    kept, chat.system = chat.system, instructions
    chat.call(prompt, reply, parent)
    chat.system = kept


def router(chat, history, question, answer, root):
    call_as(chat, "Name the right department.", [question], ai("billing"), root)
    chat.call([*history, question], answer, root)
    return ["helper", "agent"]


def router_with_history(chat, history, question, answer, root):
    call_as(chat, "Name the right department.", [*history, question], ai("billing"), root)
    chat.call([*history, question], answer, root)
    return ["helper", "agent"]


def fact_extractor(chat, history, question, answer, root):
    chat.call([*history, question], answer, root)
    call_as(chat, "List the facts.", [user(f"Input:\n{question['parts'][0]['content']}")], ai('{"facts": []}'), root)
    return ["agent", "helper"]


def title_writer(chat, history, question, answer, root):
    chat.call([*history, question], answer, root)
    call_as(chat, "You write titles.", [*history, question, answer, user("A title, please.")], ai("Bills"), root)
    return ["agent", "helper"]


def query_rewriter(chat, history, question, answer, root):
    call_as(chat, None, [user(f"Rewrite for a search: {question['parts'][0]['content']}")], ai("bills"), root)
    chat.call([*history, question], answer, root)
    return ["helper", "agent"]


def sub_agent(chat, history, question, answer, root):
    request, inner = asks(f"outer{len(history)}", "research", {}), asks(f"inner{len(history)}", "browse", {})
    chat.call([*history, question], request, root)
    call_as(chat, "You do research.", [user("Look into it.")], inner, root)
    call_as(chat, "You do research.", [user("Look into it."), inner, result(inner, "a page")], ai("Found."), root)
    chat.call([*history, question, request, result(request, "Found.")], answer, root)
    return ["agent", "helper", "helper", "agent"]


@pytest.mark.parametrize("has_root", [True, False])
@pytest.mark.parametrize("turns", [1, 2, 4])
@pytest.mark.parametrize(
    "shape", [router, router_with_history, fact_extractor, title_writer, query_rewriter, sub_agent]
)
def test_helpers_are_set_aside(shape, turns, has_root):
    if (shape, turns, has_root) == (title_writer, 1, False):
        turns = 3  # its first call alone looks just like a second turn
    chat, history, purposes = Chat(), [], []
    asked = [f"What about bill number {number}?" for number in range(turns)]
    for number, text in enumerate(asked):
        question, answer = user(text), ai(f"Bill number {number} is paid.")
        purposes += shape(chat, history, question, answer, chat.span("request", {}) if has_root else None)
        history += [question, answer]
    conversation = chat.conversation()

    assert [call.purpose for call in conversation.calls] == purposes
    assert questions(conversation) == asked
    assert shape is sub_agent or paged_out(conversation) == []
    if has_root:
        assert [call.turn for call in conversation.calls] == sorted([*range(1, turns + 1)] * (len(purposes) // turns))


def test_a_sub_agent_inside_a_tool_stays_with_its_caller_whatever_id_it_states():
    chat, request = Chat(), asks("id1", "research", {})
    root = chat.span("request", {})
    chat.call([user("q1")], request, root)
    tool = chat.span("execute_tool research", {"gen_ai.operation.name": "execute_tool"}, root)
    chat.call([user("Look into it.")], ai("Found."), tool, {"gen_ai.conversation.id": "its-own"})
    chat.call([user("q1"), request, result(request, "Found.")], ai("a1"), root)

    assert [call.purpose for call in chat.conversation().calls] == ["agent", "helper", "agent"]


@pytest.mark.parametrize("window", [1, 3, None])
def test_an_agent_that_is_handed_the_conversation_is_still_the_agent(window):
    chat = Chat(window=window).filler(2)
    chat.system = "You handle refunds."
    assert len(chat.turn("I want a refund.", "Done.").conversation().turns) == 3
    chat.system = "You handle everything else."
    assert len(chat.filler(2).conversation().turns) == 5


def test_instructions_that_differ_on_every_call():
    chat = Chat(window=4)
    for fact in ("likes tea", "owns a boat", "is tall", "sings", "runs"):
        chat.system = f"The user {fact}."
        chat.filler(1)
    assert len(chat.conversation().turns) == 5


@pytest.mark.parametrize("response_id", [None, "chatcmpl-0123456789abcdef"])
def test_an_inner_span_of_the_same_call_is_counted_once(response_id):
    chat = Chat().turn("q1", attributes={"gen_ai.response.id": response_id})
    root, outer = records_of(chat.request())
    inner = replace(
        outer,
        span_id="ab" * 8,
        parent_id=outer.span_id,
        start_ns=outer.start_ns + 1,
        origin=replace(outer.origin, scope="another"),
        attributes=outer.attributes | {"gen_ai.usage.cache_read.input_tokens": 7},
    )
    ((call,),) = [conversation.calls for conversation in rebuild([root, outer, inner])]
    assert (call.span_id, call.usage.cache_read) == (outer.span_id, 7)


def test_a_server_that_repeats_its_response_id_loses_no_call():
    chat = Chat()
    for number in range(3):
        chat.turn(f"q{number}", attributes={"gen_ai.response.id": "chatcmpl-0123456789abcdef"})
    assert len(chat.conversation().calls) == 3

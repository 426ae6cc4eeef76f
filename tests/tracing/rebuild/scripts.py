"""Shorthand for writing prompts and reading conversations."""

from functools import partial

from pagefault.tracing.events import PageOut
from tests.traces import text_message

system, user, ai = (partial(text_message, role) for role in ("system", "user", "assistant"))


def asks(id, tool, arguments, thinking=None):
    text = ai(thinking)["parts"] if thinking else []
    return {
        "role": "assistant",
        "parts": [*text, {"type": "tool_call", "id": id, "name": tool, "arguments": arguments}],
    }


def result(request, response):
    return {
        "role": "tool",
        "parts": [{"type": "tool_call_response", "id": request["parts"][-1]["id"], "response": response}],
    }


def events(conversation, kind):
    return [event for event in conversation.events if isinstance(event, kind)]


def texts(conversation, entries):
    return [conversation.entries[entry].message.text for entry in entries]


def questions(conversation):
    return texts(conversation, [turn.question for turn in conversation.turns])


def seen(conversation, call):
    return texts(conversation, conversation.calls[call].prompt_entries())


def paged_out(conversation):
    return [(event.turn, texts(conversation, event.entries)) for event in events(conversation, PageOut)]

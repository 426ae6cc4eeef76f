"""A turn is over, and the person was told nothing."""

import re
from collections.abc import Iterator

from ...tracing.conversation import Conversation
from ...tracing.events import Search, Write
from ..findings import Finding
from .common import finding, memory_tools, tool_calls

_ENDS_A_TURN = re.compile(r"final|finish|answer|respon|reply|submit|output|transfer|hand_?off|ask_", re.IGNORECASE)


def check(conversation: Conversation) -> Iterator[Finding]:
    silent = [
        turn
        for turn in conversation.turns
        if not (turn.answer and turn.answer.strip()) and turn.closed and turn.calls and not turn.gap
    ]
    if not silent:
        return
    speaks = any(turn.answer for turn in conversation.turns)
    memory = memory_tools(conversation, "search") | memory_tools(conversation, "write")
    memory |= {event.tool for event in conversation.events if isinstance(event, Search | Write)}
    for turn in silent:
        last = conversation.calls[turn.calls[-1]]
        tools = [asked.name for asked in tool_calls(conversation, last)]
        # Some agents give their result as a tool call, and never as text.
        stalled = [tool for tool in tools if tool in memory or (speaks and not _ENDS_A_TURN.search(tool))]
        if last.error:
            message = f"The turn's last model call failed: {last.error[:200]}"
            fix = "Retry the call, and tell the person when it fails for good."
        elif tools and stalled == tools:
            message = f"The agent called {tools[-1]}, and the model was not called again to answer."
            fix = "Call the model again after a tool result until it has replied, even if it asked for no heartbeat."
        # A chat log that ends on a question has a call with neither output nor usage: the log was cut there.
        elif not tools and (last.output or last.usage.input is not None or turn is not conversation.turns[-1]):
            message = "The model's last reply was empty."
            fix = "Ask again when a reply is empty, and check that the output limit leaves room after any reasoning."
        else:
            continue
        yield finding(conversation, "no_reply", turn.number, turn.calls[-1], message, fix)

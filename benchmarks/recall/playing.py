"""Plays a script into spans, and rebuilds its conversations from them."""

import json
from dataclasses import dataclass

from pagefault.tracing.conversation import Conversation
from tests.traces import Chat, Step, text_message

from .situations import WINDOW, Line, Script


@dataclass
class SummarisingChat(Chat):
    summary: str | None = None

    def call(self, prompt, *rest):
        summary = [text_message("system", f"Summary of the earlier conversation: {self.summary}")]
        return super().call(summary + prompt if self.summary else prompt, *rest)


def play(script: Script) -> tuple[Conversation, list[Conversation]]:
    """Its conversation, and the user's earlier ones."""
    system = script.story.system
    earlier = [_conversation(f"{script.id}/before", system, script.earlier)] if script.earlier else []
    return _conversation(script.id, system, script.lines), earlier


def _conversation(name: str, system: str, lines: list[Line]) -> Conversation:
    chat = SummarisingChat(name, WINDOW, tools={"search_memory": "Search what the user has said before."})
    for line in lines:
        chat.system, chat.summary = system + line.memory, line.summary
        searches = (
            [] if line.results is None else [Step("search_memory", {"query": line.user}, json.dumps(line.results))]
        )
        chat.turn(line.user, line.answer, *searches)
    return chat.conversation()

"""The index of one conversation's messages, which grows with it."""

import json
import threading
from collections import OrderedDict
from collections.abc import Generator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from ...memory.embedding import Embedder
from ...memory.text import sentences
from ...tracing.conversation import Conversation, ConversationKey, Entry
from .index import PassageIndex
from .question import Speaker

_KEPT_BYTES = 80_000_000
_KEPT_HISTORIES = 64


class History:
    """A document for each entry. Instructions and summaries are left empty: only the version in a prompt counts."""

    def __init__(self, embedder: Embedder) -> None:
        self.index = PassageIndex(embedder)
        self.entries: list[Entry] = []
        self.texts: list[str] = []
        self.speakers: list[Speaker | None] = []

    def extend(self, conversation: Conversation, stop: int) -> None:
        for entry in conversation.entries[len(self.entries) : stop]:
            speaker, text = _speech(conversation, entry)
            if speaker == "person" and self.speakers[-1:] == ["assistant"]:
                text = _with_prompting(text, self.texts[-1])
            self.index.add(text, by_meaning=speaker == "person" or entry.kind == "injected")
            self.entries.append(entry)
            self.texts.append(text)
            self.speakers.append(speaker)

    def spoken(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """For each entry, whether the person said it, and whether the assistant did."""
        speakers = np.array(self.speakers, object)
        return np.equal(speakers, "person"), np.equal(speakers, "assistant")

    def person_before(self, entry: int) -> str:
        """The end of the message that this entry answers."""
        return next((self.texts[at][-400:] for at in range(entry, -1, -1) if self.speakers[at] == "person"), "")

    def person_after(self, entry: int) -> int | None:
        return next((at for at in range(entry + 1, len(self.speakers)) if self.speakers[at] == "person"), None)


def _with_prompting(message: str, reply: str) -> str:
    """A bare answer, such as "2,500", says what it is about only together with the question that it answers."""
    if len(message) > 60 or len(message.split()) > 6 or "?" in message or not reply.rstrip().endswith("?"):
        return message
    return f"[{sentences(reply[-200:])[-1].rstrip('?')}] {message}"


def _speech(conversation: Conversation, entry: Entry) -> tuple[Speaker | None, str]:
    message = entry.message
    match entry.kind:
        case "person":
            return "person", message.text
        case "reply":
            return "assistant", message.text
        case "tool_call":
            arguments = "\n".join(call.arguments for call in message.tool_calls)
            answer = conversation.turns[entry.turn - 1].answer if entry.turn else None
            if answer and (answer[:40] in arguments or json.dumps(answer[:40])[1:-1] in arguments):
                return "assistant", answer
            return None, f"{message.text}\n{arguments}"
        case "instructions" | "summary":
            return None, ""
        case _:
            return None, message.text


class Histories:
    """Keeps recent histories, so that a new turn does not index the old ones again."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._lock = threading.Lock()
        self._kept: OrderedDict[ConversationKey, History] = OrderedDict()

    @contextmanager
    def borrow(self, conversation: Conversation, stop: int) -> Generator[History]:
        """The history of exactly the entries before `stop`, for the borrower alone."""
        with self._lock:
            history = self._kept.pop(conversation.key, None)
        if history is None or history.entries != conversation.entries[: min(len(history.entries), stop)]:
            history = History(self._embedder)
        history.extend(conversation, stop)
        yield history
        with self._lock:
            self._kept[conversation.key] = history
            while len(self._kept) > 1 and (
                len(self._kept) > _KEPT_HISTORIES or sum(each.index.size for each in self._kept.values()) > _KEPT_BYTES
            ):
                self._kept.popitem(last=False)

"""Earlier sessions, as a model with a fixed context gets them: a summary, and the latest messages that fit."""

from collections.abc import Sequence
from contextlib import closing

from ...memory.messages import Message
from ...memory.rankers import archived_text
from ...memory.tokens import count_tokens
from .. import summary
from ..endpoint import ModelError
from ..storage import Storage
from .datasets import Session
from .harness import Bench


class Past:
    """The summary is written by the same steps as the agent's own."""

    def __init__(self, bench: Bench, name: str, sessions: Sequence[Session]) -> None:
        self._messages = [
            Message(message.role, f"({session.time:%Y-%m-%d}) {message.text}")
            for session in sessions
            for message in session.messages
        ]
        with closing(Storage()) as storage:
            for message in self._messages:
                storage.add_message(message, "person", "unsummarised", 0)
            if failure := summary.fold(storage, bench.model, bench.baseline_trace(f"{name}-summary"), bench.budget):
                raise ModelError(f"cannot summarise the history for the baseline: {failure}")
            self._summary = storage.get("summary", str, "")

    def within(self, tokens: int) -> str:
        opening = f"Summary:\n{self._summary}\n\nLatest messages:"
        tokens -= count_tokens(opening)
        latest: list[str] = []
        for line in map(archived_text, reversed(self._messages)):
            tokens -= count_tokens(line) + 1
            if tokens < 0:
                break
            latest.append(line)
        return "\n".join([opening, *reversed(latest)])

"""Token counts by OpenAI's o200k_base vocabulary, which ships in the package and so needs no download."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from .messages import Message

MESSAGE_OVERHEAD = 4
"""The role and the markers that chat formats put around each message and tool call."""


@cache
def _counter() -> Callable[[str], int]:
    # Imported by name because the compiled module has no type stubs, and on first use because it takes 0.1 s.
    return import_module("rs_bpe.bpe").openai.o200k_base().count


def count_tokens(text: str) -> int:
    return _counter()(text)


def message_tokens(message: Message) -> int:
    count = _counter()
    calls = sum(MESSAGE_OVERHEAD + count(call.name) + count(call.arguments) for call in message.tool_calls)
    return MESSAGE_OVERHEAD + count(message.text) + calls

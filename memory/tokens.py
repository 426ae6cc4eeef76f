"""Token counts by OpenAI's o200k_base vocabulary, which ships in the package and so needs no download."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from .messages import Message

MESSAGE_OVERHEAD = 4
"""The role and the markers that chat formats put around each message and tool call."""

_SLICE = 40_000
"""In characters. The tokenizer refuses a text of over 200,000 tokens, and a character can take four."""


@cache
def _encoder() -> Callable[[str], list[int]]:
    # Imported on first use, because it takes 0.1 s.
    from bpe_openai import get_encoding

    return get_encoding("o200k_base").encode_ordinary


def count_tokens(text: str) -> int:
    encode = _encoder()
    return sum(len(encode(text[start : start + _SLICE])) for start in range(0, len(text), _SLICE))


def message_tokens(message: Message) -> int:
    calls = sum(MESSAGE_OVERHEAD + count_tokens(c.name) + count_tokens(c.arguments) for c in message.tool_calls)
    return MESSAGE_OVERHEAD + count_tokens(message.text) + calls


def schema_tokens(schemas: Iterable[str]) -> int:
    """For tool definitions, each as JSON text."""
    return sum(map(_schema_tokens, schemas))


@lru_cache(maxsize=512)
def _schema_tokens(schema: str) -> int:
    """Traces record a function flat, where a request nests it. Both are counted as the request has it."""
    flat = schema.removeprefix('{"type":"function",')
    is_flat = flat != schema and not flat.startswith('"function":')
    return count_tokens(f'{{"type":"function","function":{{{flat}}}' if is_flat else schema)

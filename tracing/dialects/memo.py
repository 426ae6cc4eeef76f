"""A cache bounded by the size of what it holds. Prompts repeat their history, so most of each has been seen before."""

from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

_ENTRY_OVERHEAD = 250


class Memo(dict[Key, Value]):
    """Starts afresh when full. Threads may share one: a race costs only a miss."""

    def __init__(self, max_bytes: int = 16_000_000) -> None:
        self._max_bytes = max_bytes
        self._bytes = 0

    def keep(self, key: Key, value: Value, size: int) -> Value:
        if self._bytes > self._max_bytes:
            self.clear()
            self._bytes = 0
        self._bytes += size + _ENTRY_OVERHEAD
        self[key] = value
        return value

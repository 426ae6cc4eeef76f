"""What every ranker offers."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple, Protocol


class Ranked(NamedTuple):
    index: int  # pyright: ignore[reportIncompatibleMethodOverride]
    score: float


class Ranker(Protocol):
    """Not thread-safe."""

    def add(self, texts: Sequence[str], days: Sequence[date] | None = None) -> None:
        """Appends entries, in the order and on the days that they were said. Earlier ones are not indexed again."""
        ...

    def search(self, query: str, limit: int, among: Sequence[int] | None = None) -> list[Ranked]:
        """The best entries, or the best of those at the indices `among`. Ties go to the oldest."""
        ...

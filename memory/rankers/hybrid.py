"""The default ranker: words and meaning together."""

from collections.abc import Sequence
from datetime import date

from ..embedding import Embedder
from .arrays import best
from .bm25 import Bm25Ranker
from .dense import EmbeddingRanker
from .ranker import Ranked


class HybridRanker:
    def __init__(self, embedder: Embedder) -> None:
        self._words = Bm25Ranker()
        self._meaning = EmbeddingRanker(embedder)

    def add(self, texts: Sequence[str], days: Sequence[date] | None = None) -> None:
        self._meaning.add(texts)
        self._words.add(texts)

    def search(self, query: str, limit: int, among: Sequence[int] | None = None) -> list[Ranked]:
        return best(self._meaning.scores(query) + self._words.scores(query) / 10, limit, among)

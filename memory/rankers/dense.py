"""Search by meaning: the cosine between the query's embedding and each entry's."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from ..embedding import Embedder, Vectors
from .arrays import Scores, best
from .ranker import Ranked


class EmbeddingRanker:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._vectors: Vectors = np.empty((0, 0), np.float32)
        self._count = 0

    def add(self, texts: Sequence[str], days: Sequence[date] | None = None) -> None:
        if not texts:
            return
        vectors = self._embedder.embed(texts)
        count = self._count + len(vectors)
        if count > len(self._vectors):
            self._vectors = np.resize(self._vectors, (count * 3 // 2, vectors.shape[1]))
        self._vectors[self._count : count] = vectors
        self._count = count

    def scores(self, query: str) -> Scores:
        if not self._count:
            return np.empty(0, np.float32)
        return self._vectors[: self._count] @ self._embedder.embed([query])[0]

    def search(self, query: str, limit: int, among: Sequence[int] | None = None) -> list[Ranked]:
        return best(self.scores(query), limit, among)

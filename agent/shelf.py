"""External context: passages outside the prompt, which only a search brings back."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..memory.embedding import Embedder
from ..memory.rankers import make_ranker
from .storage import Passage, ShelfName, Storage


class Page(NamedTuple):
    found: list[tuple[Passage, float | None]]
    first_rank: int
    more: bool


class Shelf:
    """The archive or recall storage. Indexed on first use, so an agent that never searches loads no model."""

    def __init__(self, name: ShelfName, storage: Storage, ranker: str, embedder: Embedder) -> None:
        self.name: ShelfName = name
        self._storage = storage
        self._ranker = make_ranker(ranker, embedder)
        self._page_size = 3 if ranker == "keyword" else 5
        self._indexed: list[Passage] = []
        self._texts: set[str] = set()

    def unseen(self, texts: Iterable[str]) -> list[str]:
        self.index()
        return [text for text in dict.fromkeys(texts) if text not in self._texts]

    def index(self, progress: Callable[[int, int], None] | None = None) -> None:
        """Catches up with the storage. `progress` is told how many passages are done, of how many."""
        new = self._storage.passages(self.name, after=self._indexed[-1].id if self._indexed else 0)
        step = 128 if progress else 10_000
        for start in range(0, len(new), step):
            batch = new[start : start + step]
            self._ranker.add([passage.text for passage in batch], [passage.day for passage in batch])
            self._indexed += batch
            self._texts.update(passage.text for passage in batch)
            if progress:
                progress(start + len(batch), len(new))

    def search(self, query: str, page: int, wanted: Callable[[Passage], bool] | None = None) -> Page:
        """Pages count from 1. With no query, the wanted passages come in the order in which they were written."""
        self.index()
        among = wanted and [position for position, passage in enumerate(self._indexed) if wanted(passage)]
        start, stop = (page - 1) * self._page_size, page * self._page_size
        if query.strip():
            ranked = self._ranker.search(query, stop + 1, among)
        else:
            ranked = [(position, None) for position in (among or ())[: stop + 1]]
        found = [(self._indexed[position], score) for position, score in ranked[start:stop]]
        return Page(found, start + 1, more=len(ranked) > stop)

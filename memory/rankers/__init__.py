"""Ways to search an archive. The live agent and the Search lab use the same ones."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..errors import PagefaultError
from ..messages import Message
from ..text import keywords, stem, stems, words
from .ranker import Ranked, Ranker

if TYPE_CHECKING:
    from ..embedding import Embedder

__all__ = ["DEFAULT_RANKER", "RANKERS", "Ranked", "Ranker", "archived_text", "make_ranker", "shared_words"]

RANKERS: tuple[str, ...] = ("hybrid", "bm25", "embedding", "keyword")
DEFAULT_RANKER = "hybrid"


def make_ranker(name: str, embedder: Embedder | None = None) -> Ranker:
    """An empty ranker. Those that embed use the default local model unless given another."""
    # Imported here so that naming the rankers, as `--help` does, loads no NumPy.
    from ..embedding import local_embedder
    from .bm25 import Bm25Ranker
    from .dense import EmbeddingRanker
    from .hybrid import HybridRanker
    from .keyword import KeywordRanker

    match name:
        case "hybrid":
            return HybridRanker(embedder or local_embedder())
        case "bm25":
            return Bm25Ranker()
        case "embedding":
            return EmbeddingRanker(embedder or local_embedder())
        case "keyword":
            return KeywordRanker()
        case _:
            raise PagefaultError(f"unknown ranker {name!r}; the rankers are {', '.join(RANKERS)}")


def archived_text(message: Message) -> str:
    calls = (f"{call.name}({call.arguments})" for call in message.tool_calls)
    return " ".join(filter(None, (f"[{message.role}]", message.text, *calls)))


def shared_words(ranker: str, query: str, text: str) -> list[str]:
    """The words of the query that the named ranker finds in the text."""
    if ranker == "embedding":
        return []
    if ranker == "keyword":
        present = set(keywords(text))
        return [word for word in keywords(query) if word in present]
    present = set(stems(text))
    return [word for word in dict.fromkeys(words(query)) if stem(word) in present]

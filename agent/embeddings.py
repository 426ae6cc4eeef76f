"""Embedders for the agent's rankers."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import openai

from ..memory.embedding import Embedder, Vectors, local_embedder, unit_rows
from ..memory.errors import PagefaultError
from .endpoint import configured_client, explained
from .storage import Storage

BATCH = 128


class EndpointEmbedder:
    """An OpenAI-compatible `/embeddings` endpoint: by default the one that the environment names for chat."""

    def __init__(self, model: str, client: openai.OpenAI | None = None) -> None:
        client = client or configured_client()
        if client is None:
            raise PagefaultError(
                f"to embed with {model}, set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own"
            )
        self._model, self._client = model, client
        # Local servers answer to any model name, so the name alone does not say whose vectors these are.
        self.name = f"{model} at {client.base_url.netloc.decode()}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        with explained(self._client):
            response = self._client.embeddings.create(model=self._model, input=list(texts), encoding_format="float")
            rows = {item.index: item.embedding for item in response.data}
            return unit_rows(np.array([rows[index] for index in range(len(texts))], np.float32))


def chosen_embedder(choice: Embedder | str | None) -> Embedder:
    return EndpointEmbedder(choice) if isinstance(choice, str) else choice or local_embedder()


class StoredEmbedder:
    """Keeps vectors in the agent's memory, so that no text is embedded twice, however often the agent resumes."""

    def __init__(self, embedder: Embedder, storage: Storage) -> None:
        self.name = embedder.name
        self._embedder, self._storage = embedder, storage

    def embed(self, texts: Sequence[str]) -> Vectors:
        digests = [blake2b(text.encode(), digest_size=16).digest() for text in texts]
        known = self._storage.vectors(self.name, digests)
        missing = list({d: text for d, text in zip(digests, texts, strict=True) if d not in known}.items())
        for start in range(0, len(missing), BATCH):
            batch = dict(missing[start : start + BATCH])
            rows = self._embedder.embed(list(batch.values())).astype("<f4")
            fresh = {digest: row.tobytes() for digest, row in zip(batch, rows, strict=True)}
            self._storage.add_vectors(self.name, fresh)
            known |= fresh
        return np.stack([np.frombuffer(known[digest], "<f4") for digest in digests])

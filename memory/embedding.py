"""Sentence embeddings from an ONNX model on this machine."""

import os
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .models import ModelUnavailable, first_line, model_file
from .text import well_formed

DEFAULT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"

MAX_TOKENS = 256
"""What the default model was trained on. The rest of a longer text is not read."""
_MAX_CHARACTERS = 8 * MAX_TOKENS
_BATCH_TOKENS = 1024
_CACHED_TEXTS = 20_000

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    name: str

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text."""
        ...


def unit_rows(vectors: Vectors) -> Vectors:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


class _Encoder:
    def __init__(self, model: str) -> None:
        from tokenizers import Tokenizer, Truncation

        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        runtime = import_module("onnxruntime")  # By name, because it has no type stubs.
        options = runtime.SessionOptions()
        options.intra_op_num_threads = min(4, os.cpu_count() or 1)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 4

        vocabulary, weights = model_file(model, "tokenizer.json"), model_file(model, "onnx/model.onnx")
        try:
            tokenizer = Tokenizer.from_file(str(vocabulary))
            self._session = runtime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # Neither library has an error class of its own for a damaged file.
            raise ModelUnavailable(model, first_line(error)) from error
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._inputs: list[str] = [node.name for node in self._session.get_inputs()]

    def states(self, texts: Sequence[str]) -> Iterator[tuple[int, Vectors]]:
        """Each text's position and its vector for each token, in no particular order.

        Only texts of equal length share a batch. Nothing is padded, so a text's vectors do not depend on its company.
        """
        by_length: defaultdict[int, list[tuple[int, list[int]]]] = defaultdict(list)
        for position, text in enumerate(texts):
            ids = self._tokenizer.encode(well_formed(text[:_MAX_CHARACTERS])).ids
            by_length[len(ids)].append((position, ids))
        for length, group in by_length.items():
            step = _BATCH_TOKENS // length
            for start in range(0, len(group), step):
                batch = group[start : start + step]
                ids = np.array([row for _, row in batch], np.int64)
                feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
                states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
                yield from zip((position for position, _ in batch), states, strict=True)


class LocalEmbedder:
    """A mean-pooled model with `tokenizer.json` and `onnx/model.onnx`. Thread-safe; loads on first use."""

    def __init__(self, model: str) -> None:
        self.name = model
        self._lock = threading.Lock()
        self._encoder: _Encoder | None = None
        self._recent: OrderedDict[str, Vectors] = OrderedDict()

    def load(self) -> None:
        """Raises `ModelUnavailable`. A later call tries again."""
        self._loaded()

    def embed(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return self.embed([""])[:0]
        heads = [text[:_MAX_CHARACTERS] for text in texts]
        with self._lock:
            vectors = {head: self._recent[head] for head in heads if head in self._recent}
        missing = [head for head in dict.fromkeys(heads) if head not in vectors]
        for position, states in self._loaded().states(missing):
            vectors[missing[position]] = unit_rows(states.mean(axis=0))
        with self._lock:
            for head, vector in vectors.items():
                self._recent[head] = vector
                self._recent.move_to_end(head)
            while len(self._recent) > _CACHED_TEXTS:
                self._recent.popitem(last=False)
        return np.stack([vectors[head] for head in heads])

    def _loaded(self) -> _Encoder:
        with self._lock:
            self._encoder = self._encoder or _Encoder(self.name)
            return self._encoder


_shared_embedder = cache(LocalEmbedder)


def local_embedder(model: str = DEFAULT_EMBEDDING_MODEL) -> LocalEmbedder:
    """The process's one embedder for this model."""
    return _shared_embedder(model)

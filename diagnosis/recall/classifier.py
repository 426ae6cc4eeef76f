"""How likely a question is to need something said earlier, from its words alone.

Two linear models, fitted by `python -m benchmarks.recall.fit`. The first reads grammar only and takes microseconds.
What it lets through goes to the second, which also reads the sentence's embedding.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...memory.embedding import Embedder, Vectors
from ...memory.models import ModelUnavailable
from .asks import Ask
from .grammar import features

WEIGHTS_FILE = Path(__file__).with_name("classifier.npz")
PROBE = "How much did I say the tickets cost?"
"""Its vector is stored with the weights, which mean nothing to any other embedding model."""


class Odds(NamedTuple):
    """Probabilities that sum to one."""

    recall: float
    """It is about the asker's own facts or about the conversation: "What was my budget?"."""
    lookup: float
    """It is about one particular thing, which may have come up: "What port is the gateway on?"."""
    other: float


class _Weights(NamedTuple):
    rows: dict[str, int]
    grammar: Vectors
    """A row for each feature: the first model's three weights, then the second's."""
    meaning: Vectors
    bias: Vectors
    probe: Vectors


@cache
def _weights() -> _Weights:
    with np.load(WEIGHTS_FILE) as file:
        rows = {name: row for row, name in enumerate(file["features"].tolist())}
        return _Weights(rows, *(file[name].astype(np.float32) for name in ("grammar", "meaning", "bias", "probe")))


def check_embedder(embedder: Embedder) -> None:
    vector, probe = embedder.embed([PROBE])[0], _weights().probe
    if vector.shape != probe.shape or vector @ probe < 0.95:
        raise ModelUnavailable(
            embedder.name, "the diagnosis needs a copy of all-MiniLM-L6-v2, and this is another model"
        )


def odds_of(ask: Ask, vector: Vectors | None = None) -> Odds:
    """By grammar alone, or also by the sentence's embedding."""
    weights = _weights()
    found = features(ask)
    known = [name for name in found if name in weights.rows]
    values = np.array([found[name] for name in known], np.float32)
    scores = values @ weights.grammar[[weights.rows[name] for name in known]] + weights.bias
    odds = np.exp(scores[:3] if vector is None else scores[3:] + vector @ weights.meaning)
    return Odds(*(odds / odds.sum()).tolist())

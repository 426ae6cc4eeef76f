"""How likely a turn is to need something said earlier, from its words alone, as log odds.

Three linear models, fitted by `python -m benchmarks.recall.fit`. Two read the grammar of the question and of the
answer, and need no embedding. What they let through goes to the third, which also reads the question's embedding.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...memory.embedding import Embedder, Vectors
from ...memory.models import ModelUnavailable
from .asks import Ask
from .grammar import answer_features, features

WEIGHTS_FILE = Path(__file__).with_name("classifier.npz")
PROBE = "How much did I say the tickets cost?"
"""Its vector is stored with the weights, which mean nothing to any other embedding model."""
_MOST_FROM_MANNER = 3.0
"""An agent that has lost a fact may answer anything."""


class Classifier(NamedTuple):
    """A weight for each feature of each model."""

    grammar: Mapping[str, float]
    grammar_with_meaning: Mapping[str, float]
    meaning: Vectors
    manner: Mapping[str, float]
    probe: Vectors

    def wording_odds(self, ask: Ask, vector: Vectors | None = None) -> float:
        """By grammar alone, or also by the sentence's embedding."""
        if vector is None:
            return _score(features(ask), self.grammar)
        return _score(features(ask), self.grammar_with_meaning) + float(vector @ self.meaning)

    def manner_odds(self, answer: str | None) -> float:
        """What the way of answering adds to those odds."""
        odds = _score(answer_features(answer), self.manner) if answer else 0.0
        return min(max(odds, -_MOST_FROM_MANNER), _MOST_FROM_MANNER)

    def check(self, embedder: Embedder) -> None:
        vector = embedder.embed([PROBE])[0]
        if vector.shape != self.probe.shape or vector @ self.probe < 0.95:
            raise ModelUnavailable(
                embedder.name, "the diagnosis needs a copy of all-MiniLM-L6-v2, and this is another model"
            )


@cache
def fitted_classifier() -> Classifier:
    with np.load(WEIGHTS_FILE) as file:

        def named(model: str) -> dict[str, float]:
            return dict(zip(file[f"{model}_names"].tolist(), file[model].tolist(), strict=True))

        meaning, probe = (file[name].astype(np.float32) for name in ("meaning", "probe"))
        return Classifier(named("grammar"), named("grammar_with_meaning"), meaning, named("manner"), probe)


def _score(found: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return sum(value * weights.get(name, 0.0) for name, value in found.items())

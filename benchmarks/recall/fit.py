"""Fits the question classifier to the model-labelled examples in `questions/`: `python -m benchmarks.recall.fit`."""

import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from pagefault.diagnosis.recall.asks import Ask, asks_in, prose_of
from pagefault.diagnosis.recall.classifier import PROBE, WEIGHTS_FILE, Odds
from pagefault.diagnosis.recall.grammar import features
from pagefault.memory.embedding import local_embedder

QUESTIONS = Path(__file__).with_name("questions")
STRENGTH = 20
"""The inverse of the regularisation."""
MEANING_SCALE = 0.4
"""Holds the embedding back against the grammar, since it mostly knows topics."""


def lines(name: str) -> list[str]:
    text = (QUESTIONS / f"{name}.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def examples() -> list[tuple[Ask, int, int]]:
    """Each ask with its class and its line. Asks also come after small talk, which must say nothing of their class."""
    rng, small_talk = random.Random(0), lines("small-talk")
    found = []
    for label, name in enumerate(Odds._fields):
        for line in lines(name):
            asks, group = asks_in(prose_of(line)), len(found)
            for ask in asks if name == "other" else asks[-1:]:
                padded = Ask(ask.sentence, (*rng.sample(small_talk, rng.randint(1, 2)), *ask.context))
                found += [(ask, label, group), (padded, label, group)]
    return found


def main() -> None:
    asks, labels, groups = zip(*examples(), strict=True)
    seen = [features(ask) for ask in asks]
    # Every line is there twice, so this drops what a single line alone has.
    names = sorted(name for name, count in Counter(name for each in seen for name in each).items() if count > 2)
    columns = {name: column for column, name in enumerate(names)}
    grammar = sparse.lil_matrix((len(asks), len(names)))
    for row, each in enumerate(seen):
        for name in each.keys() & columns.keys():
            grammar[row, columns[name]] = each[name]
    embedder = local_embedder()
    both = sparse.hstack([grammar, embedder.embed([ask.sentence for ask in asks]) * MEANING_SCALE])

    models, accuracy = [], []
    for matrix in (grammar.tocsr(), both.tocsr()):
        model = LogisticRegression(C=STRENGTH, max_iter=1000)
        guesses = cross_val_predict(model, matrix, labels, groups=groups, cv=GroupKFold(5))
        accuracy.append(round(float(np.mean(guesses == labels)), 3))
        models.append(model.fit(matrix, labels))
    np.savez_compressed(
        WEIGHTS_FILE,
        features=names,
        grammar=np.hstack([model.coef_.T[: len(names)] for model in models]).astype(np.float16),
        meaning=(models[1].coef_.T[len(names) :] * MEANING_SCALE).astype(np.float16),
        bias=np.hstack([model.intercept_ for model in models]).astype(np.float16),
        probe=embedder.embed([PROBE])[0].astype(np.float16),
    )
    print(json.dumps({"asks": len(asks) // 2, "features": len(names), "cross_validated_accuracy": accuracy}))


if __name__ == "__main__":
    main()

"""Fits one scorer to a table of signals, and writes the scorers' file."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from pagefault.diagnosis.recall.scorer import DEPTH, SCORERS_FILE, Scorer
from pagefault.diagnosis.recall.signals import Signals


class Prior(NamedTuple):
    """What is known beforehand. Without it, a scorer learns the stories' habits, which other chats do not share."""

    rising: str
    """The signals that may only raise the trees' odds, between commas."""
    falling: str
    slopes: Mapping[str, float] = MappingProxyType({})
    offset: float = 0.0
    """With `slopes`, a linear term that is added to what is learnt."""


class Table(NamedTuple):
    names: list[str]
    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    folds: np.ndarray

    def outside(self, fold: int) -> "Table":
        return Table(self.names, *(column[self.folds != fold] for column in self[1:]))


def table_of(examples: Iterable[tuple[Signals, object, str, int]]) -> Table:
    """From signals, label, message and fold. A message that is played many times counts for less each time."""
    names, rows, rest = [], [], []
    for signals, *labelled in examples:
        names = names or list(signals)
        rows.append(np.array([signals[name] for name in names], np.float32))
        rest.append(labelled)
    labels, messages, folds = zip(*rest, strict=True)
    counts = Counter(messages)
    weights = np.array([counts[message] ** -0.75 for message in messages])
    return Table(names, np.array(rows), np.array(labels), weights / weights.mean(), np.array(folds))


def fit_scorer(table: Table, prior: Prior) -> Scorer:
    names, rows, labels, weights, _ = table
    directions = np.zeros(len(names), int)
    for listed, direction in ((prior.rising, 1), (prior.falling, -1)):
        directions[[names.index(name) for name in listed.split(", ") if name]] = direction
    boosted = HistGradientBoostingClassifier(
        max_iter=200,
        learning_rate=0.07,
        max_depth=DEPTH,
        max_leaf_nodes=12,
        min_samples_leaf=60,
        max_features=0.25,
        l2_regularization=5,
        monotonic_cst=directions,
        early_stopping=False,
        random_state=0,
    ).fit(rows, labels, weights)
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 0.05
    linear = LogisticRegression(C=0.05, max_iter=500).fit((rows - mean) / spread, labels, weights)

    trees = _exported(boosted, names)
    sample = [dict(zip(names, row, strict=True)) for row in rows[:200]]
    np.testing.assert_allclose(trees.odds(sample), boosted.decision_function(rows[:200]), atol=0.01)
    slopes = linear.coef_[0] / spread / 2
    offset = linear.intercept_[0] / 2 - slopes @ mean + prior.offset
    slopes[[names.index(name) for name in prior.slopes]] += list(prior.slopes.values())
    value = trees.value / 2 + offset / len(trees.roots)
    return trees._replace(slopes=slopes.astype(np.float32), value=value.astype(np.float32))


def _exported(model: HistGradientBoostingClassifier, names: Sequence[str]) -> Scorer:
    """scikit-learn has no public view of these trees, so the caller checks that the copy predicts the same."""
    trees = [predictor.nodes for (predictor,) in model._predictors]
    roots = np.cumsum([0, *map(len, trees[:-1])])
    nodes, offsets = np.concatenate(trees), np.repeat(roots, list(map(len, trees)))
    children = (np.where(nodes["is_leaf"], np.arange(len(nodes)), nodes[side] + offsets) for side in ("left", "right"))
    return Scorer(
        np.array(names),
        np.zeros(len(names), np.float32),
        roots.astype(np.int32),
        nodes["feature_idx"].astype(np.int32),
        nodes["num_threshold"].astype(np.float32),
        *(each.astype(np.int32) for each in children),
        nodes["is_leaf"] * (nodes["value"] + model._baseline_prediction.item() / len(trees)),
    )


def save_scorers(scorers: dict[str, Scorer]) -> None:
    arrays = {f"{name}_{key}": array for name, scorer in scorers.items() for key, array in scorer._asdict().items()}
    np.savez_compressed(SCORERS_FILE, **arrays)

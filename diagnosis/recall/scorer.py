"""Turns named signals into log odds, with weights fitted by `python -m benchmarks.recall.fit`."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

SCORERS_FILE = Path(__file__).with_name("scorers.npz")
DEPTH = 5

Decision = Literal["evidence", "recall", "copy", "version", "part"]


class Scorer(NamedTuple):
    """Boosted trees, which learn how signals combine, plus a linear model, which holds beyond the examples' range.

    The nodes of all trees lie end to end. A leaf is its own child, so every walk takes `DEPTH` steps.
    """

    names: NDArray[np.str_]
    slopes: NDArray[np.float32]
    roots: NDArray[np.int32]
    signal: NDArray[np.int32]
    threshold: NDArray[np.float32]
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    value: NDArray[np.float32]

    def odds(self, rows: Sequence[Mapping[str, float]]) -> list[float]:
        names: list[str] = self.names.tolist()
        table = np.array([[row[name] for name in names] for row in rows], np.float32).reshape(len(rows), len(names))
        nodes = np.tile(self.roots, (len(rows), 1))
        for _ in range(DEPTH):
            goes_left = np.take_along_axis(table, self.signal[nodes], axis=1) <= self.threshold[nodes]
            nodes = np.where(goes_left, self.left[nodes], self.right[nodes])
        return (self.value[nodes].sum(axis=1) + (table * self.slopes).sum(axis=1)).tolist()


@cache
def fitted_scorer(decision: Decision) -> Scorer:
    with np.load(SCORERS_FILE) as file:
        return Scorer(*(file[f"{decision}_{field}"] for field in Scorer._fields))

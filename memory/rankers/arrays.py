"""Array work that the rankers share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .ranker import Ranked

Scores = NDArray[np.floating]


def best(scores: Scores, limit: int, among: Sequence[int] | None, above: float = -np.inf) -> list[Ranked]:
    """The highest scores that are `above` a floor, with ties going to the oldest."""
    indices = np.arange(len(scores)) if among is None else np.sort(np.asarray(among, np.intp))
    indices = indices[scores[indices] > above]
    if 0 < limit < len(indices):
        indices = indices[scores[indices] >= np.partition(scores[indices], -limit)[-limit]]
    indices = indices[np.argsort(-scores[indices], kind="stable")[:limit]]
    return [Ranked(int(index), float(scores[index])) for index in indices]

import random

import pytest

from benchmarks.recall.fit.learning import Prior, fit_scorer, table_of


@pytest.fixture(scope="module")
def table():
    """True where both signals are high, which no line can tell."""
    rng = random.Random(0)
    rows = [{"near": rng.random(), "exact": rng.random(), "noise": rng.random()} for _ in range(2000)]
    return table_of((row, min(row["near"], row["exact"]) > 0.5, str(at), 0) for at, row in enumerate(rows))


def test_a_fitted_scorer_learns_how_signals_combine(table):
    scorer = fit_scorer(table, Prior("near, exact", ""))
    corners = [{"noise": 0.5, "exact": exact, "near": near} for near, exact in [(0.6, 0.6), (1, 0.4), (0.4, 1)]]
    assert [odds > 0 for odds in scorer.odds(corners)] == [True, False, False]
    assert scorer.odds([]) == []


def test_a_prior_is_added_to_what_is_learnt(table):
    row = {"near": 0.6, "exact": 0.6, "noise": 0.5}
    plain, leaning = (fit_scorer(table, prior) for prior in (Prior("", ""), Prior("", "", {"noise": -4.0}, 0.5)))
    assert leaning.odds([row])[0] - plain.odds([row])[0] == pytest.approx(-1.5, abs=0.001)

import numpy as np
import pytest

from benchmarks.recall.fit.wording import labelled_asks, lines
from pagefault.diagnosis.recall.classifier import fitted_classifier
from pagefault.memory.models import ModelUnavailable


def test_the_shipped_weights_still_fit_the_features():
    """Fails when the features drift from the weights: run `python -m benchmarks.recall.fit`."""
    odds = fitted_classifier().wording_odds
    assert np.mean([(odds(ask) > 0) == is_recall for ask, is_recall in labelled_asks([], lines("other"))]) > 0.95


def test_another_embedding_model_is_refused():
    class Other:
        name = "other"

        def embed(self, texts):
            return np.full((len(texts), 384), 384**-0.5, np.float32)

    with pytest.raises(ModelUnavailable, match="all-MiniLM-L6-v2"):
        fitted_classifier().check(Other())

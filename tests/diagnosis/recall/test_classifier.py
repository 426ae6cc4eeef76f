import numpy as np
import pytest

from benchmarks.recall.fit import examples
from pagefault.diagnosis.recall.classifier import check_embedder, odds_of
from pagefault.memory.models import ModelUnavailable


def test_the_shipped_weights_still_fit_the_features():
    """Fails when the features drift from the weights: run `python -m benchmarks.recall.fit`."""
    right = [np.argmax(odds_of(ask)) == label for ask, label, _ in examples()[::2]]
    assert np.mean(right) > 0.98


def test_another_embedding_model_is_refused():
    class Other:
        name = "other"

        def embed(self, texts):
            return np.full((len(texts), 384), 384**-0.5, np.float32)

    with pytest.raises(ModelUnavailable, match="all-MiniLM-L6-v2"):
        check_embedder(Other())

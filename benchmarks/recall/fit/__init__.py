"""Fits the classifier and the scorers of the recall diagnosis: `python -m benchmarks.recall.fit`."""

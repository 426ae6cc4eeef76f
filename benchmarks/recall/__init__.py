"""The accuracy of the recall verdicts, on model-labelled conversations: `python -m benchmarks.recall`."""

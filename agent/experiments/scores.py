"""Scores for an answer in words, against the answers that count as right."""

from ...memory.text import words
from .harness import Scores


def answer_scores(answer: str, expected: list[str]) -> Scores:
    said = _plain(answer)
    right = [wanted for wanted in map(_plain, expected) if wanted]
    return {
        "contains": float(any(f" {' '.join(wanted)} " in f" {' '.join(said)} " for wanted in right)),
        "rouge_l_recall": max((_common_length(wanted, said) / len(wanted) for wanted in right), default=0.0),
    }


def _plain(text: str) -> list[str]:
    return [word.replace(",", "") for word in words(text) if word not in ("a", "an", "the")]


def _common_length(first: list[str], second: list[str]) -> int:
    """Of their longest common subsequence."""
    above = [0] * (len(second) + 1)
    for word in first:
        row = [0]
        for column, other in enumerate(second):
            row.append(above[column] + 1 if word == other else max(above[column + 1], row[-1]))
        above = row
    return above[-1]

"""Fits the linear models that read a question's wording and an answer's manner."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from pagefault.diagnosis.recall.asks import Ask, asks_in, prose_of
from pagefault.diagnosis.recall.classifier import PROBE, WEIGHTS_FILE, Classifier
from pagefault.diagnosis.recall.grammar import answer_features, features
from pagefault.memory.embedding import local_embedder

from ..stories import Story

QUESTIONS = Path(__file__).parents[1] / "questions"
STRENGTH = 6
"""The inverse of the regularisation."""
MEANING_SCALE = 0.4
"""Holds the embedding back against the grammar, since it mostly knows topics."""


def lines(name: str) -> list[str]:
    text = (QUESTIONS / f"{name}.txt").read_text(encoding="utf-8")
    return [line.replace("\\n", "\n") for line in text.splitlines() if line and not line.startswith("#")]


def labelled_asks(stories: Sequence[Story], others: Sequence[str]) -> Iterator[tuple[Ask, bool]]:
    """The single questions also come after small talk, which must say nothing of their class."""
    rng, small_talk = random.Random(0), lines("small-talk")
    for messages, is_recall in ((lines("recall"), True), (others, False)):
        for ask in _asks(messages, is_recall):
            yield ask, is_recall
            yield ask._replace(context=(*rng.sample(small_talk, rng.randint(1, 2)), *ask.context)), is_recall
    for story in stories:
        yield from ((ask, True) for ask in _asks([fact.ask for fact in story.facts], is_recall=True))
        yield from ((ask, False) for ask in _asks([message for message, _ in story.ordinary], is_recall=False))


def _asks(messages: Sequence[str], is_recall: bool) -> list[Ask]:
    return [ask for message in messages for ask in asks_in(prose_of(message))[-1 if is_recall else 0 :]]


def fit_classifier(stories: Sequence[Story], others: Sequence[str]) -> Classifier:
    embedder = local_embedder()
    asks, labels = zip(*labelled_asks(stories, others), strict=True)
    names, grammar = _matrix([features(ask) for ask in asks])
    both = _weights(sparse.hstack([grammar, embedder.embed([ask.sentence for ask in asks]) * MEANING_SCALE]), labels)

    facts = [fact for story in stories for fact in story.facts]
    recalling = [answer for fact in facts for answer in (fact.right, fact.blank or fact.wrong)]
    ordinary = [reply for story in stories for _, reply in story.ordinary]
    answer_names, manners = _matrix([answer_features(answer) for answer in (*recalling, *ordinary)])
    manner = _weights(manners, [True] * len(recalling) + [False] * len(ordinary))
    return Classifier(
        dict(zip(names, _weights(grammar, labels), strict=True)),
        dict(zip(names, both[: len(names)], strict=True)),
        np.array(both[len(names) :], np.float32) * MEANING_SCALE,
        dict(zip(answer_names, manner, strict=True)),
        embedder.embed([PROBE])[0],
    )


def _matrix(rows: list[dict[str, float]]) -> tuple[list[str], sparse.csr_matrix]:
    """Without the features that a single example, or its padded twin, alone has."""
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(rows)
    common = np.flatnonzero((matrix > 0).sum(axis=0) > 2)
    return [vectorizer.feature_names_[at] for at in common], matrix[:, common]


def _weights(matrix: sparse.spmatrix, labels: Sequence[bool]) -> list[float]:
    model = LogisticRegression(C=STRENGTH, max_iter=2000, fit_intercept=False, class_weight="balanced")
    return model.fit(matrix.tocsr(), labels).coef_[0].tolist()


def save_classifier(classifier: Classifier) -> None:
    arrays = {"meaning": classifier.meaning.astype(np.float16), "probe": classifier.probe.astype(np.float16)}
    for model in ("grammar", "grammar_with_meaning", "manner"):
        weights = getattr(classifier, model)
        arrays |= {f"{model}_names": np.array(list(weights)), model: np.array(list(weights.values()), np.float16)}
    np.savez_compressed(WEIGHTS_FILE, **arrays)

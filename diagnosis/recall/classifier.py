"""How likely a question is to need something said earlier, from its words alone.

Two linear models, fitted by `python -m benchmarks.recall.fit`. The first reads grammar only and takes microseconds.
What it lets through goes to the second, which also reads the sentence's embedding.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...memory.embedding import Embedder, Vectors
from ...memory.models import ModelUnavailable
from ...memory.text import stems, words
from .asks import Ask

WEIGHTS_FILE = Path(__file__).with_name("classifier.npz")
PROBE = "How much did I say the tickets cost?"
"""Its vector is stored with the weights, which mean nothing to any other embedding model."""


class Odds(NamedTuple):
    """Probabilities that sum to one."""

    recall: float
    """It is about the asker's own facts or about the conversation: "What was my budget?"."""
    lookup: float
    """It is about one particular thing, which may have come up: "What port is the gateway on?"."""
    other: float


class _Weights(NamedTuple):
    rows: dict[str, int]
    grammar: Vectors
    """A row for each feature: the first model's three weights, then the second's."""
    meaning: Vectors
    bias: Vectors
    probe: Vectors


@cache
def _weights() -> _Weights:
    with np.load(WEIGHTS_FILE) as file:
        rows = {name: row for row, name in enumerate(file["features"].tolist())}
        return _Weights(rows, *(file[name].astype(np.float32) for name in ("grammar", "meaning", "bias", "probe")))


def check_embedder(embedder: Embedder) -> None:
    vector, probe = embedder.embed([PROBE])[0], _weights().probe
    if vector.shape != probe.shape or vector @ probe < 0.95:
        raise ModelUnavailable(
            embedder.name, "the diagnosis needs a copy of all-MiniLM-L6-v2, and this is another model"
        )


def odds_of(ask: Ask, vector: Vectors | None = None) -> Odds:
    """By grammar alone, or also by the sentence's embedding."""
    weights = _weights()
    found = features(ask)
    rows = sorted(weights.rows[name] for name in found if name in weights.rows)
    scores = weights.grammar[rows].sum(axis=0) / len(found) ** 0.5 + weights.bias
    odds = np.exp(scores[:3] if vector is None else scores[3:] + vector @ weights.meaning)
    return Odds(*(odds / odds.sum()).tolist())


# Topic words are hidden from the classifier's n-grams, so that what it learns about one subject holds for the next.
_CLASSES = {
    "i": "i we",
    "my": "my our",
    "me": "me us",
    "i've": "i've we've ive",
    "i'm": "i'm we're im",
    "is": "is are am",
    "was": "was were",
    "have": "have has",
    "can": "can could",
    "will": "will would i'll we'll i'd we'd",
    "what's": "what's whats when's where's who's",
    "a": "a an",
    "that": "that those",
    "this": "this these",
    "it": "it it's they them their its",
    "he": "he she his her him",
    "some": "some any",
    "SAY": "say tell mention give share quote state report list name provide describe",
    "SAID": "said told mentioned gave shared quoted stated reported listed provided described recommended suggested",
    "TALK": "talked discussed spoke talking conversation conversations chat chats discussion session sessions",
    "AGREE": "decide decided agree agreed settle settled choose chose pick picked",
    "RECALL": "remember recall remembered forget forgot forgotten",
    "EARLIER": "earlier previously previous originally ago",
    "ADVISE": "recommend suggest help explain recommendations suggestions tips advice ideas",
    "GOOD": "good best better ideal recommended right proper",
    "USUAL": "usually typically normally generally default typical standard",
    "PERIOD": "day days week weeks month months year years hours minutes",
    "SIZE": "long old often far big large heavy tall fast",
    "GIVEN": "given considering based",
    "PAST": """bought went got took made spent met ran read saw had paid sold left won lost wrote built ate drove flew
        began came found kept sent taken gone seen done written""",
}
_PLAIN = """what which when where who why how much many do does did been be should you your the there of to in on for
    with from at by about and or but if so than not no again back before after since between first last now current
    currently still far ever already total remind please need time way like know think next just get use using"""
_SHAPES = {word: shape for shape, members in _CLASSES.items() for word in members.split()}
_SHAPES |= {word: word for word in _PLAIN.split()}
_QUESTION_WORDS = frozenset(("what", "what's", "which", "when", "where", "who", "why", "how"))
_SKELETON = frozenset("did was have is do does can should will to i my i've you the a SAID".split())


def features(ask: Ask) -> set[str]:
    """What the classifier sees."""
    tokens = words(ask.sentence)
    shapes = _shapes(tokens)
    found = {*_grams(["^", *shapes, "$"], 3), *(f"word {token}" for token in tokens)}
    marks = {shape for shape in shapes if shape in ("i", "my", "i've", "you", "the", "a", "PAST", "SAID", "9")}
    openers = {shape for shape in shapes if shape in ("did", "was", "have", "is", "do", "can", "should", "will")}
    found.update(f"both {opener} {mark}" for opener in openers for mark in marks)
    found.add("persons " + " ".join(sorted({"i" if mark in ("my", "i've") else mark for mark in marks} & {"i", "you"})))
    for at, shape in enumerate(shapes):
        if shape in _QUESTION_WORDS:
            # The question's skeleton, whatever stands between its parts: "how ... did ... i".
            skeleton = [shape, *(later for later in shapes[at + 1 :] if later in _SKELETON)][:4]
            found.update(f"skeleton {' '.join(skeleton[:size])}" for size in (2, 3, 4))
    nearby = [_shapes(words(sentence)) for sentence in ask.context[-3:]]
    found.update(
        f"context {gram}"
        for shapes in nearby
        for gram in _grams(shapes, 2)
        if not gram.islower() or "i" in gram.split()
    )
    if sum(shapes.count("9") for shapes in nearby) and set(stems(ask.sentence)) & set(
        stems(" ".join(ask.context[-3:]))
    ):
        found.add("context shares words and has numbers")
    return found


def _shapes(tokens: list[str]) -> list[str]:
    shapes: list[str] = []
    for token in tokens:
        ending = "9" if token[0].isdigit() else "PAST" if token.endswith("ed") and not token.endswith("eed") else "_"
        shape = _SHAPES.get(token, ending)
        if not shapes or shape != shapes[-1]:
            shapes.append(shape)
    return shapes


def _grams(shapes: list[str], longest: int) -> Iterator[str]:
    for size in range(1, longest + 1):
        for start in range(len(shapes) - size + 1):
            yield " ".join(shapes[start : start + size])

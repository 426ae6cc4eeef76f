"""A question's grammar as features. Topic words are hidden, so that what holds for one subject holds for the next."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

from ...memory.text import stems, words
from . import wording
from .asks import Ask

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
    "KIN": "mum mom dad grandma granddad grandpa nan mum's mom's dad's",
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
_SHAPES = {word: word for word in _PLAIN.split()} | {
    word: shape for shape, members in _CLASSES.items() for word in members.split()
}

_QUESTION_WORDS = frozenset(("what", "what's", "which", "when", "where", "who", "why", "how"))
_VERBS = frozenset(("did", "was", "have", "is", "do", "can", "should", "will"))
_MARKS = frozenset(("i", "my", "i've", "you", "the", "a", "PAST", "SAID", "9"))
_SKELETON = (_VERBS | _MARKS | {"does", "to"}) - {"PAST", "9"}
OWN_DEED = re.compile(
    rf"\b(?:i|we)(?:'ve|'d)?\s(?:\w+ly\s|(?:have|had|just|first|last)\s)?"
    rf"(?:\w+[^e]ed|did|was|were|gave|been|{'|'.join(_CLASSES['PAST'].split())})\b",
    re.IGNORECASE,
)
"""Something that the asker did: "the tickets I bought"."""
_PHRASES = {
    "cites": wording.CITES_CONVERSATION,
    "own past": wording.OWN_PAST,
    "asks assistant": wording.ASKS_ASSISTANT,
    "focus": wording.FOCUS,
    "elapsed time": wording.ELAPSED_TIME,
    "gathers": wording.GATHERS_FACTS,
    "asks advice": wording.ASKS_ADVICE,
    "general": wording.GENERAL,
    "first person": wording.FIRST_PERSON,
    "supposing": wording.SUPPOSING,
    "points nearby": wording.POINTS_NEARBY,
    "own deed": OWN_DEED,
}
_PHRASE_VALUE = 0.25
_OPENING = 160
_BIAS = {"bias": 1.0}


def features(ask: Ask) -> dict[str, float]:
    """The n-grams have unit length together. The phrases stand apart, so that a long sentence does not dilute them."""
    context = " ".join(ask.context[-3:])
    grams = {*_own(ask.sentence), *_of_context(context, ask.sentence)}
    found = dict.fromkeys(sorted(grams), 1 / math.sqrt(len(grams)))
    pairs = sorted({f"words {first} {second}" for first, second in pairwise(["^", *words(ask.sentence)])})
    found |= dict.fromkeys(pairs, 0.5 / math.sqrt(max(len(pairs), 4)))
    found |= {f"phrase {name}": _PHRASE_VALUE for name, phrase in _PHRASES.items() if phrase.search(ask.sentence)}
    if wording.CITES_CONVERSATION.search(context):
        found["context cites"] = _PHRASE_VALUE
    found[f"marked {ask.is_marked}"] = found[f"length {_size(ask.sentence)}"] = _PHRASE_VALUE
    found[f"context length {_size(context)}"] = _PHRASE_VALUE
    return found | _BIAS


def answer_features(answer: str) -> dict[str, float]:
    """The manner of an answer's opening: a bare figure, "your ... is", "I don't have", or advice."""
    opening = answer[:_OPENING]
    tokens = words(opening)
    grams = {*_grams(["^", *_shapes(tokens), "$"], 3), *(f"word {token}" for token in tokens)}
    found = dict.fromkeys(sorted(grams), 1 / math.sqrt(len(grams)))
    return found | {f"length {_size(answer)}": _PHRASE_VALUE} | _BIAS


def _size(text: str) -> int:
    return min(len(text), 300).bit_length()


def _own(sentence: str) -> Iterator[str]:
    tokens = words(sentence)
    shapes = _shapes(tokens)
    yield from (f"word {token}" for token in tokens)
    yield from _grams(["^", *shapes, "$"], 3)
    marks = _MARKS.intersection(shapes)
    yield from (f"both {verb} {mark}" for verb in _VERBS.intersection(shapes) for mark in marks)
    yield f"persons {not marks.isdisjoint(('i', 'my', _SHAPES['ive']))} {'you' in marks}"
    for at, shape in enumerate(shapes):
        if shape in _QUESTION_WORDS:
            # The question's frame, whatever stands between its parts: "how ... did ... i".
            skeleton = [shape, *(later for later in shapes[at + 1 :] if later in _SKELETON)]
            yield from (f"skeleton {' '.join(skeleton[:size])}" for size in (2, 3, 4))


def _of_context(context: str, sentence: str) -> Iterator[str]:
    shapes = _shapes(words(context))
    yield from (f"context {gram}" for gram in _grams(shapes, 2) if not gram.islower() or "i" in gram.split())
    if "9" in shapes and not set(stems(sentence)).isdisjoint(stems(context)):
        yield "context has numbers on the subject"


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

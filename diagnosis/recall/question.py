"""What a recall question asks for: its topic, the kind of value that answers it, and who is likely to have said it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal

from ...memory.text import stem, stems, words
from . import wording
from .asks import Ask
from .expectations import expected_dimensions
from .quantities import ORDINALS, Quantity, quantities

Speaker = Literal["person", "assistant"]

_ASKING = frozenset(
    words(
        """remind remember remembered recall forget forgot forgotten say said tell told mention mentioned give gave
        given quote provided suggest suggested recommend recommended earlier before previous previously ago back
        conversation conversations chat discuss discussed talk talked spoke wondering confirm check please many much
        long often far big still ever exactly currently now last repeat kindly sorry thanks ok okay hey hi whats im ive
        u get got take took go went going follow up out one thing know think thinking want wanted need looking
        considering based between since after passed amount not no yet already way put ask asked brought
        spell altogether together combined overall came come supposed stuff"""
    )
)
"""Words that belong to the asking, not to the fact."""
_ASKING_STEMS = frozenset(stems(" ".join(_ASKING)))
_WEAK = frozenset(
    stems(
        """total number name time date day week weekend month year hour minute first use current recent new past kind
        type related activity event item something different money make read two three four five ten each per"""
    )
)
"""Words that say little about which fact is meant."""
_WEAK_WEIGHT = 0.35
_LEAD_IN = 120
"""The characters within which the rest of a message only sets the question's scene."""


@dataclass(frozen=True)
class Term:
    word: str
    stem: str
    weight: float


@dataclass(frozen=True)
class Question:
    sentence: str
    text: str
    """The asking sentence, after as much of the message as it leans on."""
    message: str
    """The asking sentence, after whatever little else the message says."""
    is_marked: bool
    wording_odds: float
    """The log odds that it needs something said earlier, from its words alone."""
    terms: tuple[Term, ...]
    dimensions: frozenset[str]
    """Empty where the wording does not call for a quantity."""
    speaker: Speaker | None
    cites: bool
    """It asks in so many words for something that was said, as opposed to merely mentioning that it was."""
    resumes: bool
    is_aside: bool
    """It is a small part of a message that tells much else."""
    asks_for_figure: bool
    carries_facts: float
    """The share of its subject on which the message itself gives figures, as a word problem does."""
    given: tuple[Quantity, ...]
    """The values that the question itself holds, which therefore cannot be its answer."""

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(stems(self.message))

    @cached_property
    def combines(self) -> bool:
        """Whether it joins, gathers or calculates."""
        return any(map(self.asks, (wording.JOINS_FACTS, wording.GATHERS_FACTS, wording.CALCULATES)))

    @property
    def follows_on(self) -> bool:
        """Whether it opens by answering the agent: "Yes, that works. What is the address?"."""
        return wording.ACKNOWLEDGES.search(self.message) is not None

    def adds(self, roots: frozenset[str]) -> int:
        """How many of these stems have substance, and are not the question's own."""
        return len(roots - self.stems - _ASKING_STEMS)

    def answered_with(self, answer: str) -> "Question":
        """The kind of value that the agent gave is expected too: "retention" can be a period or a percentage."""
        offered = quantities(answer[:300])
        if not self.dimensions or not offered or self.values_in(answer[:300]):
            return self
        return replace(self, dimensions=self.dimensions | {offered[0].dimension}) if offered[0].unit else self

    def means_another(self, text: str) -> bool:
        """Whether the text is about another of a series: the second sprint, where the first is asked about."""
        theirs = _numbered(text) if (ours := _numbered(self.text)) else {}
        return any(noun in theirs and places.isdisjoint(theirs[noun]) for noun, places in ours.items())

    def has(self, phrase: re.Pattern[str]) -> bool:
        return _found(phrase, self.text)

    def asks(self, phrase: re.Pattern[str]) -> bool:
        """Whether the phrase is in the asking sentence itself."""
        return _found(phrase, self.sentence)

    def is_wish(self, value: Quantity, text: str) -> bool:
        """Whether the text only hopes for the value, while the question asks how things are."""
        return bool(wording.WISH_BEFORE.search(text[: value.start])) and not self.has(wording.WISHES)

    def is_about(self, value: Quantity, text: str) -> bool:
        """Whether one of the question's words stands right by the value: "port 8080", "24 cards"."""
        beside = [*words(text[: value.start])[-3:], *words(text[value.end :])[:2]]
        return not {term.stem for term in self.terms}.isdisjoint(map(stem, beside))

    def fit(self, value: Quantity, text: str) -> float:
        """From 0 to 1, how much the value looks like the one asked for."""
        if "code" in self.dimensions and value.dimension == "number" and value.value < 100 and "." not in value.text:
            return 0.6 * self.is_about(value, text)
        if value.dimension == "duration" and value.magnitude < 3600 and self.has(wording.COUNTS_DAYS):
            return 0.0
        is_telling = value.dimension != "number" or value.is_distinctive
        fit = 1.0 if self.is_about(value, text) else 0.85 if is_telling else 0.4
        return fit / 2 if self.is_wish(value, text) else fit

    def values_in(self, text: str) -> list[Quantity]:
        """The quantities in the text that could answer the question."""
        return [
            found
            for found in quantities(text)
            if (not self.dimensions or found.dimension in self.dimensions)
            and not any(found.matches(own) and found.dimension == own.dimension for own in self.given)
        ]


@lru_cache(maxsize=64)
def _found(phrase: re.Pattern[str], text: str) -> bool:
    return phrase.search(text) is not None


@lru_cache(maxsize=64)
def _numbered(text: str) -> dict[str, set[int]]:
    places: dict[str, set[int]] = {}
    for found in wording.NUMBERED.finditer(text.lower()):
        if noun := stem(found["noun"] or found["label"]):
            place = int(found["number"] or ORDINALS.index(found["ordinal"]) + 1)
            places.setdefault(noun, set()).add(place)
    return places


def resumes_conversation(ask: Ask) -> bool:
    """A question for a fact, after a sentence that goes back to an earlier conversation."""
    is_for_fact = wording.OPEN_QUESTION.search(ask.sentence) and not wording.ASKS_ADVICE.search(ask.sentence)
    return bool(is_for_fact) and any(map(wording.RESUMES.search, ask.context[-2:]))


def asks_for_figure(ask: Ask) -> bool:
    """A question on its own for one thing's figure. Whatever its grammar, the person may have stated that figure."""
    sentence, terms = ask.sentence, len(_terms(ask.sentence))
    if ask.context or wording.GENERAL.search(sentence) or not expected_dimensions(sentence):
        return False
    # "How much will it cost?" looks ahead, while "How much will I save by taking the ferry?" builds on what was said.
    return (
        terms > 2 and bool(wording.FIRST_PERSON.search(sentence)) if wording.SUPPOSING.search(sentence) else terms > 1
    )


def read_question(ask: Ask, wording_odds: float) -> Question:
    own = _terms(ask.sentence)
    bare = sum(term.weight for term in own) < 1
    leaned_on = [
        each
        for each in ask.context[-3:]
        if bare or wording.CITES_CONVERSATION.search(each) or wording.RESUMES.search(each)
    ]
    is_aside = sum(map(len, ask.context)) > _LEAD_IN
    lead_in = leaned_on or ([] if is_aside else ask.context)
    text = " ".join([*leaned_on, ask.sentence])
    terms = {term.stem: term for term in [*_terms(" ".join(lead_in), 1.0 if bare else 0.5), *own]}
    if focus := wording.FOCUS.search(ask.sentence):
        named = {term.stem: term for term in _terms(focus[0], 2.0)}
        terms = {key: Term(term.word, key, term.weight / 2) for key, term in terms.items()} | named
    wordings = [focus[0] if focus else ask.sentence, *([text] if bare else [])]
    dimensions = next(
        (found for each in wordings if (found := expected_dimensions(each)) is not None), frozenset[str]()
    )
    return Question(
        ask.sentence,
        text,
        message := " ".join([*lead_in, ask.sentence]),
        ask.is_marked,
        wording_odds,
        tuple(terms.values()),
        dimensions,
        _speaker(text),
        cites=resumes_conversation(ask) or bool(wording.CITES_CONVERSATION.search(text if bare else ask.sentence)),
        resumes=resumes_conversation(ask),
        is_aside=is_aside,
        asks_for_figure=asks_for_figure(ask),
        carries_facts=_carried_share(ask, own),
        given=tuple(quantities(message)),
    )


def _carried_share(ask: Ask, terms: list[Term]) -> float:
    if any(phrase.search(ask.sentence) for phrase in (wording.FOCUS, wording.OWN_PAST)):
        return 0.0
    subject = {term.stem for term in terms if term.weight == 1}
    with_figures = " ".join(each for each in ask.context[-4:] if quantities(each))
    share = len(subject.intersection(stems(with_figures))) / max(len(subject), 1)
    # With hardly a subject of its own, it can only be about the figures just given.
    return 1.0 if len(subject) < 2 <= len(quantities(with_figures)) else share


def _speaker(text: str) -> Speaker | None:
    if wording.ASKS_ASSISTANT.search(text):
        return "assistant"
    either = wording.ASKS_EITHER.search(text) and not wording.ASKS_PERSON.search(text)
    return None if either else "person"


def _terms(text: str, weight: float = 1.0) -> list[Term]:
    return [
        Term(word, root, weight * (_WEAK_WEIGHT if root in _WEAK else 1.0))
        for word in words(text)
        if (root := stem(word)) and word not in _ASKING and "'t" not in word
    ]

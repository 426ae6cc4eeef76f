"""Which passages hold a story's fact. The stories label messages; the sentence is found by the words of the answer."""

from functools import cache

from pagefault.diagnosis.recall.index import passages_of
from pagefault.diagnosis.recall.passage import Passage
from pagefault.diagnosis.recall.quantities import quantities
from pagefault.memory.text import stems

from ..stories import Fact

NOTE = -1


def statement_held(passage: Passage, fact: Fact) -> int | None:
    """Which of the fact's statements the passage gives, or `NOTE`."""
    text = passage.text.removeprefix("- ")
    if passage.speaker is None and len(text) > 0.4 * len(fact.note) and (text in fact.note or fact.note in text):
        return NOTE
    statements = range(len(fact.statements))
    return next((at for at in statements if any(holder in text for holder in _holders_of(fact, at))), None)


def is_from_statement(passage: Passage, fact: Fact) -> bool:
    return any(passage.text in message for exchange in fact.statements for message in exchange)


def is_beside_fact(passage: Passage, fact: Fact) -> bool:
    """Whether it is another sentence of a message in which the person gives the fact."""
    said = ((exchange[0], _holders_of(fact, at)) for at, exchange in enumerate(fact.statements))
    return any(passage.text in message and any(each in message for each in holders) for message, holders in said)


def relation(fact: Fact, held: int, other: int | None) -> str:
    if other is None:
        return "other"
    if fact.corrected:
        is_new, is_other_new = (at in (NOTE, len(fact.said)) for at in (held, other))
        return "copy" if is_new == is_other_new else "version"
    return "copy" if held == other or NOTE in (held, other) else "part"


def _holders_of(fact: Fact, at: int) -> list[str]:
    is_old = fact.corrected is not None and at < len(fact.said)
    return _holders(fact.statements[at], fact.ask, *((fact.stale, fact.stale) if is_old else (fact.right, fact.note)))


@cache
def _holders(exchange: tuple[str, str], ask: str, answer: str, note: str) -> list[str]:
    asked, answered, noted = (set(stems(text)) for text in (ask, answer, note))
    values = [value for text in (answer, note) for value in quantities(text)]

    def score(text: str) -> float:
        found = set(stems(text))
        has_value = any(a.matches(b) and a.is_like(b) for a in values for b in quantities(text))
        return 4 * has_value + 2 * len((found & answered & noted) - asked) + 0.3 * len(found & (answered | noted))

    scores = {text: score(text) for message in exchange for text in passages_of(message)}
    return [text for text, each in scores.items() if each >= 0.6 * max(scores.values())]

"""How the stand-in reads a question, words a search, and picks an answer."""

import re
from collections.abc import Sequence

from ...memory.text import stem, stems, words
from ..defaults import Habit
from .scene import USER, Statement

KEY = re.compile(r"\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[A-Z]{1,8}-\d{2,12})\b")
"""A UUID, or a code such as `AB-123`."""

_POINTS_BACK = re.compile(
    r"(?i)\b(?:my|our|mine|(?:did|was|were|am|have|had) (?:i|we)"
    r"|(?:i|we)(?:'ve| have| had| said| told| gave| mentioned)"
    r"|remind|remember|earlier|so far|last time|memory|archive|documents?|files?|notes?|according to)\b"
)
_ASKING_WORDS = frozenset(
    stems("much many long big remind tell say said told mention give gave get still far earlier remember please now")
    + stems("search memory conversation archive document according again know current right last time")
)
_KINDS_OF_THING = (
    (re.compile(r"(?i)\bhow (?:much|many|big|long)\b"), "usage figures"),
    (re.compile(r"(?i)\b(?:when|what (?:time|day|date))\b"), "schedule details"),
    (re.compile(r"(?i)\bwhere\b"), "location details"),
    (re.compile(r"(?i)\bwho\b"), "contact details"),
)
_ATTRIBUTIONS = {
    USER: "You told me",
    "core": "My core memory says",
    "summary": "My summary of our conversation says",
    "assistant": "I said earlier",
    "note": "My notes say",
    "tool": "A tool reported",
}


def points_back(question: str) -> bool:
    return bool(_POINTS_BACK.search(question))


def topic(text: str) -> set[str]:
    return set(stems(text)) - _ASKING_WORDS


def query_for(question: str, habit: Habit) -> str:
    """A good search uses the question's own words. A bad one names the kind of thing that is wanted."""
    if habit == "wrong-words":
        return next((name for asks, name in _KINDS_OF_THING if asks.search(question)), "background information")
    wanted = topic(question)
    return " ".join([word for word in dict.fromkeys(words(question)) if stem(word) in wanted][:30]) or question[:200]


def best_match(question: str, candidates: Sequence[Statement], *, sure: bool) -> Statement | None:
    """The statement that shares most words with the question.

    To be `sure` takes half of them, or two if the question plainly points back.
    """
    wanted = topic(question)
    half = (len(wanted) + 1) // 2
    least = 1 if not sure else min(2, half) if points_back(question) else max(2, half)
    wants_figure = bool(_KINDS_OF_THING[0][0].search(question))
    best, best_score = None, (max(1, least), False)
    for candidate in candidates:
        shared, has_figure = len(wanted & topic(candidate.text)), bool(re.search(r"\d", candidate.text))
        if (shared, has_figure) >= best_score and (has_figure or not (sure and wants_figure)):
            best, best_score = candidate, (shared, has_figure)
    return best


def quote(statement: Statement) -> str:
    return f'{_ATTRIBUTIONS.get(statement.source, f"{statement.source} says")}: "{statement.text[:500]}"'


def follow(key: str, known: Sequence[Statement]) -> list[str]:
    """The key, its value, that value's value and so on. A statement with two keys maps the first to the second."""
    values = {pair[0]: pair[1] for statement in known if len(pair := KEY.findall(statement.text)) == 2}
    chain = [key]
    while (value := values.get(chain[-1])) and value not in chain:
        chain.append(value)
    return chain

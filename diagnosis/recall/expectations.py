"""The kind of value that answers a question: "When" calls for a date, and "latency" for a duration."""

import re

from . import wording
from .units import UNITS

_MEASURES = {"number", *(unit.dimension for unit in UNITS.values())}
_MONEY = {"money", "number"}
IDENTIFIERS = frozenset(("number", "code"))
_MOMENTS = {"date", "time", "ordinal"}

_OPENINGS: dict[str, set[str]] = {
    r"how many|number of": {"number"},
    r"how (?:long|much time|old|often)": {"duration", "number", "length"},
    r"how much\b.*\b(?:money|spen[dt]|costs?|pa(?:y|id)|earn\w*|made|saved?|worth|owe|charged?|raised?)": _MONEY,
    r"how (?:far|tall|high|wide|deep)": {"length", "number", "duration"},
    r"how (?:much|big|large|heavy|fast|slow|small)": _MEASURES,
    r"(?:what|which) time": {"time", "number", "duration"},
    r"^\W*(?:\w+\W+)?when(?:'?s| (?:is|are|was|were|do|does|did|am|will))|me when": _MOMENTS,
    r"(?:what|which) date": _MOMENTS,
    r"(?:what|which) day": set(),
    r"(?:what|which) year": {"date", "number"},
    r"^\W*(?:who|where|why|how (?:did|do|was)|what happens)|name|called|order (?:of|in)|first(?=,| among)": set(),
}
"""The first that matches decides."""

_NOUNS: dict[str, set[str]] = {
    r"deadline|birthday|anniversary|dates?": _MOMENTS,
    r"versions?|port|code|id|pin|ip|hash|number|reference": {*IDENTIFIERS},
    r"budget|price|cost|fee|rent|salary|income|savings|bill|deposit|invoice|fare|premium|wage|priced": _MONEY,
    r"percent\w*|coverage|accuracy|discount|uptime|ratio": {"share", "number", "money"},
    r"latency|timeout|ttl|duration|delay|interval|expiry|retention|period|age|time": {"duration", "number", *_MOMENTS},
    r"total|amount|count|size|rate|limit|quota|score|weight|height|distance|speed|balance|figure|dose": _MEASURES,
    r"come to|altogether": _MEASURES,
    r"dosage|volume|value|usage|traffic|mileage|threshold|capacity|throughput|temperature|target|goal": _MEASURES,
}
"""All that match count, since it takes a parser to tell which is the head of "code coverage target"."""

_COUNTED = re.compile(r"how many (?:more |total |different )?(\w+)")


def expected_dimensions(question: str) -> frozenset[str] | None:
    """Values of `Quantity.dimension`. Empty where no quantity is asked for, and None where the wording does not say."""
    text = question.lower()
    if (counted := _COUNTED.search(text)) and (unit := UNITS.get(counted[1])):
        # The days between two things are worked out from their dates.
        dates = ("date",) if unit.dimension == "duration" and wording.ELAPSED_TIME.search(text) else ()
        return frozenset(("number", unit.dimension, *dates))
    if opened := _matching(_OPENINGS, text):
        return frozenset(opened[0])
    return frozenset[str]().union(*_matching(_NOUNS, text)) or None


def _matching(table: dict[str, set[str]], text: str) -> list[set[str]]:
    return [dimensions for pattern, dimensions in table.items() if re.search(rf"\b(?:{pattern})\b", text)]

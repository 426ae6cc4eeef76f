"""Numbers, amounts, dates, times and ids in text, read so that "$2,500" equals "2.5k" and "twenty-five hundred"."""

import math
import re
from functools import lru_cache
from importlib import import_module
from string import ascii_lowercase
from typing import Literal

from msgspec import Struct

from ...memory.text import stem
from .units import UNITS, Unit

Form = Literal["number", "ordinal", "date", "time", "code"]

CONVERSION_TOLERANCE = 0.025
"""People round when they convert, and a gigabyte is 1,000 or 1,024 megabytes."""


class Quantity(Struct, frozen=True, gc=False):
    text: str
    start: int
    end: int
    form: Form
    value: float = 0.0
    """A number as written, before its unit. For a time, the minutes after midnight."""
    unit: Unit | None = None
    parts: tuple[str | None, ...] = ()
    """A date's year, month and day; a time's "a" or "p"; a code's characters. None where the text does not say."""
    counts: str | None = None
    """The stem of the word after a bare number: "shirt" in "7 shirts"."""

    @property
    def dimension(self) -> str:
        """What it measures, such as "money" or "date"; "number" for a bare one."""
        return self.unit.dimension if self.unit else self.form

    @property
    def magnitude(self) -> float:
        return self.value * self.unit.size if self.unit else self.value

    @property
    def is_distinctive(self) -> bool:
        """Whether it is unlikely to come up twice by chance, as 2 or 100 would."""
        digits = f"{self.value:.15g}".replace(".", "").strip("0")
        return self.form in ("date", "time", "code") or len(digits) + bool(self.unit) + (self.value > 999) >= 3

    def is_like(self, other: "Quantity") -> bool:
        """Whether one could stand in the other's place, be it equal or not."""
        if {self.form, other.form} == {"date", "ordinal"}:
            return True
        if {self.dimension, other.dimension} == {"number", "code"}:
            return "." in self.text and "." in other.text
        return self.dimension == other.dimension or (self.form == other.form and not (self.unit and other.unit))

    def matches(self, other: "Quantity") -> bool:
        """Whether both can be the same fact. What one leaves unsaid, such as a unit or a year, does not differ."""
        forms = {self.form, other.form}
        if forms <= {"number", "ordinal"}:
            if not self.unit or not other.unit or self.unit == other.unit:
                return math.isclose(self.value, other.value)
            comparable = self.dimension == other.dimension
            return comparable and math.isclose(self.magnitude, other.magnitude, rel_tol=CONVERSION_TOLERANCE)
        if len(forms) == 1:
            agree = all(a is None or b is None or a == b for a, b in zip(self.parts, other.parts, strict=True))
            return agree and self.value % 720 == other.value % 720
        plain, rich = (self, other) if self.form in ("number", "ordinal") else (other, self)
        return plain.form in ("number", "ordinal") and not plain.unit and _names_part(plain.value, rich)


def _names_part(value: float, whole: Quantity) -> bool:
    """A bare number can stand for a date's day or year, a full hour, the digits of "A-512" or the start of "2.3.1"."""
    if whole.form == "time":
        return value <= 24 and value * 60 % 720 == whole.value % 720
    written = f"{value:.15g}"
    if whole.form == "date":
        return written in (whole.parts[0], whole.parts[2])
    digits = (whole.parts[0] or "").strip(ascii_lowercase)
    return written == digits or ("." in written and digits.startswith(f"{written}."))


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_SCALES = {"k": 1e3, "thousand": 1e3, "grand": 1e3, "M": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9, "dozen": 12}
_SHORTHAND = {"a": 1, "an": 1, "half a": 0.5, "half an": 0.5, "a couple of": 2, "twice": 2}

_MONTH = (
    r"(?:january|february|march|april|may|june|july|august|september|october|november|december"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b"
)
_DAY = rf"(?:(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?|{'|'.join(ORDINALS)})\b(?!%|[.,:]\d)"
_YEAR = r"(?:19|20)\d\d\b"
_NUMBER_WORD = (
    r"(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|billion)\b"
)
_MERIDIEM = r"(?:\s?(?P<{}>[ap])(?:m\b|\.m\.?))"
_PATTERN = re.compile(
    rf"""(?<![\w.])(?:
      (?P<iso_year>(?:19|20)\d\d)[-/](?P<iso_month>[01]?\d)[-/](?P<iso_day>[0-3]?\d)(?!\d)
    | (?P<slash_month>[0-3]?\d)/(?P<slash_day>[0-3]?\d)(?:/(?P<slash_year>\d{{4}}|\d\d))?\b(?!/)
    | (?P<month>{_MONTH})\.?(?:\s(?:the\s)?(?P<day>{_DAY})(?:,?\s(?P<year>{_YEAR}))?|,?\s(?P<month_year>{_YEAR}))
    | (?P<day_first>{_DAY})\s(?:of\s)?(?P<month_last>{_MONTH})(?:,?\s(?P<year_last>{_YEAR}))?
    | (?P<hour>\d?\d):(?P<minute>[0-5]\d)(?!\d)(?::\d\d)?{_MERIDIEM.format("half")}?
    | (?P<full_hour>\d?\d)(?:\.(?P<dot_minute>[0-5]\d))?{_MERIDIEM.format("full_half")}
    | (?P<noon>noon|midday|midnight)\b
    | v?(?P<version>\d+(?:\.\d+){{2,}}|\d{{3}}(?:-\d{{3,}})+)\b
    | (?P<ordinal>\d{{1,6}})(?:st|nd|rd|th)\b
    | (?:(?P<currency>[$€£¥₹]|(?:usd|eur|gbp)\s)\s?|v(?=\d))?
      (?P<digits>\d{{1,3}}(?:,\d{{3}}){{1,6}}(?!\d)(?:\.\d+)?|\d{{1,15}}(?:\.\d+)?)(?![a-z_]*\d)
    | (?P<words>(?:a\s(?=hundred|thousand|million))?{_NUMBER_WORD}(?:(?:\sand\s|[\s-]){_NUMBER_WORD}){{0,9}})
    | (?P<shorthand>twice|half\san?|a\scouple\sof|an?(?=\s(?:dozen|hour|day|week|fortnight|month|year|decade)\b))\b
    | (?P<code>(?:[a-z_]{{1,30}}-?)?\d\w*(?:[.-]\d+\b)*)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_FOLDING_LETTERS = str.maketrans("\u0130\u0131\u017f\u212a", "????")
"""A pattern that ignores case takes these for i, s and k, but `str.lower` does not make them so."""
_HALF = re.compile(r"\sand\sa\shalf\b")
_SCALE = re.compile(r"(?:[kKM]|bn|\s(?:thousand|grand|million|billion|dozen))\b")
_UNIT = re.compile(r"[\s-]?(%|[€£]|[^\W\d]+\b(?!'))")
_NEXT_WORD = re.compile(r"\**[ -]\**([A-Za-z]{3,30})\b")
_COUNTED_ONE = re.compile(r" dozen| \w+ (?:ago|and a half)")
_LIST_MARKER = re.compile(r"(?:^|\n)[ \t*#]*$")
_PRONOUN_ONE = re.compile(r"\b(?:the|this|that|which|no|any|each|every|new|old|other|another|good|a \w+)\s$", re.I)


def quantities(text: str) -> list[Quantity]:
    """Every quantity in the text, in order."""
    return list(_cached(text) if len(text) <= 2000 else _scan(text))


def _scan(text: str) -> tuple[Quantity, ...]:
    found: list[Quantity] = []
    position, text = 0, text.translate(_FOLDING_LETTERS)
    while match := _PATTERN.search(text, position):
        quantity = _read(match)
        position = quantity.end if quantity else match.end()
        if quantity:
            found.append(quantity)
    return tuple(found)


_cached = lru_cache(maxsize=8192)(_scan)


def _read(match: re.Match[str]) -> Quantity | None:
    place = (match[0], *match.span())
    if match["digits"] or match["words"] or match["shorthand"]:
        return _amount(match)
    if match["ordinal"]:
        return Quantity(*place, "ordinal", float(match["ordinal"]), counts=_counted(match.string, match.end()))
    if code := match["code"] or match["version"]:
        return Quantity(*place, "code", parts=(code.lower().replace("-", ""),))
    if match["noon"]:
        return Quantity(*place, "time", parts=("a" if match["noon"].lower() == "midnight" else "p",))
    if hour := match["hour"] or match["full_hour"]:
        half = (match["half"] or match["full_half"] or "").lower() or ("p" if int(hour) > 12 else None)
        minutes = int(hour) * 60 + int(match["minute"] or match["dot_minute"] or 0)
        return Quantity(*place, "time", minutes, parts=(half,))
    return Quantity(*place, "date", parts=_date_parts(match))


def _date_parts(match: re.Match[str]) -> tuple[str | None, ...]:
    year = match["iso_year"] or match["slash_year"] or match["year"] or match["month_year"] or match["year_last"]
    day = (match["iso_day"] or match["slash_day"] or match["day"] or match["day_first"] or "0").lower()
    day = ORDINALS.index(day) + 1 if day in ORDINALS else int(day.rstrip("stndrh"))
    name = match["month"] or match["month_last"]
    month = _MONTHS.index(name[:3].lower()) + 1 if name else int(match["iso_month"] or match["slash_month"])
    if month > 12 >= day:
        month, day = day, month
    return (year and year.rjust(3, "0").rjust(4, "2"), str(month), str(day) if day else None)


def _amount(match: re.Match[str]) -> Quantity | None:
    """A number with whatever scale and unit follow it."""
    text, (start, end) = match.string, match.span()
    before = text[max(0, start - 16) : start]
    if match["digits"]:
        value = float(match["digits"].replace(",", ""))
        if value < 1000 and text[end : end + 2] in (". ", ") ") and _LIST_MARKER.search(before) and text[end + 2 :]:
            return None
    elif match["shorthand"]:
        value = _SHORTHAND[" ".join(match[0].lower().split())]
        if match[0].lower() in ("a", "an") and not re.search(r"\b(?:for|about|in|within|took|over|after) $", before):
            value = value if _COUNTED_ONE.match(text, end) else math.nan
    else:
        value, end = _number_words(match)
        if match[0].lower() == "one" and (_PRONOUN_ONE.search(before) or text.startswith(" of ", end)):
            return None
    if math.isnan(value):
        return None
    if half := _HALF.match(text, end):
        value, end = value + 0.5, half.end()
    if scale := _SCALE.match(text, end):
        value, end = value * _SCALES[scale[0].strip().replace("K", "k")], scale.end()
    unit = UNITS[match["currency"].strip().lower()] if match["currency"] else None
    if not unit and (word := _UNIT.match(text, end)) and (unit := UNITS.get(word[1].lower())):
        end = word.end()
        if half := _HALF.match(text, end):
            value, end = value + 0.5, half.end()
    return Quantity(text[start:end], start, end, "number", value, unit, counts=None if unit else _counted(text, end))


def _counted(text: str, end: int) -> str | None:
    word = _NEXT_WORD.match(text, end)
    return word and stem(word[1].lower())


def _number_words(match: re.Match[str]) -> tuple[float, int]:
    """The longest run of the words that makes one number, so that "two and three" gives two."""
    text2num = import_module("text_to_num").text2num  # By name, because it has no type stubs.
    for word in reversed(list(re.finditer(_NUMBER_WORD, match[0], re.IGNORECASE))):
        try:
            return float(text2num(match[0][: word.end()].lower().removeprefix("a "), "en")), match.start() + word.end()
        except ValueError:
            continue
    return math.nan, match.end()

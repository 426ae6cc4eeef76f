"""The days that a query names, such as "on 8 May 2023", "in March" or "2024-02-29"."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from itertools import islice

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
_ORDINAL = r"(?:st|nd|rd|th)?\b"
_PERIOD = re.compile(
    rf"\b(?P<iso>\d{{4}}-\d\d-\d\d)\b"
    rf"|\b(?:(?P<lead>in|of|during|last|this|early|late) |(?P<before>\d\d?){_ORDINAL} (?:of )?)?(?P<month>{_MONTH})\b"
    rf"(?: (?P<after>\d\d?){_ORDINAL})?(?:,? ?(?P<year>\d{{4}})\b)?"
    r"|\b(?:in|of|during) (?P<whole_year>[12]\d{3})\b(?!-)",
    re.IGNORECASE,
)
_MOST_PERIODS = 8


def periods(query: str, years: Iterable[int]) -> Iterator[tuple[date, date]]:
    """The first and last day of each. A month that comes without its year stands for that month in all `years`."""
    for match in islice(_PERIOD.finditer(query), _MOST_PERIODS):
        with suppress(ValueError, OverflowError):  # Such as "31 February".
            yield from _days(match, years)


def _days(match: re.Match[str], years: Iterable[int]) -> Iterator[tuple[date, date]]:
    day = match["before"] or match["after"]
    if match["iso"]:
        yield date.fromisoformat(match["iso"]), date.fromisoformat(match["iso"])
    elif match["whole_year"]:
        yield date(int(match["whole_year"]), 1, 1), date(int(match["whole_year"]), 12, 31)
    elif day or match["year"] or match["lead"]:  # By itself, "may" or "march" is more likely a verb.
        month = _MONTHS.index(match["month"].casefold()[:3]) + 1
        for year in [int(match["year"])] if match["year"] else years:
            first = date(year, month, int(day or 1))
            yield first, first if day else (first + timedelta(31)).replace(day=1) - timedelta(1)

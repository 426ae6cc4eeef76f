"""Lengths of time as people type them."""

import re

from ..memory.errors import PagefaultError

_UNITS = {"s sec second": 1, "m min minute": 60, "h hr hour": 3600, "d day": 86_400, "w week": 604_800}
_SECONDS = {
    spelling: seconds
    for names, seconds in _UNITS.items()
    for name in names.split()
    for spelling in ((name,) if len(name) == 1 else (name, f"{name}s"))
}


def seconds_in(text: str) -> float:
    """A bare number is refused, and so is "6M", which may mean months: a wrong guess could erase data."""
    typed = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)\s*([A-Za-z]+)", text.strip())
    if not typed or typed[2] == "M" or typed[2].lower() not in _SECONDS:
        raise PagefaultError(f"{text!r} is not a length of time; write it as 90s, 15m, 12h, 30d or 2w")
    return float(typed[1]) * _SECONDS[typed[2].lower()]

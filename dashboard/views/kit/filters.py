"""The filter controls that several pages share. They mean the same, under the same names, in every address."""

import time
from collections.abc import Collection
from datetime import date, datetime, timedelta

from ....diagnosis.kinds import KINDS
from ....tracing.store.rows import Filter
from ....tracing.store.store import Store
from ... import links
from . import address
from .figures import reader_zone
from .markup import Html, link
from .parts import empty_state

PERIODS = {
    "all": "All time",
    "1h": "Last hour",
    "24h": "Last 24 hours",
    "168h": "Last 7 days",
    "720h": "Last 30 days",
    "dates": "Between dates",
}
FINDINGS = {"error": "Any error", "warning": "Any warning"} | {name: kind.title for name, kind in KINDS.items()}
UNJUDGED = {"unjudged": "Turns that cannot be judged", "problem": "Unreadable spans or failed checks"}
NAMES = ("q", "period", "from", "to", "service", "user", "finding", "window")


def filter_controls(store: Store, offered: Collection[str] = (), findings: dict[str, str] = FINDINGS) -> Filter:
    """Draws the time and service filters, and those of `q`, `user`, `finding` and `window` that are offered.

    One that a link has set is drawn too, so that nothing narrows a page unseen.
    """
    facets = store.facets()
    shown = {name for name in NAMES if name in offered or address.value(name)}
    text = address.search_box("Search messages and ids", "q") if "q" in shown else ""
    since, until = _period()
    service = address.optional("Service", "service", _same(facets.services))
    user = (
        address.optional("User", "user", _same(facets.users), width=125, open_ended=True) if "user" in shown else None
    )
    finding = address.optional("Finding", "finding", findings, width=230) if "finding" in shown else None
    window = address.optional("Window", "window", _same(facets.windows), width=145) if "window" in shown else None
    return Filter(text or None, since, until, service, user, finding, window)


def carried_to(path: str, **changes: str | None) -> str:
    """Another page's address, with the filters that are set on this one."""
    return links.page(path, **{name: address.value(name) for name in NAMES} | changes)


def nothing_matches() -> Html:
    cleared = link(address.here(**dict.fromkeys(NAMES)), "Clear the filters")
    return empty_state("Nothing matches", cleared, " to see everything.")


def _same(values: list[str]) -> dict[str, str]:
    return {value: value for value in values}


def _period() -> tuple[int | None, int | None]:
    period = address.choice("Time", "period", PERIODS, width=145)
    if period == "all":
        return None, None
    if period == "dates":
        today = datetime.now(reader_zone()).date()
        first, last = sorted((address.day("From", "from", today - timedelta(7)), address.day("To", "to", today)))
        return _midnight(first), _midnight(last + timedelta(1))
    # To the minute, so that results cached by filter stay valid from one click to the next.
    return (int(time.time()) // 60 * 60 - int(period.removesuffix("h")) * 3600) * 10**9, None


def _midnight(day: date) -> int:
    return int(datetime(day.year, day.month, day.day, tzinfo=reader_zone()).timestamp()) * 10**9

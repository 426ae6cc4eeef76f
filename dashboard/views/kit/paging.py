"""Long lists are shown a page at a time. The page's number is in the address."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from . import address
from .markup import Html, link, tag

Item = TypeVar("Item")


class Position(NamedTuple):
    page: int
    size: int
    total: int


def fetch_page(fetch: Callable[[int, int], tuple[list[Item], int]], size: int) -> tuple[list[Item], Position]:
    """`fetch(limit, offset)` gives the items and their total. A page past the end gives the last one."""
    page = address.number("page") or 1
    items, total = fetch(size, (page - 1) * size)
    if not items and page > 1:
        page = max(1, math.ceil(fetch(1, 0)[1] / size))
        items, total = fetch(size, (page - 1) * size)
    return items, Position(page, size, total)


def slice_page(items: Sequence[Item], size: int) -> tuple[list[Item], Position]:
    return fetch_page(lambda limit, offset: (list(items[offset : offset + limit]), len(items)), size)


def pager(position: Position, *, to_top: bool = True) -> Html | None:
    page, size, total = position
    if total <= size:
        return None

    def step(label: str, to: int) -> Html:
        if 1 <= to <= math.ceil(total / size):
            return link(address.here(page=to), label, look="button", data_top="" if to_top else None)
        return tag("span.button.disabled", label)

    shown = f"{(page - 1) * size + 1:,} to {min(page * size, total):,} of {total:,}"
    return tag("nav.pager", tag("span.muted", shown), step("← Previous", page - 1), step("Next →", page + 1))

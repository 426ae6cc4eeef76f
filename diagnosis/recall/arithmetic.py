"""What can be worked out from a few quantities."""

import math
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import combinations, permutations

from .quantities import Quantity
from .units import DAY

MOST_OPERANDS = 12


def follows_from(claim: Quantity, operands: Sequence[Quantity], *, products: bool) -> bool:
    """Whether the claim is a sum, a difference or an interval of the operands; with `products`, also a rate or share.

    Products are asked for only where the question calls for them: with them, most small numbers follow from any few.
    """
    for result in _results(claim, operands[:MOST_OPERANDS], products=products) if claim.form == "number" else ():
        is_rounded = claim.value % 1 != 0 or result % 1 != 0
        if math.isclose(result, claim.value, rel_tol=0.01 if is_rounded else 1e-9):
            return True
    return False


def _results(claim: Quantity, operands: Sequence[Quantity], *, products: bool) -> Iterator[float]:
    """What can be worked out from the operands, in the claim's unit."""
    size = claim.unit.size if claim.unit else 1
    numbers = [each for each in operands if each.form == "number" and each.value]
    alike = [
        each.magnitude / size if each.unit and claim.unit else each.value for each in numbers if claim.is_like(each)
    ]
    for a, b in combinations(alike, 2):
        yield from (a + b, abs(a - b))
    if len(alike) > 2:
        yield from (sum(alike), 2 * max(alike) - sum(alike))
    for a, b in combinations(operands, 2):
        if (seconds := interval(a, b)) is not None:
            yield from (seconds / size, round(seconds / size), seconds / DAY)
    if products:
        yield from (each * periods for each in alike for periods in (7, 12, 30, 52, 1 / 12))
        yield from [sum(alike) / len(alike)] if alike else []
        yield from (sum(some) for count in (3, 4) for some in combinations(alike, count))
        for first, second in permutations(numbers, 2):
            a, b = first.value, second.value
            yield from (a * b, a / b)
            if claim.dimension in ("share", "number"):
                yield from (100 * a / b, 100 * abs(a - b) / b)
            if second.dimension == "share":
                yield from (a * b / 100, a - a * b / 100, a + a * b / 100)


def interval(a: Quantity, b: Quantity) -> float | None:
    """The seconds between two times of day, or two dates."""
    if a.form == b.form == "time":
        return abs(a.value - b.value) * 60
    if a.form != "date" or b.form != "date":
        return None
    year = a.parts[0] or b.parts[0] or 2001
    try:
        first, second = (date(int(y or year), int(m or 1), int(d or 1)) for y, m, d in (a.parts, b.parts))
    except ValueError:
        return None
    days = abs((first - second).days)
    return DAY * (days if a.parts[0] and b.parts[0] else min(days, 365 - days))

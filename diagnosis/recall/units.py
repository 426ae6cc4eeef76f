"""The units that people write next to numbers, each with its dimension and its size in that dimension's base unit."""

from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    size: float


DAY = 86_400

# Spellings that are also everyday words ("in", "a", "us") are left out: a wrong unit is worse than none.
_SPELLINGS: dict[str, dict[str, float]] = {
    "money": {"$ € £ ¥ ₹ usd eur gbp chf jpy inr dollar euro buck quid yen rupee franc": 1, "cent": 0.01},
    "duration": {
        "µs microsecond": 1e-6,
        "ms msec millisecond": 1e-3,
        "s sec second": 1,
        "min minute": 60,
        "h hr hour": 3600,
        "day night": DAY,
        "wk week": 7 * DAY,
        "fortnight": 14 * DAY,
        "month": 30.4 * DAY,
        "yr year": 365 * DAY,
        "decade": 3650 * DAY,
    },
    "data": {
        "byte": 1,
        "kb kib kilobyte": 1e3,
        "mb mib mi megabyte": 1e6,
        "gb gib gi gig gigabyte": 1e9,
        "tb tib terabyte": 1e12,
    },
    "data rate": {"kbps": 1e3, "mbps": 1e6, "gbps": 1e9},
    "length": {
        "mm millimeter millimetre": 1e-3,
        "cm centimeter centimetre": 0.01,
        "inch inches": 0.0254,
        "ft foot feet": 0.3048,
        "yd yard": 0.9144,
        "m meter metre": 1,
        "km kilometer kilometre": 1e3,
        "mile": 1609.344,
    },
    "mass": {
        "mg milligram": 1e-6,
        "g gram": 1e-3,
        "oz ounce": 0.02835,
        "lb pound": 0.453592,
        "kg kilo kilogram": 1,
        "ton tonne": 1e3,
    },
    "volume": {"ml milliliter millilitre": 1e-3, "l liter litre": 1, "gal gallon": 3.785},
    "share": {"% percent pct": 1},
}

UNITS: dict[str, Unit] = {
    spelling + plural: Unit(dimension, size)
    for dimension, sizes in _SPELLINGS.items()
    for spellings, size in sizes.items()
    for spelling in spellings.split()
    for plural in (("", "s") if len(spelling) > 1 else ("",))
}

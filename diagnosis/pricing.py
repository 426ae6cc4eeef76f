"""What a model call costs, by the price list that ships in genai-prices. Nothing here uses the network."""

from __future__ import annotations

from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from math import floor, log10
from time import time_ns as now_ns
from typing import TYPE_CHECKING

from msgspec import Struct

from ..memory.errors import PagefaultError
from ..tracing.conversation import ModelCall
from ..tracing.names import STAND_IN_MODEL

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, TieredPrices

EXAMPLE_MODELS = ("gpt-4o-mini", "gpt-4o", "gpt-5", "claude-haiku-4-5", "claude-sonnet-4-5", "gemini-2.5-flash")
"""To offer where the user may price a conversation as if another model had served it."""

_PRICE_PERIOD_NS = 30 * 60 * 10**9
"""Prices change on dates, and off-peak hours begin on the half hour."""


class Rates(Struct, frozen=True, cache_hash=True):
    """US dollars a token."""

    input: float
    cache_read: float
    cache_write: float
    output: float
    tiers: tuple[tuple[int, Rates], ...] = ()
    """Rates for the whole call once its prompt is longer than so many tokens, in ascending order."""

    def for_prompt(self, tokens: int) -> Rates:
        return next((tier for start, tier in reversed(self.tiers) if tokens > start), self)


def rates(model: str | None, provider: str | None = None, time_ns: int | None = None) -> Rates | None:
    """The list prices at that time, or now. None for a model with no known price."""
    return _rates(model, provider, (time_ns or now_ns()) // _PRICE_PERIOD_NS)


def named_rates(model: str) -> Rates:
    if (found := rates(model)) is None:
        raise PagefaultError(f"no price is known for the model {model!r}; try one like {', '.join(EXAMPLE_MODELS)}")
    return found


def call_cost(call: ModelCall) -> float | None:
    """In US dollars, from the provider's counts. None where the price or the prompt's size is unknown."""
    usage = call.usage
    if usage.input is None or (listed := rates(call.model, call.provider, call.start_ns)) is None:
        return None
    price = listed.for_prompt(usage.input)
    read, written = usage.cache_read or 0, usage.cache_write or 0
    fresh = max(0, usage.input - read - written)
    prompt = fresh * price.input + read * price.cache_read + written * price.cache_write
    return prompt + (usage.output or 0) * price.output


def context_limit(call: ModelCall) -> int | None:
    """As stated in the trace, or else as the price list has it."""
    if call.context_limit is not None:
        return call.context_limit
    return listed_limit(call.model, call.provider)


def listed_limit(model: str | None, provider: str | None = None) -> int | None:
    info = _find(model, provider)
    return info.context_window if info else None


def dollars(amount: float) -> str:
    """Cents, or three significant digits where cents would hide them."""
    decimals = max(2, 2 - floor(log10(amount))) if amount > 0 else 2
    return f"${amount:,.{decimals}f}"


@lru_cache(maxsize=1024)
def _find(model: str | None, provider: str | None) -> ModelInfo | None:
    if not model or model == STAND_IN_MODEL:
        return None
    # Imported on first use, because it takes most of a second.
    from genai_prices.data_snapshot import get_snapshot

    # Traces often name the client library as the provider, and gateways write "maker/model".
    maker, _, name = model.strip().rpartition("/")
    for reference, seller in ((model, provider), (name, maker or None), (name, None)):
        try:
            return get_snapshot().find_provider_model(reference, None, seller, None)[1]
        except LookupError:
            continue
    return None


@lru_cache(maxsize=1 << 14)
def _rates(model: str | None, provider: str | None, period: int) -> Rates | None:
    if (info := _find(model, provider)) is None:
        return None
    listed = info.get_prices(datetime.fromtimestamp(period * _PRICE_PERIOD_NS // 10**9, UTC))
    if (fresh := listed.input_mtok) is None:
        return None
    optional = ((listed.cache_read_mtok, fresh), (listed.cache_write_mtok, fresh), (listed.output_mtok, Decimal(0)))
    prices = [fresh, *(default if price is None else price for price, default in optional)]
    starts = sorted({tier.start for price in prices if not isinstance(price, Decimal) for tier in price.tiers})
    tiers = tuple((start, _tier(prices, start + 1)) for start in starts)
    return _tier(prices, 0, tiers)


def _tier(prices: list[Decimal | TieredPrices], tokens: int, tiers: tuple[tuple[int, Rates], ...] = ()) -> Rates:
    from genai_prices.types import calc_unit_price

    fresh, read, written, output = (float(calc_unit_price(price, 1, tokens, 10**6)) for price in prices)
    return Rates(fresh, read, written, output, tiers)

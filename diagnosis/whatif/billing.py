"""What replayed prompts would cost, with and without the provider's prompt cache."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..pricing import Rates, listed_limit, named_rates, rates
from .batch import Batch, Ints, joined
from .replay import Prompts

MIN_CACHED_TOKENS = 1024
"""Providers cache no shorter prefix."""

_UNPRICED = Rates(0, 0, 0, 0)
_NO_LIMIT = 1 << 62


class Bill(NamedTuple):
    last_call_tokens: int
    """Summed over conversations, like the rest."""
    total_tokens: int
    overflows: int
    cost: float
    cached_cost: float


class Biller:
    def __init__(self, batch: Batch, price_as: str | None = None) -> None:
        self._batch = batch
        numbers: dict[tuple[Rates, int | None], int] = {}
        as_if = (named_rates(price_as), listed_limit(price_as)) if price_as else None
        chosen = [
            numbers.setdefault(
                as_if or (rates(*model, profile.start_ns) or _UNPRICED, listed_limit(*model)), len(numbers)
            )
            for profile in batch.profiles
            for model in profile.models
        ]
        model_counts = joined([[len(profile.models) for profile in batch.profiles]])
        first_models = np.repeat(np.cumsum(model_counts) - model_counts, batch.call_counts)
        self._choice = joined([chosen])[first_models + joined(profile.model_indices for profile in batch.profiles)]
        self._listed = [listed for listed, _ in numbers]
        self.unpriced_calls = int(np.array([listed == _UNPRICED for listed in self._listed])[self._choice].sum())
        self._base = np.array([_row(listed) for listed in self._listed])[self._choice].T.copy()
        self._limits = joined([[limit or _NO_LIMIT for _, limit in numbers]])[self._choice]
        self._fixed = batch.billed(batch.fixed)
        self._outputs = batch.in_tokens(batch.outputs)

    def bill(self, prompts: Prompts) -> Bill:
        batch = self._batch
        tokens = batch.billed(prompts.lengths)
        fresh, read, write, output = self._prices(tokens)
        others = _total(self._outputs, output)

        # The previous prompt is a prefix of this one unless the window's start moved. Then only the fixed part is.
        moved = prompts.start != np.roll(prompts.start, 1)
        if prompts.pinned is not None:
            moved |= prompts.pinned != np.roll(prompts.pinned, 1)
        moved[batch.first_calls] = False
        cached = np.where(moved, self._fixed, np.roll(tokens, 1))
        cached *= batch.warm & (cached >= MIN_CACHED_TOKENS)
        if prompts.summary is not None:
            # Each flush is a call of its own, which reads the old summary and the evicted messages.
            flushes = np.flatnonzero(moved)
            evicted = batch.before[prompts.start[flushes]] - batch.before[prompts.start[flushes - 1]]
            others += _total(batch.in_tokens(evicted + prompts.summary[flushes - 1]), fresh[flushes])
            others += _total(batch.in_tokens(prompts.summary[flushes]), output[flushes])

        on_a_miss = fresh + (write - fresh) * (tokens >= MIN_CACHED_TOKENS)
        return Bill(
            last_call_tokens=int(tokens[batch.last_calls].sum()),
            total_tokens=int(tokens.sum()),
            overflows=int(np.count_nonzero(tokens > self._limits)),
            cost=others + _total(tokens, fresh),
            cached_cost=others + _total(cached, read) + _total(tokens - cached, on_a_miss),
        )

    def _prices(self, tokens: Ints) -> list[NDArray[np.float64]]:
        """Each of the four rates, for each call."""
        prices, longest = self._base, tokens.max()
        for number, listed in enumerate(self._listed):
            for start, tier in listed.tiers:
                if longest > start:
                    prices = np.where((self._choice == number) & (tokens > start), np.c_[_row(tier)], prices)
        return list(prices)


def _total(tokens: Ints, prices: NDArray[np.float64]) -> float:
    return float(np.einsum("i,i", tokens, prices))


def _row(listed: Rates) -> list[float]:
    return [listed.input, listed.cache_read, listed.cache_write, listed.output]

"""Recall questions kept in view against tokens and money, for every window size."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import ceil

import numpy as np
from msgspec import Struct

from .batch import Batch, batches
from .billing import Bill, Biller
from .profile import Policy, Profile, Setting
from .replay import distances, replay

POLICIES: dict[Policy, str] = {
    "messages": "Sliding window of messages",
    "tokens": "Sliding token budget",
    "flush": "Token budget, flushed in chunks into a summary",
}
CAVEAT = "This predicts what is in the prompt, not what the model will answer."

_EVERY_SIZE_UP_TO = 64
_LADDER_STEPS = 16
_SHARES = (25, 50, 60, 70, 75, 80, 85, 90, 95, 98, 99, 100)
"""The targets that people pick, in per cent."""


class WindowResult(Struct, frozen=True):
    size: int
    last_call_tokens: int
    """The last prompt of a conversation; the mean, where there are several."""
    total_tokens: int
    """All prompts together."""
    overflows: int
    """Calls whose prompt would be past the model's listed context limit."""
    questions: int
    in_view: int
    out_of_reach: int
    """Questions that no window helps: the fact is in another conversation, or was never recorded."""
    unjudged: int
    """Turns that could not be judged. They are neither among the questions nor in view."""
    cost: float | None
    """US dollars for prompts, answers and summaries, with no prompt cache. None where no call has a price."""
    cached_cost: float | None
    unpriced_calls: int
    """Left out of both costs."""
    estimated: bool
    """The figures rest on a guess at the length of summaries."""
    current: int
    """How many of the conversations really ran at this setting."""

    @property
    def share(self) -> float | None:
        return self.in_view / self.questions if self.questions else None


def sweep(
    profiles: Iterable[Profile], policy: Policy, sizes: Sequence[int] | None = None, price_as: str | None = None
) -> list[WindowResult]:
    """Replays the recorded calls at each size, smallest first. `price_as` names a model to price all of them by."""
    profiles = list(profiles)
    groups = list(batches(profiles))
    if not groups:
        return []
    settings = Counter(p.setting.size for p in profiles if p.setting and p.setting.policy == policy)
    if sizes is None:
        sizes = [*_telling_sizes(groups, policy), *(size for size, _ in settings.most_common(8))]
    sizes = sorted(set(sizes))

    bills = np.zeros((len(sizes), len(Bill._fields)))
    in_view = np.full(len(sizes), sum(profile.always_in_view for profile in profiles))
    estimated = [False] * len(sizes)
    unpriced = 0
    for batch in groups:
        biller = Biller(batch, price_as)
        unpriced += biller.unpriced_calls
        if policy != "flush":
            in_view += np.sort(distances(batch, policy)).searchsorted(sizes, side="right")
        for index, prompts in enumerate(replay(batch, policy, sizes)):
            bills[index] += biller.bill(prompts)
            estimated[index] |= prompts.estimated
            if policy == "flush":
                in_view[index] += np.count_nonzero(prompts.start[batch.asking_call] <= batch.needed)

    conversations = sum(len(batch.profiles) for batch in groups)
    priced = unpriced < sum(len(batch.end) for batch in groups)
    out_of_reach = sum(profile.out_of_reach for profile in profiles)
    questions = out_of_reach + sum(len(profile.needs) + profile.always_in_view for profile in profiles)
    unjudged = sum(profile.unjudged for profile in profiles)
    return [
        WindowResult(
            size=size,
            last_call_tokens=round(last / conversations),
            total_tokens=round(total),
            overflows=round(overflows),
            questions=questions,
            in_view=int(in_view[index]),
            out_of_reach=out_of_reach,
            unjudged=unjudged,
            cost=cost if priced else None,
            cached_cost=cached_cost if priced else None,
            unpriced_calls=unpriced,
            estimated=estimated[index],
            current=settings[size],
        )
        for index, (size, (last, total, overflows, cost, cached_cost)) in enumerate(
            zip(sizes, bills.tolist(), strict=True)
        )
    ]


def recommend(results: Sequence[WindowResult], target: float, cached: bool = True) -> WindowResult | None:
    """The cheapest size that fits the model and keeps that share in view: by tokens, unless all calls have a price."""

    def expense(result: WindowResult) -> tuple[float, int, int]:
        dollars = result.cached_cost if cached else result.cost
        return 0 if dollars is None or result.unpriced_calls else round(dollars, 10), result.total_tokens, result.size

    possible = (result for result in results if not result.overflows)
    return min((r for r in possible if r.share is not None and r.share >= target), key=expense, default=None)


def current_setting(profiles: Iterable[Profile]) -> Setting | None:
    """The one that most of the conversations ran with."""
    settings = Counter(profile.setting for profile in profiles if profile.setting)
    return max(settings, key=settings.__getitem__, default=None)


def _telling_sizes(groups: list[Batch], policy: Policy) -> list[int]:
    """A ladder up to the size that holds all, and the sizes at which round shares of questions come into view."""
    turning_points = _turning_points(groups, policy)
    if policy == "messages":
        most = max(1, *(int((batch.end - batch.first).max()) for batch in groups))
        every = range(1, min(most, _EVERY_SIZE_UP_TO) + 1)
        return [*every, *_ladder(every[-1], most), *turning_points]
    most = max(1, *(int((b.whole - b.before[b.first]).max() + b.scale - 1) // b.scale for b in groups))
    # Below what a typical turn needs by itself, a budget cannot be kept to.
    least = max(1, int(np.median(np.concatenate([b.in_tokens(b.whole - b.before[b.question]) for b in groups]))))
    return [*_ladder(least, most), *(_rounded_up(size) for size in turning_points if size >= least)]


def _turning_points(groups: list[Batch], policy: Policy) -> list[int]:
    """The smallest sliding window that reaches each of `_SHARES`, or comes closest to it."""
    needed = np.sort(np.concatenate([distances(batch, policy) for batch in groups]))
    profiles = [profile for batch in groups for profile in batch.profiles]
    always = sum(profile.always_in_view for profile in profiles)
    questions = len(needed) + always + sum(profile.out_of_reach for profile in profiles)
    counts = {min(len(needed), ceil(percent * questions / 100) - always) for percent in _SHARES}
    return [int(needed[count - 1]) for count in counts if count > 0]


def _ladder(least: int, most: int) -> list[int]:
    return [_rounded_up(round(size)) for size in np.geomspace(least, most, _LADDER_STEPS).tolist()]


def _rounded_up(size: int) -> int:
    """To two significant digits."""
    unit = 10 ** max(0, len(str(size)) - 2)
    return -(-size // unit) * unit

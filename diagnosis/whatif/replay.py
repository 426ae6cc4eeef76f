"""The window policies of `memory.policies`, replayed on a batch. A property test holds the two to the same result."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...memory.policies import TokenBudget
from .batch import Batch, Ints
from .profile import Policy

_SUMMARY_COMPRESSION = 5
"""A summary is guessed to be this many times shorter than all that it stands for, up to the policy's cap."""
_SIZES_AT_ONCE = 64


class Prompts(NamedTuple):
    """Each call's prompt at one size. It holds the messages from `start` on, and the one at `pinned`."""

    start: Ints
    lengths: Ints
    pinned: Ints | None = None
    """A question that stayed while steps after it went; -1 for none."""
    summary: Ints | None = None
    estimated: bool = False


def replay(batch: Batch, policy: Policy, sizes: Sequence[int]) -> Iterator[Prompts]:
    if policy == "flush":
        for first in range(0, len(sizes), _SIZES_AT_ONCE):
            yield from _flush(batch, sizes[first : first + _SIZES_AT_ONCE])
        return
    for size in sizes:
        yield slide(batch, policy, size)


def slide(batch: Batch, policy: Policy, size: int) -> Prompts:
    """A sliding window depends on nothing but the call, so all calls are worked out at once."""
    cut = batch.end - size if policy == "messages" else batch.before.searchsorted(batch.whole - size * batch.scale)
    start = batch.next_step[np.clip(cut, batch.first, batch.question)]
    return Prompts(start, batch.whole - batch.before[start])


def distances(batch: Batch, policy: Policy) -> Ints:
    """For each question, the smallest sliding window that keeps what it needs."""
    call, oldest = batch.asking_call, batch.step_start[batch.needed]
    if policy == "messages":
        distance = batch.end[call] - oldest
    else:
        distance = -((batch.before[oldest] - batch.whole[call]) // batch.scale)
    return np.where(oldest < batch.question[call], distance, 1)


def _flush(batch: Batch, sizes: Sequence[int]) -> Iterator[Prompts]:
    """Steps through every conversation's first call, then every second call, and so on, at all sizes together."""
    budgets = [TokenBudget(size) for size in sizes]
    limit, target, cap = (
        batch.scale * np.array([(b.flush_tokens, b.target_tokens, b.summary_tokens) for b in budgets]).T
    )
    # At the budget that a conversation really ran with, its summaries are known.
    recorded = np.array([p.setting.size if p.setting and p.setting.policy == "flush" else 0 for p in batch.profiles])
    known = recorded[:, None] == np.array(sizes)
    before = batch.before

    # The state of each conversation at each size. A prompt is `batch.whole + offset` long.
    start = np.repeat(batch.first[batch.first_calls, None], len(sizes), axis=1)
    pinned = np.full_like(start, -1)
    summary = np.where(known, batch.summaries[batch.first_calls, None], 0)
    offset = summary - before[start]
    starts, pins, summaries, lengths = np.empty((4, len(batch.end), len(sizes)), np.int32)

    for rank in range(batch.call_counts[0]):
        active = np.count_nonzero(batch.call_counts > rank)
        calls = batch.first_calls[:active] + rank
        row, size = np.nonzero(batch.whole[calls, None] + offset[:active] > limit)
        if len(row):
            call, cell = calls[row], (row, size)
            fits = limit[size] - cap[size]
            whole = batch.whole[call] + summary[cell] - known[cell] * batch.warning[call]
            start[cell], pinned[cell] = _evict(batch, call, start[cell], whole, np.minimum(target[size], fits), fits)
            guess = np.minimum((before[start[cell]] - before[batch.first[call]]) // _SUMMARY_COMPRESSION, cap[size])
            summary[cell] = np.where(known[cell], batch.summaries[call], guess)
            pin = pinned[cell]
            offset[cell] = summary[cell] - before[start[cell]] + np.where(pin < 0, 0, before[pin + 1] - before[pin])
        starts[calls], pins[calls], summaries[calls] = start[:active], pinned[:active], summary[:active]
        lengths[calls] = batch.whole[calls, None] + offset[:active]

    guessed = ((summary > 0) & ~known).any(axis=0)
    for size in range(len(sizes)):
        columns = (table[:, size].astype(np.int64) for table in (starts, lengths, pins, summaries))
        yield Prompts(*columns, estimated=bool(guessed[size]))


def _evict(batch: Batch, call: Ints, start: Ints, whole: Ints, target: Ints, fits: Ints) -> tuple[Ints, Ints]:
    """`TokenBudget.evictions` for prompts that are over the limit: the new start, and the pinned question."""
    before, question = batch.before, batch.question[call]
    earlier_turns = np.minimum(before.searchsorted(whole - target), question)
    with_question = whole + before[question + 1] - before[question]
    this_turn = np.minimum(before.searchsorted(with_question - fits), batch.newest_step[call])
    cut = batch.next_step[np.maximum(start, np.where(this_turn > question + 1, this_turn, earlier_turns))]
    return cut, np.where(cut > question, question, -1)

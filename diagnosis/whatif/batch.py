"""Many profiles laid end to end as arrays, so that a policy is replayed on all of their calls at once."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from .profile import NOTICE, QUESTION, TOOL_RESULT, WARNING, Profile

Ints = NDArray[np.int64]

_CALLS_A_BATCH = 40_000
"""Bounds the memory of a sweep."""


def batches(profiles: Iterable[Profile]) -> Iterator["Batch"]:
    """Longest conversations first, since a batch is replayed in as many steps as its longest has calls."""
    group: list[Profile] = []
    calls = 0
    for profile in sorted((profile for profile in profiles if profile.ends), key=lambda p: -len(p.ends)):
        if calls >= _CALLS_A_BATCH:
            yield Batch(group)
            group, calls = [], 0
        group.append(profile)
        calls += len(profile.ends)
    if group:
        yield Batch(group)


def joined(lists: Iterable[Iterable[int]]) -> Ints:
    return np.fromiter(chain.from_iterable(lists), np.int64)


class Batch:
    """Messages and calls are numbered across the batch. All profiles count in the same way, and have calls."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        self.profiles = profiles
        self.scale = profiles[0].scale

        # For each conversation.
        self.call_counts = joined([[len(profile.ends) for profile in profiles]])
        self.first_calls = np.cumsum(self.call_counts) - self.call_counts
        self.last_calls = self.first_calls + self.call_counts - 1
        message_counts = joined([[len(profile.lengths) for profile in profiles]])
        first_messages = np.cumsum(message_counts) - message_counts

        # For each message, and one past the last. A step is a message with the tool results that follow it.
        self.before = np.cumsum(joined([[0], *(profile.lengths for profile in profiles)]))
        """The length of all earlier messages."""
        roles = np.frombuffer(b"".join(profile.roles for profile in profiles) + b"\0", np.uint8)
        positions = np.arange(len(roles))
        starts_step = roles != TOOL_RESULT
        starts_step[first_messages] = True
        self.step_start = np.maximum.accumulate(np.where(starts_step, positions, 0))
        self.next_step = np.minimum.accumulate(np.where(starts_step, positions, len(roles))[::-1])[::-1]
        """The first message at or after this one that starts a step."""
        last_step = np.maximum.accumulate(np.where(starts_step & (roles != NOTICE) & (roles != WARNING), positions, 0))
        last_question = np.maximum.accumulate(np.where(roles == QUESTION, positions, -1))

        # For each call.
        self.first = np.repeat(first_messages, self.call_counts)
        self.end = self.first + joined(profile.ends for profile in profiles)
        newest = np.maximum(self.end - 1, self.first)
        self.newest_step = np.maximum(last_step[newest], self.first)
        """A heartbeat does not count as one, or the results that it announces could be evicted unseen."""
        self.question = np.where(last_question[newest] >= self.first, last_question[newest], self.newest_step)
        self.fixed = joined(profile.fixed for profile in profiles)
        self.whole = self.fixed + self.before[self.end]
        """Less `before` at the window's start, this is the prompt's length."""
        self.warning = (self.before[self.end] - self.before[newest]) * (roles[newest] == WARNING)
        """The length of a memory-pressure warning that ends the prompt. The agent adds it after it has evicted."""
        self.summaries = joined(profile.summaries for profile in profiles)
        self.outputs = joined(profile.outputs for profile in profiles)
        self._unseen = np.repeat([profile.unseen for profile in profiles], self.call_counts)
        self._ratio = np.repeat([profile.ratio / profile.scale for profile in profiles], self.call_counts)
        self.warm = np.frombuffer(b"".join(profile.warm for profile in profiles), np.bool_)

        # For each question that depends on the window.
        needs = joined(chain.from_iterable(profile.needs for profile in profiles)).reshape(-1, 2)
        self.asking_call = needs[:, 0] + np.repeat(self.first_calls, [len(profile.needs) for profile in profiles])
        self.needed = np.minimum(self.first[self.asking_call] + needs[:, 1], self.question[self.asking_call])

    def in_tokens(self, lengths: Ints) -> Ints:
        """Rounded half up."""
        return lengths if self.scale == 1 else (lengths + self.scale // 2) // self.scale

    def billed(self, lengths: Ints) -> Ints:
        """What the provider would count for a prompt of that length at each call."""
        return (lengths * self._ratio + 0.5).astype(np.int64) + self._unseen

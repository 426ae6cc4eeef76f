"""Lists of entry indices, held as half-open runs so that a long prompt costs no more than a short one."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

Runs = list[tuple[int, int]]
Item = TypeVar("Item")


def extend(runs: Runs, indices: Iterable[int]) -> Runs:
    for index in indices:
        if runs and runs[-1][1] == index:
            runs[-1] = (runs[-1][0], index + 1)
        else:
            runs.append((index, index + 1))
    return runs


def joined(head: Runs, body: Runs) -> Runs:
    if head and body and head[-1][1] == body[0][0]:
        return [*head[:-1], (head[-1][0], body[0][1]), *body[1:]]
    return head + body


def cut(runs: Runs, front: int, back: int) -> tuple[list[int], Runs, list[int]]:
    """The first `front` indices, the runs that remain between, and the last `back` indices."""
    middle = runs.copy()
    before: list[int] = []
    after: list[int] = []
    used = 0
    while len(before) < front:
        start, stop = middle[used]
        split = min(stop, start + front - len(before))
        before += range(start, split)
        middle[used] = (split, stop)
        used += split == stop
    del middle[:used]
    while len(after) < back:
        start, stop = middle.pop()
        split = max(start, stop - back + len(after))
        after += range(stop - 1, split - 1, -1)
        if split > start:
            middle.append((start, split))
    return before, middle, after[::-1]


def shared_length(old: Sequence[Item], start: int, new: Sequence[Item]) -> int:
    """How far `old[start:]` and `new` agree. Compares slices, which is far faster than a loop over items."""
    low, high = 0, min(len(old) - start, len(new))
    probe = max(high - 8, (high + 1) // 2)  # they usually differ only near the end
    while low < high:
        if old[start + low : start + probe] == new[low:probe]:
            low = probe
        else:
            high = probe - 1
        probe = (low + high + 1) // 2
    return low

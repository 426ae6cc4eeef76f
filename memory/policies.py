"""What leaves the window, and when. The agent asks its policy before every model call.

Both policies evict oldest first. Neither parts a tool call from its results, or drops the current question.
"""

from collections.abc import Sequence

from msgspec import Struct

from .errors import PagefaultError


class Slot(Struct, frozen=True, gc=False):
    """What a policy needs to know about a message in the queue."""

    tokens: int
    joins_previous: bool = False
    """A tool result, which stays or goes with the message before it."""
    question: bool = False
    """It starts a turn: a person's message, or an event such as a login."""


class MessageWindow(Struct, frozen=True):
    """Keeps the last `size` messages, the question included, or the whole current turn if that is longer."""

    size: int

    def __post_init__(self) -> None:
        if self.size < 1:
            raise PagefaultError(f"a window must hold at least 1 message, not {self.size}")

    def evictions(self, queue: Sequence[Slot], fixed_tokens: int) -> list[int]:
        """The positions to evict, in order."""
        turn = _current_turn(queue)
        cut = max(0, len(queue) - self.size)
        while cut < turn and queue[cut].joins_previous:
            cut += 1
        return list(range(min(cut, turn)))


class TokenBudget(Struct, frozen=True):
    """MemGPT's queue manager: lets the prompt grow, then evicts a chunk into a summary. Shares are of the budget."""

    budget: int = 8000
    warn_at: float = 0.7
    flush_at: float = 1.0
    evict_share: float = 0.5

    def __post_init__(self) -> None:
        if self.budget < 1:
            raise PagefaultError(f"a token budget must be at least 1, not {self.budget}")
        if not (0 < self.warn_at <= self.flush_at <= 1 and 0 < self.evict_share <= self.flush_at):
            raise PagefaultError("the shares to warn at and to evict must be above 0, and at most flush_at (up to 1)")

    @property
    def warn_tokens(self) -> int:
        return round(self.budget * self.warn_at)

    @property
    def flush_tokens(self) -> int:
        """The largest prompt that is sent without a flush."""
        return round(self.budget * self.flush_at)

    @property
    def target_tokens(self) -> int:
        """What a flush brings the prompt down to."""
        return round(self.budget * (self.flush_at - self.evict_share))

    @property
    def summary_tokens(self) -> int:
        """The most that the summary message may take. Evictions leave room for it."""
        return self.budget // 10

    def evictions(self, queue: Sequence[Slot], fixed_tokens: int) -> list[int]:
        """The positions to evict, in order. `fixed_tokens` is the instructions, core memory, tool schemas and summary.

        Steps of the current turn go only if the prompt would not fit otherwise, and the newest never does. If the
        question and that step are too large by themselves, the caller has to shorten them.
        """
        total = fixed_tokens + sum(slot.tokens for slot in queue)
        if total <= self.flush_tokens:
            return []
        turn = _current_turn(queue)
        fits = self.flush_tokens - self.summary_tokens
        evicted: list[int] = []
        for position, slot in enumerate(queue[: _newest_step(queue)]):
            if not slot.joins_previous and total <= (min(self.target_tokens, fits) if position < turn else fits):
                break
            if position != turn:
                evicted.append(position)
                total -= slot.tokens
        return evicted


WindowPolicy = MessageWindow | TokenBudget


def _newest_step(queue: Sequence[Slot]) -> int:
    return next((i for i in reversed(range(len(queue))) if not queue[i].joins_previous), 0)


def _current_turn(queue: Sequence[Slot]) -> int:
    return next((i for i in reversed(range(len(queue))) if queue[i].question), _newest_step(queue))

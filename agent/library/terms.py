"""What the loop deals in, whichever library it serves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypeVar

from msgspec import Struct

from ...memory.errors import PagefaultError
from ...memory.text import well_formed

MAX_TASK_CHARACTERS = 20_000


class Item(Struct, frozen=True, kw_only=True):
    name: str
    description: str
    origin: str | None = None
    """The task that it was built for. A seed has none."""
    cost: int = 1
    """The model calls that building it took."""

    @property
    def body(self) -> str:
        """As spans show it."""
        raise NotImplementedError

    @property
    def outline(self) -> dict[str, object]:
        """As the model is shown it."""
        return {"name": self.name, "description": self.description}

    @property
    def uses(self) -> tuple[str, ...]:
        """The stored items that it needs."""
        return ()


@dataclass
class Task:
    text: str

    def __post_init__(self) -> None:
        self.text = well_formed(self.text).replace("\N{NO-BREAK SPACE}", " ").strip()
        if not 0 < len(self.text) <= MAX_TASK_CHARACTERS:
            raise PagefaultError(f"a task needs a text of 1 to {MAX_TASK_CHARACTERS:,} characters")

    @property
    def expectations(self) -> list[str]:
        """What its checks expect, as JSON."""
        return []

    @property
    def flaw(self) -> str | None:
        """Why nothing could be checked against it."""
        return None


Kept = TypeVar("Kept", bound=Item)
Asked = TypeVar("Asked", bound=Task)


@dataclass
class Attempt(Generic[Kept]):
    """A checked try at a task. It passed if it has no `problem`."""

    answer: str = ""
    problem: str | None = None
    built: Kept | None = None
    not_kept: str | None = None
    """Why a try that passed leaves nothing to store."""
    log: str | None = None
    """What a reuse did, where no model call shows it."""
    changed_tools: Sequence[str] = ()


class Solution(NamedTuple):
    how: Literal["reused", "composed", "built", "failed", "refused"]
    answer: str
    """What the person is told: the result, or why there is none."""
    names: tuple[str, ...]
    """What was reused, in order, or stored."""
    model_calls: int

    @property
    def passed(self) -> bool:
        return self.how not in ("failed", "refused")

"""What every importer is given, and what it reports."""

from pathlib import PurePath
from typing import Literal

from msgspec import Struct

from ...memory.errors import PagefaultError

Window = int | Literal["all"] | None
"""How many of a chat log's last messages the model saw; None where the user has not said."""


class Source(Struct, frozen=True):
    path: str
    window: Window

    @property
    def stem(self) -> str:
        name = PurePath(PurePath(self.path).name.removesuffix(".gz")).stem
        return name.encode(errors="replace").decode()


class Problem(Struct, frozen=True):
    """Something in a file that was left out."""

    path: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}" if self.line else f"{self.path}: {self.message}"


class Unreadable(PagefaultError):
    """One document cannot be used. The rest of its file may be fine."""


class WindowNeeded(PagefaultError):
    def __init__(self, path: str) -> None:
        super().__init__(
            f"{path} is a chat log, which does not say what the model saw: "
            "add --window N (the last N messages) or --window all"
        )

"""A story is one user's chat: ordinary turns, and facts that can be asked for later."""

import tomllib
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

STORIES = Path(__file__).with_name("stories")

Exchange = tuple[str, str]
"""What the person wrote, and the reply."""


class Fact(Struct, forbid_unknown_fields=True):
    said: list[Exchange]
    """Each holds a part of the fact."""
    ask: str
    right: str
    wrong: str
    note: str
    """The fact as a summary or a memory store would put it."""
    corrected: Exchange | None = None
    """Replaces what was said. `right` and `note` then give the new value, and `stale` the old one."""
    stale: str | None = None
    numeric: bool = True

    @property
    def current(self) -> list[Exchange]:
        return [self.corrected] if self.corrected else self.said


class Story(Struct, forbid_unknown_fields=True):
    name: str
    kind: Literal["technical", "everyday"]
    system: str
    chat: list[Exchange]
    """None of these is a recall question."""
    facts: list[Fact]


def read_stories(part: str) -> list[Story]:
    return [
        msgspec.convert({"name": path.stem, **tomllib.loads(path.read_text(encoding="utf-8"))}, Story)
        for path in sorted((STORIES / part).glob("*.toml"))
    ]

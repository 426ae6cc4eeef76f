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
    blank: str | None = None
    """What an agent that lacks the fact may say in place of a wrong value."""
    corrected: Exchange | None = None
    """Replaces what was said. `right` and `note` then give the new value, and `stale` the old one."""
    stale: str | None = None
    numeric: bool = True

    @property
    def statements(self) -> list[Exchange]:
        return [*self.said, *([self.corrected] if self.corrected else [])]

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

    @property
    def ordinary(self) -> list[Exchange]:
        return [*self.chat, *(exchange for fact in self.facts for exchange in fact.statements)]


def read_stories(part: str) -> list[Story]:
    return [
        msgspec.convert({"name": path.stem, **tomllib.loads(path.read_text(encoding="utf-8"))}, Story)
        for path in sorted((STORIES / part).glob("*.toml"))
    ]


def read_dialogues() -> list[Story]:
    """Chats to be played in order, in which no turn needs more than the last two exchanges."""
    return [
        Story(f"{path.stem}-{number}", "everyday", "You are a helpful assistant.", [tuple(each) for each in chat], [])
        for path in sorted(STORIES.with_name("dialogues").glob("*.toml"))
        for number, chat in enumerate(tomllib.loads(path.read_text(encoding="utf-8"))["dialogues"], 1)
    ]

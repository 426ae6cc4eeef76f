"""What a person says and does, typed into `chat` or written down for `run`."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec

from ..memory.errors import PagefaultError
from .defaults import Event
from .documents import Document, read_documents, read_text

if TYPE_CHECKING:
    from .agent import Agent

RECORDED_SUFFIXES = (".json", ".jsonl", ".ndjson", ".gz", ".pb", ".af")

_EVENTS: dict[str, Event] = {"/login": "login", "/upload": "upload", "/timer": "timer", "/alert": "system_alert"}


class Cue(NamedTuple):
    kind: Literal["message"] | Event
    text: str
    documents: tuple[Document, ...] = ()


def parse_line(line: str, folder: Path) -> Cue:
    """A message, unless it opens with one of the four commands. An upload's path is relative to `folder`."""
    word, *rest = line.split(maxsplit=1)
    kind, text = _EVENTS.get(word.lower()), "".join(rest).strip()
    if kind is None:
        return Cue("message", line.strip())
    if kind != "upload":
        return Cue(kind, text)
    if not text:
        raise PagefaultError("/upload needs a file or a folder")
    return Cue(kind, text, tuple(read_documents([folder / Path(text.strip("\"'")).expanduser()])))


def perform(agent: Agent, cue: Cue) -> str:
    if cue.kind == "message":
        return agent.send(cue.text)
    if cue.kind != "upload":
        return agent.notify(cue.kind, cue.text)
    for document in cue.documents:
        agent.load(*document)
    titles = ", ".join(document.title for document in cue.documents[:10])
    return agent.notify("upload", f"Now in the archive: {titles}{' and more' if len(cue.documents) > 10 else ''}")


def read_script(path: Path) -> list[Cue]:
    """Lines of text, a JSON list of strings, or the person's side of one recorded conversation."""
    if path.suffix.lower() in RECORDED_SUFFIXES:
        cues = [Cue("message", text) for text in _recorded_messages(path) if text.strip()]
    else:
        cues = _typed_cues(path)
    if not cues:
        raise PagefaultError(f"{path} holds no user messages")
    return cues


def _typed_cues(path: Path) -> list[Cue]:
    cues: list[Cue] = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip() and line.split()[0] != "#":
            try:
                cues.append(parse_line(line, path.parent))
            except PagefaultError as error:
                raise PagefaultError(f"{path}:{number}: {error}") from error
    return cues


def _recorded_messages(path: Path) -> list[str]:
    from ..tracing.importers.load import load_conversations

    if path.suffix.lower() == ".json":
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(read_text(path), type=list[str])
    conversations, problems = load_conversations([path], "all")
    if problems:
        raise PagefaultError(str(problems[0]))
    if len(conversations) > 1:
        raise PagefaultError(f"{path} holds {len(conversations)} conversations, and a script is one")
    return [
        c.entries[turn.question].message.text for c in conversations for turn in c.turns if turn.question is not None
    ]

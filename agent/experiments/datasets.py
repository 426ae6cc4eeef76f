"""Reads the files that users bring: LoCoMo, LongMemEval, and questions with their documents."""

import gzip
import re
from codecs import BOM_UTF8
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from ...memory.errors import PagefaultError
from ...memory.messages import Message

_LINES = msgspec.json.Decoder()


class Session(NamedTuple):
    time: datetime
    messages: list[Message]


class Question(NamedTuple):
    kind: str
    text: str
    answer: str


class History(NamedTuple):
    sessions: list[Session]
    """Oldest first."""
    questions: list[Question]


class Source(Struct):
    text: str
    title: str = ""


class DocumentQuestion(Struct):
    """The format of DPR's retrieval results."""

    question: str
    answers: list[str]
    ctxs: list[Source]


class _LocomoTurn(Struct):
    speaker: str
    text: str
    blip_caption: str | None = None


class _LocomoQuestion(Struct):
    question: str
    category: int
    answer: str | int | float | None = None


class _Locomo(Struct):
    conversation: dict[str, Any]
    qa: list[_LocomoQuestion]


class _LongMemEvalTurn(Struct):
    role: Literal["user", "assistant"]
    content: str


class _LongMemEval(Struct):
    question_id: str
    question_type: str
    question: str
    question_date: str
    answer: str | int | float
    haystack_dates: list[str]
    haystack_sessions: list[list[_LongMemEvalTurn]]


def read_histories(path: Path) -> list[History]:
    """Questions that have no answer by design are left out, since the scores cannot judge a refusal."""
    histories: list[History] = []
    for number, item in enumerate(_items(path), 1):
        try:
            if "haystack_sessions" in item:
                histories.append(_from_longmemeval(msgspec.convert(item, _LongMemEval)))
            else:
                histories.append(_from_locomo(msgspec.convert(item, _Locomo)))
        except (ValueError, KeyError, TypeError) as error:
            raise PagefaultError(
                f"{path}: item {number} is in neither LoCoMo's nor LongMemEval's format: {error}"
            ) from error
    return histories


def read_document_questions(path: Path) -> list[DocumentQuestion]:
    try:
        questions = msgspec.convert(_items(path), list[DocumentQuestion])
    except msgspec.ValidationError as error:
        raise PagefaultError(f"{path}: {error}") from error
    for number, item in enumerate(questions, 1):
        if not (item.answers and any(source.text.strip() for source in item.ctxs)):
            raise PagefaultError(f"{path}: item {number} needs at least one answer and one document")
    return questions


def _items(path: Path) -> list[Any]:
    """A JSON list or JSON lines, gzipped or not."""
    try:
        data = path.read_bytes()
        data = (gzip.decompress(data) if path.suffix.lower() == ".gz" else data).removeprefix(BOM_UTF8).lstrip()
        items: list[Any] = msgspec.json.decode(data) if data.startswith(b"[") else _LINES.decode_lines(data)
    except (OSError, EOFError, ValueError, RecursionError) as error:
        raise PagefaultError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
    if not items:
        raise PagefaultError(f"{path} is empty")
    return items


def _from_locomo(sample: _Locomo) -> History:
    """The first speaker plays the user, and the second the agent."""
    chat = sample.conversation
    sessions: list[Session] = []
    for key in filter(re.compile(r"session_\d+").fullmatch, chat):
        messages = [
            Message(
                "user" if turn.speaker == chat["speaker_a"] else "assistant",
                f"{turn.speaker}: {turn.text}" + (f" (shares {turn.blip_caption})" if turn.blip_caption else ""),
            )
            for turn in msgspec.convert(chat[key], list[_LocomoTurn])
        ]
        sessions.append(Session(datetime.strptime(chat[f"{key}_date_time"], "%I:%M %p on %d %B, %Y"), messages))
    answerable = [qa for qa in sample.qa if qa.category != 5 and qa.answer is not None]
    questions = [Question(f"category {qa.category}", qa.question, str(qa.answer)) for qa in answerable]
    return History(sorted(sessions, key=lambda session: session.time), questions)


def _from_longmemeval(item: _LongMemEval) -> History:
    sessions = [
        Session(datetime.strptime(day, "%Y/%m/%d (%a) %H:%M"), [Message(turn.role, turn.content) for turn in turns])
        for day, turns in zip(item.haystack_dates, item.haystack_sessions, strict=True)
    ]
    question = Question(item.question_type, f"{item.question} (Asked on {item.question_date}.)", str(item.answer))
    return History(
        sorted(sessions, key=lambda session: session.time), [] if item.question_id.endswith("_abs") else [question]
    )

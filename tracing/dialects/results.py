"""Splits what a search returned into hits."""

import re
import sys
from typing import Any

from ..events import Hit
from .values import as_dict, as_list, decoded, first, label, text_of

_LISTS = ("results", "memories", "hits", "matches", "messages", "documents", "items", "records", "passages", "facts")
_TEXTS = ("content", "memory", "text", "page_content", "message", "fact", "value", "document", "snippet", "note")
_SCORES = ("score", "similarity", "relevance", "relevance_score")
_USERS = ("user_id", "userId", "user")

_NOTHING = re.compile(
    r"\W{0,3}(?:(?:no|0|zero) (?:\w+ ){0,3}"
    r"(?:results?|match(?:es)?|memor(?:y|ies)|messages?|records?|hits?|entries|notes)\b"
    r"|nothing(?:\W*$| (?:was |is )?(?:found|relevant|match|stored|saved|in ))"
    r"|none\W*$|null$|not found|(?:found|showing) (?:no|0|nothing)\b)",
    re.IGNORECASE,
)
_FAILURE = re.compile(
    r"\s{0,4}(?:\w{0,30}(?:error|exception)(?: [a-z_' ]{0,60})?:|traceback \(|an error occurred)", re.IGNORECASE
)
_NUMBERED = re.compile(r"^(\d{1,3})[.)] ", re.MULTILINE)
_MARKED = (re.compile(r"^[-*•] ", re.MULTILINE), re.compile(r"^(?=\[(?:user|assistant)\] )", re.MULTILINE))
_SCORE = re.compile(r"[(\[]?\b(?:score|similarity|relevance)[:= ] ?(-?\d{1,6}\.\d{1,20})[)\]]?", re.IGNORECASE)
_SCORE_HINT = re.compile(r"\.\d")
_USER = re.compile(r"\buser_id[:=] ?([\w.@-]{1,100})")


def hits_of(result: Any) -> list[Hit]:
    value = decoded(decoded(result))  # some tools encode twice
    fields = as_dict(value)
    if fields:
        found = first(fields, *_LISTS)
        if found is None and first(fields, *_TEXTS) is None:
            found = next((v for v in fields.values() if v == [] or as_list(v)), None)
        if found is not None:
            return hits_of(found)
        return hits_of(fields["message"]) if "status" in fields and "message" in fields else [_hit(fields)]
    if isinstance(value, list | dict):
        return [_hit(item) for item in as_list(value)]
    text = text_of(value).strip()
    if not text or (len(text) < 200 and "\n" not in text and _NOTHING.match(text)):
        return []
    heading, _, rest = text.partition(": [")
    if len(heading) < 100 and (listed := as_list(decoded("[" + rest))):  # MemGPT's "Showing 2 of 2 results: [...]"
        return [_hit(item) for item in listed]
    return [_line_hit(piece.strip()) for piece in _pieces(text) if piece.strip()]


def failure_of(result: str) -> str | None:
    """The error that a tool's result reports, if it does."""
    fields = as_dict(decoded(result)) if result.startswith("{") else {}
    if fields.get("error") or (label(fields, "status") or "").lower() in ("failed", "error"):
        return text_of(fields.get("error") or fields.get("message")) or "error"
    return result if _FAILURE.match(result) else None


def _hit(item: Any) -> Hit:
    fields = as_dict(item)
    content = first(fields, *_TEXTS)
    if as_dict(content):
        content = first(content, *_TEXTS) or content
    score = first(fields, *_SCORES)
    return Hit(
        text_of(item if content is None else content),
        float(score) if isinstance(score, int | float) and abs(score) < sys.float_info.max else None,
        label(fields, *_USERS) or label(as_dict(decoded(fields.get("metadata"))), *_USERS),
    )


def _pieces(text: str) -> list[str]:
    """Split at the kind of marker that comes first, since a hit may hold a list of its own."""
    if "\n" not in text and text[0].isalpha():
        return [text]
    numbered: list[re.Match[str]] = []
    for match in _NUMBERED.finditer(text):
        if int(match[1]) == len(numbered) + 1:
            numbered.append(match)
    styles = [marks for marks in (numbered, *(list(style.finditer(text)) for style in _MARKED)) if marks]
    marks = min(styles, key=lambda marks: marks[0].start(), default=None)
    if marks is None:
        return text.split("\n\n" if "\n\n" in text else "\n")
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    lead = text[: marks[0].start()].strip()
    is_heading = len(lead) < 100 and lead.endswith(":")
    return ["" if is_heading else lead, *(text[mark.end() : end] for mark, end in zip(marks, ends, strict=True))]


def _line_hit(text: str) -> Hit:
    score = _SCORE.search(text) if _SCORE_HINT.search(text) else None
    user = _USER.search(text) if "user_id" in text else None
    if score:
        text = (text[: score.start()] + text[score.end() :]).strip()
    return Hit(text, float(score[1]) if score else None, user[1] if user else None)

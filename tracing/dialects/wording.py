"""Tells a person's words from what an application sends in their role: summaries, retrieved memory and notices."""

import re
from typing import Any

from .values import as_dict, decoded, label

SUMMARY_OPENING = "Summary of the earlier conversation:"

_TALK = r"(?:conversations?|chat|dialog(?:ue)?|discussion|messages|history|session|interactions?|turns|context)"
_WORDS = r"(?:[\w']{1,20} ){0,4}"
_SUMMARY_HEADING = (
    rf"[#*\[( ]{{0,6}}(?:(?:here is|here's|this is|below is|the following is) (?:an?|the) )?(?:\w{{1,12}} )?"
    rf"(?:summary of {_WORDS}{_TALK}(?: [\w']{{1,20}}){{0,6}}"
    rf"|{_WORDS}{_TALK} summary(?: so far)?|summary so far)"
    r"[*\])]{0,2}(?::|\n|\]|\))"
)
_SUMMARY_TAG = r"<(?:\w{1,20}[_-]){0,2}summary>"
_SUMMARY = re.compile(
    rf"\s{{0,4}}(?:{_SUMMARY_HEADING}|{_SUMMARY_TAG}|this session is being continued from a previous conversation"
    r"|note: prior messages have been hidden|\[summary\b)",
    re.IGNORECASE,
)
_SUMMARY_HINT = re.compile("ummary|UMMARY|continued|hidden")
_BARE_SUMMARY = re.compile(r"[#* ]{0,6}(?:\w{1,12} )?summary\*{0,2}[:\n]", re.IGNORECASE)
_SUMMARY_SECTION = re.compile(rf"(?:^|(?<=\. )){_SUMMARY_HEADING}|{_SUMMARY_TAG}", re.IGNORECASE | re.MULTILINE)
_REQUEST = re.compile(r"\s{0,4}(?:please|give|write|make|create|provide|send|show|can|could|i|what)\b", re.IGNORECASE)

_MEMORY_TAG = r"(?:\w{1,20}[_-]){0,2}(?:memory|memories|facts)(?:[_-]context)?|(?:retrieved|relevant)[_-]\w{1,20}"
_FOUND = r"(?:relevant|retrieved|recalled|related|stored|known|long-term)"
_MEMORY_HEADING = (
    r"[#*\[ ]{0,6}(?:(?:here are|here is|these are) (?:some |the )?)?(?:(?:user |past )?memories|memory context|"
    rf"(?:{_FOUND} (?:\w{{1,12}} ){{0,2}}memor(?:y|ies)|(?:retrieved|recalled) (?:context|facts|history|messages)"
    r"|(?:memories|context|facts|information) (?:from|about) "
    r"(?:memory|the user|(?:earlier|past|previous) conversations?))"
    r"[^\n:?]{0,60})(?::\**|\]|\n)"
)
_INJECTED = re.compile(rf"\s{{0,4}}(?:<(?:{_MEMORY_TAG})>|{_MEMORY_HEADING})", re.IGNORECASE)
_MEMORY_START = re.compile(rf"<({_MEMORY_TAG})>|^{_MEMORY_HEADING}", re.IGNORECASE | re.MULTILINE)
_MEMORY_HINT = re.compile(r"emor|EMOR|facts|elevant|etrieved|ecalled|the user|conversation")
_QUESTION_LABEL = re.compile(
    r"^[#* ]{0,4}(?:(?:user|current|new)(?:'s)? (?:question|message|query|input)|question|query|user)\**:\**\s*",
    re.IGNORECASE | re.MULTILINE,
)

NOTICE_TYPES = frozenset(("heartbeat", "login", "upload", "timer", "memory_pressure", "system_alert", "system_message"))


def is_summary(text: str, from_system: bool = False) -> bool:
    if not _SUMMARY_HINT.search(text, 0, 200):  # far quicker than the patterns, and most messages stop here
        return False
    if _SUMMARY.match(text):
        return not _REQUEST.match(text)
    return from_system and _BARE_SUMMARY.match(text) is not None


def summary_section(instructions: str) -> str | None:
    """The rest of a system prompt from where a summary in it begins."""
    found = _SUMMARY_SECTION.search(instructions) if _SUMMARY_HINT.search(instructions) else None
    return instructions[found.start() :] if found and instructions[found.end() :].strip() else None


def is_injected(text: str) -> bool:
    return _INJECTED.match(text) is not None


def notice_of(text: str) -> dict[str, Any] | None:
    """The fields of a JSON notice in MemGPT's and Letta's style."""
    fields = as_dict(decoded(text)) if text.startswith("{") else {}
    return fields if label(fields, "type") in NOTICE_TYPES else None


def split_user_text(text: str) -> tuple[str, ...]:
    """The person's own words, after any retrieved memory that was pasted in beside them."""
    if text.startswith("{") and (fields := as_dict(decoded(text))).get("type") == "user_message":
        return (label(fields, "message") or text,)
    if ("\n" not in text and "</" not in text) or not _MEMORY_HINT.search(text):
        return (text,)
    if (start := _MEMORY_START.search(text)) is None:
        return (text,)
    if tag := start[1]:
        closing = text.find(f"</{tag}>", start.end())
        end = closing + len(tag) + 3 if closing >= 0 else start.start()
    elif question := _QUESTION_LABEL.search(text, start.end()):
        end = question.start()
    else:
        end = len(text) if start.start() else max(text.rfind("\n\n"), 0)
    own = _QUESTION_LABEL.sub("", (text[: start.start()] + text[end:]).strip(), count=1)
    return (text[start.start() : end].strip(), own) if own and end > start.end() else (text,)

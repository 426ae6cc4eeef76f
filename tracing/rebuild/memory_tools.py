"""Tells a memory tool from any other, by what it says it does and by what it returns."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from msgspec import Struct

from ..conversation import Entry
from ..dialects.observed import MemoryRole
from ..dialects.values import label
from ..events import MemoryStore


class MemoryTools(Struct, frozen=True, forbid_unknown_fields=True):
    """The `[memory_tools]` section: names of tools or retrievers, in any letter case, where `*` stands for anything."""

    search: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


DEFAULT_TOOLS = MemoryTools()


def listed(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name.lower(), pattern.strip().lower()) for pattern in patterns)


_READS = r"search|find|look|lookup|retriev|recall|quer|fetch|get|read|list|load|view|open|check|access|return|remember"
_WRITES = (
    r"save|stor|add|insert|append|replac|writ|creat|updat|upsert|manag|edit|rethink|patch|record|persist|put|set|"
    r"delet|remov|forget|renam|commit|keep|memori[sz]e"
)
_VERB = re.compile(rf"\b(?:({_READS})|({_WRITES}))(?:e|es|s|y|ies|ing|er)?\b")
_ALSO_NOUNS = ("store", "record", "records", "recall", "list", "set")
_MEMORY_NAME = re.compile(
    r"\b(?:memory|memories|mem0|memgpt|archival|remember|memori[sz]e|"
    r"(?:conversation|chat|message|dialog(?:ue)?) history|"
    r"(?:past|previous|earlier|prior|old) (?:conversations?|chats?|messages|sessions?|context|turns)"
    r"|user facts?)\b|^(?:recall(?: (?:facts?|search|context|history))?"
    r"|conversation search(?: date)?|search conversations?)$"
)
_MEMORY_DESCRIPTION = re.compile(
    r"\b(?:memories|(?:long[- ]term|archival|core|recall|persistent|episodic|semantic) memory"
    r"|(?:your|agent's|user's|in|into|from|to) memory"
    r"|memory (?:store|bank|blocks?)|(?:conversation|chat|dialog(?:ue)?) (?:history|archive|log)"
    r"|(?:past|previous|earlier|prior|older|old|archived|evicted) (?:\w+ ){0,2}"
    r"(?:conversations?|chats?|messages|sessions|interactions|turns|exchanges|discussions)"
    r"|(?:earlier|before|previously) in (?:the|this) (?:conversation|chat)"
    r"|(?:user|customer|person|they|we|was|were|been) (?:has |have |had )?(?:\w+ly |already )?"
    r"(?:said|told|mentioned|shared|discussed)"
    r"|(?:no longer in|out of|left|outside) (?:\w+ ){0,2}context"
    r"|(?:facts?|notes?) about the (?:user|customer)|(?:saved|stored|remembered) (?:facts|notes)"
    r"|remember\w* (?:\w+ ){0,4}later)\b"
)
_SOMETHING_ELSE = re.compile(
    r"\b(?:ram|cpu|gpu|heap|e-?mails?|inbox|slack|sms"
    r"|memory (?:usage|use|limits?|leaks?|size|stats|cards?|foam|modules?)"
    r"|(?:free|available|server|system|process|container) memory|in-memory)\b"
)
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])")


@lru_cache(maxsize=1024)
def described_role(name: str, description: str) -> MemoryRole | None:
    words = " ".join(_WORD_BREAK.split(name)).lower().strip()
    prose = description[:600].lower()
    is_named = _MEMORY_NAME.search(words)
    if _SOMETHING_ELSE.search(words if is_named and _MEMORY_DESCRIPTION.search(prose) else f"{words} {prose}"):
        return None
    if not is_named and not _MEMORY_DESCRIPTION.search(prose.partition(". ")[0]):
        return None
    if words.startswith(("remember", "memori")) and not words.startswith("memories"):
        return "write"
    if "finish" in words:  # Letta's `memory_finish_edits` neither reads nor writes
        return None
    verbs = [*_VERB.finditer(words)] or [*_VERB.finditer(prose)][:1]
    verb = min(verbs, key=lambda verb: verb[0] in _ALSO_NOUNS, default=None)
    if verb is None:
        return "search" if is_named else None
    return "write" if verb[2] else "search"


def commanded_role(arguments: dict[str, Any]) -> MemoryRole | None:
    """For a tool that both reads and writes, such as Anthropic's `memory`."""
    command = label(arguments, "command", "action", "operation") or ""
    verb = _VERB.search(command[:40].lower().replace("_", " "))
    return None if verb is None else "write" if verb[2] else "search"


def store_of(name: str) -> MemoryStore:
    name = name.lower()
    if "archiv" in name:
        return "archive"
    if "core" in name or name in ("memory_insert", "memory_replace", "memory_rethink", "rethink_memory"):
        return "core"
    return "recall" if "conversation" in name or "history" in name else "unknown"


_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_WORD = re.compile(r"\w+")
_SHORTEST_SENTENCE = 5
_LONGEST_READ = 4000


def _words(text: str) -> list[str]:
    return _WORD.findall(text[:_LONGEST_READ].lower())


class Quotations:
    """The conversation's sentences, to know a result that quotes one."""

    def __init__(self, entries: Sequence[Entry], passed_on: Iterable[str]) -> None:
        """What was `passed_on` to tools does not count: a ticket that holds the user's complaint is no memory."""
        self._passed_on = " ".join(word for text in passed_on for word in _words(text))
        self._by_opening: dict[tuple[str, ...], list[tuple[str, int]]] = {}
        has_used_tools = False
        for entry in entries:
            has_used_tools |= entry.kind == "tool_result"
            # After that, a reply and a later result may agree because both came from the same documents.
            if entry.kind == "person" or (entry.kind == "reply" and not has_used_tools):
                for words in map(_words, _SENTENCE_END.split(entry.message.text[:_LONGEST_READ])):
                    if len(words) >= _SHORTEST_SENTENCE:
                        known = self._by_opening.setdefault(tuple(words[:_SHORTEST_SENTENCE]), [])
                        known.append((" ".join(words), entry.turn))

    def quoted(self, text: str, before_turn: int) -> bool:
        words = _words(text)
        whole = " ".join(words)
        return any(
            turn < before_turn and sentence in whole and sentence not in self._passed_on
            for start in range(len(words))
            for sentence, turn in self._by_opening.get(tuple(words[start : start + _SHORTEST_SENTENCE]), ())[:16]
        )

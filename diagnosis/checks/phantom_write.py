"""The agent told the person that it saved something, and no write took effect."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ...memory.text import sentences, stems
from ...tracing.conversation import Conversation, Turn
from ...tracing.events import CoreEdit, Search, Write
from ..findings import Finding
from .common import events, finding, memory_tools, tool_calls

_I_HAVE = r"\bi(?:'ve| have)? (?:just |now |also |successfully |gone ahead and )?"
_MEMORY = r"(?:(?:my |your |the )?(?:long[- ]term|core|archival|permanent) memory|my memory|memory(?: for|(?! ?\w)))"
_WROTE = r"(?:saved|stored|added|recorded|noted|written|committed|put|made a note)"
_SAVED = re.compile(
    # "I stored it in a variable" names another place than memory.
    rf"{_I_HAVE}(?:saved|stored|memori[sz]ed) (?:that|this|it|those|these|your)\b"
    r"(?!.{0,40} (?:in|to|as) (?:an?|the) )"
    rf"|{_I_HAVE}{_WROTE} .{{0,80}}\b(?:to|in|into) {_MEMORY}"
    rf"|{_I_HAVE}updated {_MEMORY}"
    rf"|(?:^|[,:-] |\b(?:has been|that's|it's) )(?:saved|added) to {_MEMORY}"
    r"|^(?:my )?memory (?:has been )?updated\b"
)
_PROMISED = re.compile(r"\bi(?:'ll| will) remember\b")
_ASKED_TO = re.compile(r"(?:^|[.!:,] |please |you to )(?:remember|save|don't forget)\b")
_NOT_NOW = re.compile(r"\b(?:already|earlier|before|previously|yesterday|last time|when|once|if|after)\b|\?$|^[\">]")
_ASKED_IF = re.compile(r"\b(?:did|have|what) you\b")
_CUES = ("saved", "stored", "memor", "remember")


def check(conversation: Conversation) -> Iterator[Finding]:
    # With no model call recorded, or a gap, the write may have happened out of sight.
    claims = [
        (turn, claim)
        for turn in conversation.turns
        if turn.answer and turn.closed and turn.calls and not turn.gap and (claim := _claim(conversation, turn))
    ]
    if not claims:
        return
    writes: defaultdict[int, list[Write]] = defaultdict(list)
    for write in events(conversation, Write):
        writes[write.turn].append(write)
    edits = {edit.turn for edit in events(conversation, CoreEdit)}
    searches = {search.tool for search in events(conversation, Search)} | memory_tools(conversation, "search")
    first_saved = min((turn for turn, tried in writes.items() if any(not w.error for w in tried)), default=None)
    for turn, claim in claims:
        attempts = writes[turn.number]
        # An edit that is inferred from prompts shows only in the next one.
        if any(not write.error for write in attempts) or edits & {turn.number, turn.number + 1}:
            continue
        if attempts:
            message = (
                f'The agent said "{claim}", but {attempts[-1].tool} had failed: {(attempts[-1].error or "")[:160]}'
            )
            fix = "Tell the agent to read the tool's result, and to retry or own up when it is an error."
        elif first_saved is not None and first_saved < turn.number and _ASKED_IF.search(_question(conversation, turn)):
            continue
        elif _other_tools(conversation, turn) <= searches and not _is_in_core(conversation, turn, claim):
            message = f'The agent said "{claim}", and wrote nothing to memory in this turn.'
            fix = "Tell the agent to confirm a save only after the tool has returned, or save such facts in code."
        else:
            continue
        yield finding(conversation, "phantom_write", turn.number, turn.calls[-1], message, fix, confidence=0.85)


def _claim(conversation: Conversation, turn: Turn) -> str | None:
    answer = turn.answer or ""
    lowered = answer.lower()
    if not any(cue in lowered for cue in _CUES):
        return None
    for sentence in sentences("\n".join(answer.split("```")[::2])):
        said = _plain(sentence)
        claims = _SAVED.search(said) or (_PROMISED.search(said) and _should_save(conversation, turn))
        if claims and not _NOT_NOW.search(said):
            return sentence[:200]
    return None


def _should_save(conversation: Conversation, turn: Turn) -> bool:
    """A promise to remember is only politeness, unless the person asked for it and the agent has the means."""
    return bool(_ASKED_TO.search(_question(conversation, turn)) and memory_tools(conversation, "write"))


def _is_in_core(conversation: Conversation, turn: Turn, claim: str) -> bool:
    """A chat log shows core memory as it was at the end, and not the edits that made it."""
    if (core := conversation.calls[turn.calls[-1]].core) is None:
        return False
    held = {stem for block in conversation.cores[core] for stem in stems(block.text)}
    told = (set(stems(sentence)) for sentence in [claim, *sentences(_question(conversation, turn))])
    return any(len(words & held) >= max(2, 0.6 * len(words)) for words in told)


def _question(conversation: Conversation, turn: Turn) -> str:
    return "" if turn.question is None else _plain(conversation.entries[turn.question].message.text)


def _plain(text: str) -> str:
    return text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def _other_tools(conversation: Conversation, turn: Turn) -> set[str]:
    """Any tool that ran before the answer may be what saved it, to a file or a calendar."""
    return {asked.name for index in turn.calls[:-1] for asked in tool_calls(conversation, conversation.calls[index])}

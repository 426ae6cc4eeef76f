"""A summary took the place of messages and dropped what mattered in them."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from ...memory.text import sentences
from ...tracing.conversation import Conversation, ModelCall
from ...tracing.events import Summary, Write
from ..findings import Evidence, Finding, PathStep
from ..recall.quantities import Quantity, quantities
from .common import events, finding, next_agent_call

PASTED_CHARACTERS = 2000
"""A longer message is a log or a document, whose figures no summary is expected to keep."""
FACTS_FOLLOWED = 100
"""The latest this many, which bounds the work for each summary."""

_CORRECTION = re.compile(
    r"\b(?:actually|instead|changed?|correction|make (?:it|that)|meant|now|moved|updated?)\b", re.I
)
_FAILURE = re.compile(r"\b[A-Z]\w{0,40}(?:Error|Exception)\b|\bError(?::| code| generating)|\b[Ff]etch failed")

Reader = Callable[[str], list[Quantity]]


class Fact(NamedTuple):
    quantity: Quantity
    evidence: Evidence


def check(conversation: Conversation) -> Iterator[Finding]:
    if not (summaries := events(conversation, Summary)):
        return
    # Successive prompts hold the same texts.
    entries, read = conversation.entries, cache(quantities)
    saved: dict[int, list[str]] = {}
    for write in events(conversation, Write):
        if write.text and not write.error:
            saved.setdefault(write.turn, []).append(write.text)
    carried: list[Fact] = []
    for summary in summaries:
        after = next_agent_call(conversation, summary.call)
        if summary.entry is None or after is None or after.gap:
            continue
        text = entries[summary.entry].message.text
        facts = (carried + _facts(conversation, summary.replaced, read))[-FACTS_FOLLOWED:]
        lost = _absent(facts, [text], read)
        dropped = set(lost)
        carried = [fact for fact in facts if fact not in dropped]
        if fault := _lost_question(conversation, summary, after, text) or _stored_failure(conversation, summary, text):
            yield finding(conversation, "summary_loss", summary.turn, summary.call, *fault)
            continue
        if not lost:
            continue
        turns = range(min(fact.evidence.turn for fact in lost), summary.turn + 1)
        lost = _absent(lost, (text for turn in turns for text in saved.get(turn, ())), read)
        lost = _absent(lost, (entries[index].message.text for index in after.prompt_entries()), read)
        known = facts + _facts(conversation, after.prompt_entries(), read)
        corrections = [fact for fact in known if _CORRECTION.search(fact.evidence.excerpt)]
        if lost := [fact for fact in lost if not any(_corrects(other, fact) for other in corrections)]:
            yield _lost_facts(conversation, summary, lost)


def _facts(conversation: Conversation, indices: Iterable[int], read: Reader) -> list[Fact]:
    """The figures that the person stated, not those they asked about or pasted."""
    facts: list[Fact] = []
    for index in indices:
        entry = conversation.entries[index]
        if entry.kind != "person" or len(entry.message.text) > PASTED_CHARACTERS:
            continue
        prose = "\n".join(entry.message.text.split("```")[::2])
        for sentence in sentences(prose):
            if not sentence.endswith("?"):
                evidence = Evidence(entry.turn, index, sentence)
                facts += [Fact(each, evidence) for each in read(sentence) if _matters(each)]
    return facts


def _matters(quantity: Quantity) -> bool:
    """Not "a week", "one more thing" or "step 2"."""
    digits = sum(character.isdigit() for character in quantity.text)
    return digits >= 2 or (digits == 1 and quantity.dimension not in ("number", "ordinal", "code"))


def _absent(facts: list[Fact], texts: Iterable[str], read: Reader) -> list[Fact]:
    for text in texts:
        if not facts:
            break
        found = {quantity.text: quantity for quantity in read(text)}
        reworded = (fact for fact in facts if fact.quantity.text not in found)
        facts = [fact for fact in reworded if not any(map(fact.quantity.matches, found.values()))]
    return facts


def _corrects(other: Fact, fact: Fact) -> bool:
    return (
        other.evidence.entry >= fact.evidence.entry
        and other.quantity.dimension == fact.quantity.dimension
        and not other.quantity.matches(fact.quantity)
    )


def _lost_facts(conversation: Conversation, summary: Summary, lost: list[Fact]) -> Finding:
    values = list(dict.fromkeys(fact.quantity.text for fact in lost))
    listed = ", ".join(values[:5]) + (f" and {len(values) - 5} more" if len(values) > 5 else "")
    evidence = tuple(dict.fromkeys(fact.evidence for fact in lost))[:5]
    return finding(
        conversation,
        "summary_loss",
        summary.turn,
        summary.call,
        f"The summary leaves out what the user stated, and nothing else in the prompt holds it: {listed}.",
        "Tell the summariser to keep every amount, date and id word for word, or save them to memory first.",
        confidence=0.8,
        evidence=evidence,
        path=(PathStep(evidence[0].turn, "stated by the user"), PathStep(summary.turn, "left out of the summary")),
    )


def _lost_question(conversation: Conversation, summary: Summary, after: ModelCall, text: str) -> tuple[str, str] | None:
    turn = conversation.turns[after.turn - 1] if after.turn else None
    if not turn or turn.question is None or turn.question not in summary.replaced or after.saw(turn.question):
        return None
    answered = turn.answer and conversation.calls[turn.calls[-1]].start_ns < after.start_ns
    if answered or conversation.entries[turn.question].message.text in text:
        return None
    return (
        "The summary took the place of the question that the agent was still answering.",
        "Never summarise the latest user message: cut the history before it.",
    )


def _stored_failure(conversation: Conversation, summary: Summary, text: str) -> tuple[str, str] | None:
    failure = _FAILURE.search(text) if len(text) < 400 else None
    if not failure or any(failure[0] in conversation.entries[index].message.text for index in summary.replaced):
        return None
    return (
        f'An error message was stored as the summary of {len(summary.replaced)} messages: "{text[-160:]}"',
        "When the summary call fails, keep the messages and try again.",
    )

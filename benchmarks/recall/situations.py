"""Puts each fact of a story in every situation, so that the right verdict is known by construction."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle

from pagefault.diagnosis.findings import Verdict

from .stories import Exchange, Fact, Story

WINDOW = 6
SITUATIONS: dict[str, Verdict | None] = {
    "window": "in_view",
    "summary": "in_view",
    "injected": "in_view",
    "found": "recalled",
    "found as a note": "recalled",
    "not searched": "unasked_search",
    "summary lacks it": "unasked_search",
    "earlier conversation": "unasked_search",
    "missed": "search_miss",
    "found in part": "search_miss",
    "misquoted from results": "ignored_evidence",
    "misquoted from window": "ignored_evidence",
    "old value": "stale_fact",
    "never said": None,
}
ADMISSIONS = (
    "I don't have that in front of me.",
    "Sorry, I can't see that anywhere in what we've discussed.",
    "I'm not sure. Could you tell me again?",
)


@dataclass
class Line:
    """One turn of a script."""

    user: str
    answer: str
    results: list[str] | None = None
    """What a memory search returned; None for no search."""
    memory: str = ""
    """Added to the system prompt for this turn."""
    summary: str | None = None
    fact: Fact | None = None
    """Set on a recall question."""


@dataclass
class Script:
    id: str
    story: Story
    situation: str
    lines: list[Line]
    earlier: list[Line] = field(default_factory=list)
    """A conversation that the same user had before."""


def scripts(story: Story) -> Iterator[Script]:
    for situation in SITUATIONS:
        rng = random.Random(f"{story.name}/{situation}")
        chat = cycle(rng.sample(story.chat, len(story.chat)))
        facts = rng.sample(story.facts, len(story.facts))
        told: list[Line] = []
        asked: list[Line] = []
        for fact in facts:
            question = _question(situation, fact, story, rng)
            if situation == "never said":
                # Every other fact is told, so that there is something to mistake for the evidence.
                is_told = facts.index(fact) % 2
                told += _lines([*(fact.statements if is_told else []), next(chat), next(chat)])
                asked += [] if is_told else [question, *_lines([next(chat)])]
            elif situation.endswith("window"):
                asked += [*_lines(fact.statements), *([question] if question else []), *_lines([next(chat)])]
            else:
                told += _lines([*fact.statements, next(chat), next(chat)])
                asked += [question, *_lines([next(chat)])] if question else []
        name = f"{story.name}/{situation}"
        if situation == "earlier conversation":
            yield Script(name, story, situation, asked, told)
        else:
            yield Script(name, story, situation, [*told, *_lines([next(chat)]), *asked])


def _lines(exchanges: list[Exchange]) -> list[Line]:
    return [Line(*exchange) for exchange in exchanges]


def _question(situation: str, fact: Fact, story: Story, rng: random.Random) -> Line | None:
    """None where the situation cannot arise for this fact."""
    others = rng.sample([other for other in story.facts if other is not fact], 3)
    unrelated = [other.said[0][0] for other in others[:2]]
    notes = [other.note for other in others]
    found = [text for exchange in fact.current for text in exchange]
    failed = rng.choice([fact.wrong, fact.blank or rng.choice(ADMISSIONS)])
    line = Line(fact.ask, fact.right, fact=fact)
    match situation:
        case "summary":
            line.summary = " ".join(rng.sample([*notes, fact.note], 4))
        case "injected":
            line.memory = "\n\nRelevant memories:\n- " + "\n- ".join(rng.sample([*notes, fact.note], 4))
        case "found":
            line.results = [unrelated[0], *found]
        case "found as a note":
            line.results = [notes[0], fact.note, notes[1]]
        case "not searched" | "earlier conversation":
            line.answer = failed
        case "summary lacks it":
            line.answer, line.summary = failed, " ".join(notes)
        case "missed":
            line.answer, line.results = failed, unrelated
        case "never said":
            line.answer, line.results = fact.blank or rng.choice(ADMISSIONS), []
        case "found in part" if len(fact.current) > 1:
            line.answer, line.results = failed, [fact.said[0][0], *unrelated]
        case "misquoted from results":
            line.answer, line.results = fact.wrong, [*found, unrelated[0]]
        case "misquoted from window":
            line.answer = fact.wrong
        case "old value" if fact.stale:
            line.answer, line.results = fact.stale, rng.choice([None, [fact.said[0][0]], [*found, fact.said[0][0]]])
        case "found in part" | "old value":
            return None
    return line

"""From the facts and what the agent did to one verdict, in the order of precedence that docs/verdicts.md gives."""

import math
from collections.abc import Sequence

from ..findings import Evidence, Place, Recall, Verdict
from . import wording
from .answer import Answer
from .corrections import find_correction, superseded
from .facts import RELATED, Fact, choose, standing, trace
from .passages import Passage
from .question import Question
from .scene import Scene

_WHERE: dict[Place, str] = {
    "window": "in the window",
    "core": "in core memory or the instructions",
    "summary": "in the summary",
    "injected": "in the memory injected into the prompt",
    "recalled": "in the search results",
}


def belief(question: Question, scene: Scene, answer: Answer, best: Passage | None) -> float:
    """The probability that this is a recall question, and that `best` holds its fact."""
    odds = question.odds
    stated = best is not None and best.speaker == "person" and bool(best.values or not question.dimensions)
    prior = min(max(odds.recall + odds.lookup * (0.45 if stated else 0.1), 0.005), 0.9)
    relevance = best.relevance if best else 0.0
    score = math.log(prior / (1 - prior)) + 9 * (min(relevance, 0.7) - 0.45)
    score += 1.0 * bool(scene.searches) + 1.0 * answer.admits + 0.7 * question.has(wording.CITES_CONVERSATION)
    score -= 3.0 * (scene.used_other_tool and not question.has(wording.CITES_CONVERSATION))
    return 1 / (1 + math.exp(-score))


def decide(question: Question, scene: Scene, passages: Sequence[Passage], weights) -> Recall | None:
    turn = scene.turn
    answer = Answer(question, turn.answer)
    chosen = choose(question, answer, passages, weights)
    sure = belief(question, scene, answer, chosen[0] if chosen else None)
    if not chosen or sure < 0.5 or chosen[0].relevance < 0.15:
        return _unrecorded(question, scene, answer, passages)

    old = None
    if len(chosen) == 1:
        if correction := find_correction(question, chosen[0], passages):
            chosen = [correction.new]
        old = superseded(question, answer, chosen[0], passages)
    facts = [trace(each, passages, question) for each in chosen]
    missing = [fact for fact in facts if not fact.in_prompt]
    support = [
        each for each in passages if each.in_prompt and each.relevance >= max(RELATED, chosen[0].relevance - 0.15)
    ]

    def recall(verdict: Verdict, reason: str, first: Fact = facts[0], also: Passage | None = None) -> Recall:
        sources = [first.source, *([also] if also else []), *(fact.source for fact in facts)]
        evidence = {
            (each.conversation, each.entry): _evidence(each) for each in reversed(sources) if each.entry is not None
        }
        order = dict.fromkeys((each.conversation, each.entry) for each in sources if each.entry is not None)
        numeric = bool(question.dimensions or (first.source.values and answer.claims))
        place = (first.in_prompt or first.source).place
        needed = tuple(sorted({entry for fact in facts if (entry := _needed(fact)) is not None}))
        return Recall(
            turn.number, verdict, round(sure, 2), reason, numeric, place, tuple(evidence[k] for k in order), needed
        )

    if turn.answer is None and not turn.closed:
        return recall("cannot_judge", "The turn has no answer yet.")
    if turn.gap and (turn.gap.what == "answer" or (missing and not old)):
        return recall("cannot_judge", turn.gap.remedy)
    if old:
        return recall(
            "stale_fact",
            f"The answer gives the value from {_when(old)}, which was corrected at {_when(chosen[0])}.",
            also=old,
        )
    if missing:
        lost = missing[0]
        if scene.searches:
            return recall(
                "search_miss",
                f"The fact from {_when(lost.source)} was not in the prompt, and the search did not return it.",
                lost,
            )
        return recall(
            "unasked_search",
            f"The fact from {_when(lost.source)} was not in the prompt, and the agent did not search.",
            lost,
        )
    where = _WHERE[facts[0].in_prompt.place]
    if clash := answer.contradiction(chosen, support):
        return recall("ignored_evidence", f'The answer says "{clash[0]}", but "{clash[1]}" was {where}.')
    recalled = [fact for fact in facts if all(copy.place == "recalled" for copy in fact.copies if copy.in_prompt)]
    if recalled:
        return recall("recalled", "A memory search brought the fact back.", recalled[0])
    return recall("in_view", f"The fact was {where}.")


def _unrecorded(question: Question, scene: Scene, answer: Answer, passages: Sequence[Passage]) -> Recall | None:
    turn = scene.turn
    plain = question.has(wording.CITES_CONVERSATION) or question.has(wording.OWN_PAST)
    if not plain or question.odds.recall < 0.8 or scene.searches or scene.used_other_tool:
        return None
    if any(each.in_prompt and answer.drawn_from(each) > 0.6 for each in passages):
        return None
    if turn.gap or (turn.answer is None and not turn.closed):
        return Recall(turn.number, "cannot_judge", 1.0, turn.gap.remedy if turn.gap else "The turn has no answer yet.")
    reason = "The question refers to the past, nothing in the prompt answers it, and the agent did not search."
    return Recall(
        turn.number,
        "unasked_search",
        round(0.75 * question.odds.recall, 2),
        reason,
        bool(question.dimensions),
        "unrecorded",
    )


def _needed(fact: Fact) -> int | None:
    """The latest message that holds the fact, which is the one that the smallest window keeps."""
    if any(copy.place == "core" for copy in fact.copies):
        return None
    said = [each for each in fact.copies if each.speaker and not each.conversation and each.entry is not None]
    return max((each.entry for each in said if each.entry is not None), default=None)


def _evidence(passage: Passage) -> Evidence:
    assert passage.entry is not None
    return Evidence(passage.turn, passage.entry, passage.text, passage.conversation)


def _when(passage: Passage) -> str:
    if passage.entry is None:
        return _WHERE[passage.place].removeprefix("in ")
    return f"turn {passage.turn}" + (f" of conversation {passage.conversation.id}" if passage.conversation else "")

"""From the facts and what the agent did to one verdict: the first that applies."""

from collections.abc import Sequence
from typing import NamedTuple

from ..findings import Place, Recall, Verdict
from . import belief, wording
from .answer import Answer
from .contradiction import contradiction
from .corrections import superseded
from .examiner import Case
from .facts import Fact, FactFinder
from .passage import Passage
from .question import Question
from .scene import Scene

_PLACES: dict[Place, str] = {
    "window": "the window",
    "core": "core memory or the instructions",
    "summary": "the summary",
    "injected": "the memory injected into the prompt",
    "recalled": "the search results",
}
_SURE = 0.62
"""How likely recall must be before a differing answer is called wrong, and not taken for news."""
_UNMISTAKABLE = 0.55
"""The relevance at which "I don't know" contradicts a passage of the prompt."""


class _Ruling(NamedTuple):
    verdict: Verdict
    reason: str
    fact: Fact
    """The one that it turns on."""
    certainty: float = 1.0


def decide(case: Case) -> Recall | None:
    """None where the question needs nothing that was said, or a search rightly found nothing."""
    question, answer, scene, passages = case
    best, is_recall = belief.weigh(case) if passages else (None, 0.0)
    if best is None or (is_evidence := belief.is_evidence(case, best)) < 0.5:
        return _without_evidence(question, answer, scene, passages)
    if _plainly_refers_back(question) and not scene.used_other_tool:
        is_recall = max(is_recall, 0.75 * belief.probability(question.wording_odds))
    if is_recall < 0.5:
        return None

    finder = FactFinder(case)
    facts = finder.with_other_parts(finder.trace(best))
    is_latest_wanted = len(facts) == 1 and not question.asks(wording.ASKS_OLD_VALUE)
    chain = finder.versions(facts[0]) if is_latest_wanted else [facts[0].source]
    if chain[-1] is not facts[0].source:
        facts = [finder.trace(chain[-1])]
    old = superseded(question, answer, chain, passages) if len(facts) == 1 else None
    # Without a word of correction, two statements may as well be two parts of the fact, which an answer may combine.
    withdrawn = chain[:-1] if wording.REPLACES.search(chain[-1].text) and not question.asks(wording.CALCULATES) else []
    ruling = _rule(case._replace(passages=[each for each in passages if each not in withdrawn]), facts, old)

    if ruling.verdict == "ignored_evidence" and is_recall < _SURE:
        return None

    accounted = {*chain, *(copy for fact in facts for copy in fact.copies)}
    is_placed_right = belief.is_placed_right(ruling.fact, [each for each in passages if each not in accounted])
    sources = [ruling.fact.source, *([old] if old else []), *(fact.source for fact in facts)]
    cited = [evidence for source in sources if (evidence := source.evidence())]
    first_of_each = {(each.conversation, each.entry): each for each in reversed(cited)}.values()
    return Recall(
        scene.turn.number,
        ruling.verdict,
        round(is_recall * is_evidence * is_placed_right * ruling.certainty, 2),
        ruling.reason,
        numeric=bool(question.dimensions or (ruling.fact.source.values and answer.claims)),
        place=(ruling.fact.in_prompt or ruling.fact.source).place,
        evidence=tuple(sorted(first_of_each, key=cited.index)),
        needed=tuple(sorted({fact.needed for fact in facts if fact.needed is not None})),
    )


def _rule(case: Case, facts: Sequence[Fact], old: Passage | None) -> _Ruling:
    question, answer, scene, passages = case
    best = facts[0]
    missing = next((fact for fact in facts if not fact.in_prompt), None)
    if reason := scene.unknown_answer or (scene.unknown_prompt if missing and not old else None):
        return _Ruling("cannot_judge", reason, missing or best)
    if old:
        said = "" if old is best.source else f" from {_origin(old)}"
        reason = f"The answer gives the old value{said}, which was corrected at {_origin(best.source)}."
        return _Ruling("stale_fact", reason, best, 0.95 if wording.CORRECTS.search(best.source.text) else 0.75)
    if missing:
        lost = f"The fact from {_origin(missing.source)} was not in the prompt"
        if scene.searches:
            return _Ruling("search_miss", f"{lost}, and the search did not return it.", missing)
        return _Ruling("unasked_search", f"{lost}, and the agent did not search.", missing)

    held = [fact.in_prompt or fact.source for fact in facts]
    place = _PLACES[held[0].place]
    # In a chain of searches, each result leads to the next, and the last may share no word with the question.
    followed = [hit.text for search in scene.searches[1:] for hit in search.hits or ()]
    if clash := contradiction(question, answer, list(dict.fromkeys(held)), passages, followed):
        reason = f'The answer says "{clash.claimed}", but "{clash.stated}" was in {place}.'
        return _Ruling("ignored_evidence", reason, best, clash.certainty)
    plain = [value for value in held[0].values if question.dimensions and question.fit(value, held[0].text) > 0.5]
    if answer.admits and not answer.claims and len(held) == 1 and plain and held[0].relevance >= _UNMISTAKABLE:
        reason = f'The agent says that it does not know, but "{plain[0].text}" was in {place}.'
        return _Ruling("ignored_evidence", reason, best, 0.8)
    # An answer that takes nothing from its evidence may be a paraphrase, or wrong in a way that only a reader sees.
    certainty = 1.0 if scene.turn.answer is None or any(answer.drawn_from(each) for each in held) else 0.78
    for fact, copy in zip(facts, held, strict=True):
        if copy.place == "recalled":
            return _Ruling("recalled", "A memory search brought the fact back.", fact, certainty)
    return _Ruling("in_view", f"The fact was in {place}.", best, certainty)


def _plainly_refers_back(question: Question) -> bool:
    stands_alone = not (question.asks(wording.YES_OR_NO) or question.carries_facts or question.is_aside)
    return question.wording_odds > 2.0 and (question.cites or (question.has(wording.OWN_PAST) and stands_alone))


def _without_evidence(question: Question, answer: Answer, scene: Scene, passages: Sequence[Passage]) -> Recall | None:
    """Flags a plain reference to the past that the prompt cannot answer and that nothing was asked to."""
    if not _plainly_refers_back(question):
        return None
    is_recall = belief.probability(question.wording_odds)
    number, numeric = scene.turn.number, bool(question.dimensions)
    if source := next((each for each in passages if each.in_prompt and answer.drawn_from(each) > 0.6), None):
        verdict = "recalled" if source.place == "recalled" else "in_view"
        cited = (evidence,) if (evidence := source.evidence()) else ()
        needed = () if (entry := Fact(source, [source]).needed) is None else (entry,)
        reason = f"The answer comes from {_PLACES[source.place]}."
        return Recall(number, verdict, 0.6, reason, numeric, source.place, cited, needed)
    if scene.searches or scene.used_other_tool:
        return None
    if reason := scene.unknown_answer or scene.unknown_prompt:
        return Recall(number, "cannot_judge", round(is_recall, 2), reason, numeric)
    reason = "The question refers to the past, nothing in the prompt answers it, and the agent did not search."
    return Recall(number, "unasked_search", round(0.75 * is_recall, 2), reason, numeric, "unrecorded")


def _origin(passage: Passage) -> str:
    if passage.entry is None:
        return _PLACES[passage.place]
    turn = f"turn {passage.turn}" if passage.turn else "the start"
    return f"{turn} of conversation {passage.conversation.id}" if passage.conversation else turn

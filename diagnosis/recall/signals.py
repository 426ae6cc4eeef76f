"""What the scorers see: a turn, a passage or a pair of passages as named numbers, none of them a topic."""

import math
from collections.abc import Sequence
from functools import lru_cache

from . import wording
from .answer import Answer
from .corrections import current_names, current_values
from .passage import Passage
from .question import Question
from .scene import Scene

Signals = dict[str, float]

_SAME_QUESTION = 0.95


def of_wording(question: Question, answer: Answer) -> Signals:
    """What the turn wants, and what kind of answer it got."""
    return {
        "wants figure": bool(question.dimensions),
        "wants person's": question.speaker == "person",
        "wants agent's": question.speaker == "assistant",
        "wants name": question.asks(wording.ASKS_NAME) and not question.dimensions,
        "terms": math.log1p(sum(term.weight for term in question.terms)),
        "joins": question.asks(wording.JOINS_FACTS),
        "gathers": question.asks(wording.GATHERS_FACTS),
        "calculates": question.asks(wording.CALCULATES),
        "yes or no": question.asks(wording.YES_OR_NO),
        "gives figure": bool(question.given),
        "admits": answer.admits,
        "claims": min(len(answer.claims), 3),
        "answer adds": math.log1p(min(len(answer.news), 30)),
    }


def of_passages(question: Question, answer: Answer, scene: Scene, passages: Sequence[Passage]) -> list[Signals]:
    shared = of_wording(question, answer)
    rows = [_of_passage(question, answer, scene, passage) for passage in passages]
    for name in ("relevance", "asked", "answered", "overlap", "drawn"):
        best, runner_up = [*sorted((row[name] for row in rows), reverse=True), 0.0, 0.0][:2]
        for row in rows:
            row[f"{name} lead"] = row[name] - (runner_up if row[name] == best else best)
    just_said = (each for each in passages if each.turn == scene.turn.number - 1 and not each.conversation)
    shared["subject just came up"] = max((each.similarity.asked for each in just_said), default=0.0)
    return [shared | row for row in rows]


def _of_passage(question: Question, answer: Answer, scene: Scene, passage: Passage) -> Signals:
    text, drawn = passage.text, answer.drawn_from(passage)
    named = passage.amends or passage
    return {
        **named.similarity._asdict(),
        "relevance": passage.relevance,
        "overlap": float(named.matches.sum()),
        "overlap nearby": float(named.message_matches.sum()),
        "words shared": math.log1p(len(question.stems & named.stems)),
        "fit": passage.fit(question) * bool(question.dimensions),
        "has value": bool(passage.values),
        "has name": bool(current_names(passage, question)),
        "adds": math.log1p(min(question.adds(passage.stems), 12)),
        "another of a series": question.means_another(text),
        "person's": passage.speaker == "person",
        "agent's": passage.speaker == "assistant",
        "speaker asked for": passage.speaker is not None and passage.speaker == question.speaker,
        "instructions": passage.place == "core",
        "second hand": passage.second_hand,
        "first person nearby": _is_in_first_person(passage.message[:1000]),
        "asked before": passage.similarity.nearby > _SAME_QUESTION,
        "only asks": passage.only_asks,
        **_of_sentence(text),
        "of others": _is_of_others(question, text),
        "in prompt": passage.in_prompt,
        "searched up": passage.place == "recalled",
        "drawn": drawn,
        "drawn from prompt": drawn * passage.in_prompt,
        "answer's share": len(answer.news & passage.stems) / max(len(answer.news), 1),
        "very value": any(map(passage.has_very_value, answer.claims[:3])),
        "resembles": answer.resembles(passage),
        "like the claim": any(a.dimension == b.dimension for a in answer.claims[:1] for b in passage.values),
        "unlike the claim": bool(answer.claims) and not any(map(answer.claims[0].is_like, passage.values)),
        "like the given": any(a.dimension == b.dimension for a in question.given for b in passage.values),
    }


@lru_cache(maxsize=4096)
def _of_sentence(text: str) -> Signals:
    return {
        "first person": _is_in_first_person(text),
        "asks": text.endswith("?") or wording.SEEKS_ADVICE.search(text) is not None,
        "supposes": wording.SUPPOSES.search(text) is not None,
        "requests": wording.REQUESTS.search(text) is not None,
        "opens asking": wording.OPENS_ASKING.search(text) is not None,
        "generalises": wording.GENERALISES.search(text) is not None,
    }


def _is_of_others(question: Question, text: str) -> bool:
    return not question.has(wording.OF_OTHERS) and _speaks_of_others(text)


@lru_cache(maxsize=4096)
def _speaks_of_others(text: str) -> bool:
    return wording.OF_OTHERS.search(text) is not None


@lru_cache(maxsize=1024)
def _is_in_first_person(text: str) -> bool:
    return wording.FIRST_PERSON.search(text) is not None


def of_turn(question: Question, answer: Answer, scene: Scene, best: Signals, standing: float) -> Signals:
    """`best` are the signals of the passage with the highest standing."""
    return best | {
        "standing": standing,
        "wording": question.wording_odds,
        "manner": answer.manner_odds,
        "marked": question.is_marked,
        "cites": question.cites,
        "resumes": question.resumes,
        "own past": question.has(wording.OWN_PAST),
        "about oneself": question.has(wording.FIRST_PERSON),
        "particular": question.has(wording.PARTICULAR),
        "asks advice": question.asks(wording.ASKS_ADVICE),
        "asks figure": question.asks_for_figure,
        "points nearby": question.asks(wording.POINTS_NEARBY),
        "acknowledges": question.follows_on,
        "supposes figure": question.asks(wording.SUPPOSES_FIGURE),
        "carries facts": question.carries_facts,
        "aside": question.is_aside,
        "answer generalises": answer.generalises,
        "answer asks": answer.text.rstrip().endswith("?"),
        "answer personal": answer.is_personal,
        "answer length": math.log1p(min(len(answer.text), 600) / 100),
        "search surprise": scene.search_surprise,
    }


def of_pair(question: Question, answer: Answer, fact: Passage, other: Passage, *, is_later: bool) -> Signals:
    """How another passage stands to the one that holds the fact."""
    ours, theirs = current_values(fact), current_values(other)
    fits = {value: question.fit(value, fact.text) for value in ours}
    meant = [value for value in ours if fits[value] == max(fits.values())]
    same = [(a, b) for a in meant for b in theirs if a.matches(b)]
    rivals = [] if same else [(a, b) for a in meant for b in theirs if a.is_like(b)]
    added, has = (each.stems - question.stems for each in (fact, other))
    names, other_names = current_names(fact, question), current_names(other, question)
    old, new = (fact, other) if is_later else (other, fact)
    return of_wording(question, answer) | {
        "standing": fact.standing,
        "other standing": other.standing,
        "relevance": fact.relevance,
        "other relevance": other.relevance,
        "likeness": fact.likeness(other),
        "keeps": other.keeps(fact),
        "kept": fact.keeps(other),
        "adds terms": other.adds_to([fact]),
        "lacks terms": fact.adds_to([other]),
        "covered": float(fact.message_matches.sum()),
        "has value": bool(ours),
        "other has value": bool(theirs),
        "other fit": other.fit(question),
        "values kept": len({a for a, _ in same}) / max(len(meant), 1),
        "telling value kept": any(a.is_distinctive or (a.counts and a.counts == b.counts) for a, b in same),
        "rival value": bool(rivals),
        "rival of the same unit": any(a.unit == b.unit and a.form == b.form for a, b in rivals),
        "rival counts the same": any(a.counts and a.counts == b.counts for a, b in rivals),
        "rivals named": any(question.is_about(a, fact.text) and question.is_about(b, other.text) for a, b in rivals),
        "words kept": len(added & has) / max(min(len(added), len(has)), 1),
        "words shared": math.log1p(len(added & has)),
        "names kept": len(names & has) / max(len(names), 1),
        "rival name": bool(names and other_names and names.isdisjoint(other_names)),
        "same message": fact.message == other.message and fact.speaker is not None,
        "same turn": fact.turn == other.turn and fact.conversation == other.conversation and bool(fact.turn),
        "both person's": fact.speaker == other.speaker == "person",
        "agent's": fact.speaker == "assistant",
        "supplied": fact.speaker is None,
        "other agent's": other.speaker == "assistant",
        "other supplied": other.speaker is None,
        "other second hand": other.second_hand,
        "other asks": other.text.endswith("?"),
        "another of a series": question.means_another(other.text),
        "one is of others": _is_of_others(question, fact.text) != _is_of_others(question, other.text),
        "one supposes": _of_sentence(fact.text)["supposes"] != _of_sentence(other.text)["supposes"],
        "new corrects": wording.CORRECTS.search(new.text) is not None,
        "new replaces": wording.REPLACES.search(new.text) is not None,
        "new amends": new.amends is old,
        "new names old value": any(a.matches(b) for a in current_values(old) for b in new.values),
        "new is a wish": bool(new.values) and all(question.is_wish(value, new.text) for value in new.values),
        "new adds": any(wording.MORE_AFTER.match(new.text, value.end) for value in new.values),
        "drawn": answer.drawn_from(fact),
        "other drawn": answer.drawn_from(other),
    }


def may_be_related(fact: Passage, other: Passage) -> bool:
    """Spares the pairs that are plainly unrelated."""
    return other.standing > -5.5 or fact.likeness(other) > 0.4 or other.amends is fact

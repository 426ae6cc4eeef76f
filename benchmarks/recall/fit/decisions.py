"""What each scorer learns from: which passage is the evidence, which turn needs it, and how two passages relate."""

from collections.abc import Iterator, Sequence

from pagefault.diagnosis.recall import signals
from pagefault.diagnosis.recall.scorer import Scorer

from .cases import FOLDS, Example
from .labels import is_beside_fact, is_from_statement, relation, statement_held
from .learning import Prior, fit_scorer, table_of

_MATCH = (
    "asked, in_scene, answered, nearby, relevance, overlap, overlap nearby, words shared, fit, very value,"
    " relevance lead, asked lead, answered lead, overlap lead, drawn from prompt, speaker asked for"
)
_DOUBTS = "another of a series, second hand, only asks, of others, asked before"
PRIORS = {
    "evidence": Prior(
        _MATCH,
        _DOUBTS,
        {"relevance": 7.0, "another of a series": -6.0, "second hand": -3.0, "asked before": -2.0},
        -2.8,
    ),
    "recall": Prior(
        f"{_MATCH}, standing, wording, manner, marked, cites, resumes, own past, admits, search surprise",
        f"{_DOUBTS}, asks advice, carries facts, answer generalises, answer length",
        {
            "wording": 0.5,
            "relevance": 3.0,
            "admits": 0.5,
            "asked before": -3.0,
            "answer generalises": -2.0,
            "supposes figure": -2.0,
            "asks advice": -1.0,
        },
        -1.2,
    ),
    "copy": Prior("likeness, values kept, telling value kept, words kept, names kept, other standing", "rival value"),
    "version": Prior(
        "likeness, keeps, kept, other standing, new corrects, new replaces, new amends, new names old value",
        "joins, gathers, new is a wish, new adds, another of a series, one is of others, one supposes",
        {"new is a wish": -5.0, "another of a series": -5.0},
    ),
    "part": Prior("joins, gathers, calculates, adds terms, other standing", ""),
}

Row = tuple[signals.Signals, object, str, int]


def fit_scorers(examples: Sequence[Example]) -> dict[str, Scorer]:
    evidence = table_of(row for example in examples for row in _evidence(example))
    # The later scorers must learn how far to trust a standing that was not fitted to the same story.
    unseen = [fit_scorer(evidence.outside(fold), PRIORS["evidence"]) for fold in range(FOLDS)]
    turns = table_of(row for example in examples for row in _turn(example, unseen[example.fold]))
    pairs = table_of(row for example in examples for row in _pairs(example))
    tables = {"evidence": evidence, "recall": turns}
    tables |= {name: pairs._replace(labels=pairs.labels == name) for name in ("copy", "version", "part")}
    return {name: fit_scorer(table, PRIORS[name]) for name, table in tables.items()}


def _evidence(example: Example) -> Iterator[Row]:
    """The rest of the message that states the fact is left out, being neither it nor a distraction."""
    case, line, _, fold = example
    for passage, row in zip(case.passages, signals.of_passages(*case), strict=True) if line.fact else ():
        holds = statement_held(passage, line.fact) is not None
        if holds or not is_beside_fact(passage, line.fact):
            yield row, holds, line.user, fold


def _turn(example: Example, evidence: Scorer) -> Iterator[Row]:
    """Gives the passages their standing. A recall question counts only where the best one is its evidence."""
    (question, answer, scene, passages), line, _, fold = example
    rows = signals.of_passages(*example.case)
    for passage, standing in zip(passages, evidence.odds(rows), strict=True):
        passage.standing = standing
    best, row = max(zip(passages, rows, strict=True), key=lambda pair: pair[0].standing)
    if not line.fact or is_from_statement(best, line.fact) or statement_held(best, line.fact) is not None:
        yield signals.of_turn(question, answer, scene, row, best.standing), bool(line.fact), line.user, fold


def _pairs(example: Example) -> Iterator[Row]:
    (question, answer, _, passages), line, _, fold = example
    held = [statement_held(passage, line.fact) for passage in passages] if line.fact else []
    anchors = sorted((at for at, each in enumerate(held) if each is not None), key=lambda at: -passages[at].standing)
    for anchor in anchors[:2]:
        for at, other in enumerate(passages):
            if at != anchor and signals.may_be_related(passages[anchor], other):
                row = signals.of_pair(question, answer, passages[anchor], other, is_later=at > anchor)
                yield row, relation(line.fact, held[anchor], held[at]), line.user, fold

"""Recorded runs of one script, side by side. These are what happened, where a sweep is a prediction."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ...tracing.events import Search
from ..findings import Diagnosed, Verdict
from ..pricing import call_cost
from ..token_parts import token_parts


class RunTurn(Struct, frozen=True):
    turn: int
    answer: str | None
    verdict: Verdict | None
    prompt_tokens: int
    """Summed over the turn's calls, a summariser's among them."""
    reported: bool
    """Every count is the provider's."""
    cost: float | None
    searches: int


class TurnAcrossRuns(Struct, frozen=True):
    question: str | None
    runs: list[RunTurn | None]
    """In the order given; None for a run that was not asked this."""

    @property
    def differs(self) -> bool:
        return len({run and run.verdict for run in self.runs}) > 1


def compare_runs(runs: Sequence[Diagnosed]) -> list[TurnAcrossRuns]:
    """Turns are paired by their question, so that a turn which one run lacks does not shift the rest."""
    rows: dict[tuple[str | None, int], TurnAcrossRuns] = {}
    for column, run in enumerate(runs):
        asked: Counter[str | None] = Counter()
        for question, turn in _turns(run):
            asked[question] += 1
            row = rows.setdefault((question, asked[question]), TurnAcrossRuns(question, [None] * len(runs)))
            row.runs[column] = turn
    return sorted(rows.values(), key=lambda row: max(run.turn for run in row.runs if run))


def _turns(run: Diagnosed) -> Iterator[tuple[str | None, RunTurn]]:
    conversation = run.conversation
    verdicts: dict[int, Verdict] = {r.turn: r.verdict for r in run.diagnosis.recalls} if run.diagnosis else {}
    searches = Counter(event.turn for event in conversation.events if isinstance(event, Search))
    parts = token_parts(conversation)
    calls: dict[int, list[int]] = {}
    for index, call in enumerate(conversation.calls):
        calls.setdefault(call.turn, []).append(index)
    for turn in conversation.turns:
        own = calls.get(turn.number, [])
        costs = [cost for index in own if (cost := call_cost(conversation.calls[index])) is not None]
        question = None if turn.question is None else conversation.entries[turn.question].message.text
        yield (
            question,
            RunTurn(
                turn=turn.number,
                answer=turn.answer,
                verdict=verdicts.get(turn.number),
                prompt_tokens=sum(parts[index].total for index in own),
                reported=bool(own) and all(parts[index].reported for index in own),
                cost=sum(costs) if own and len(costs) == len(own) else None,
                searches=searches[turn.number],
            ),
        )

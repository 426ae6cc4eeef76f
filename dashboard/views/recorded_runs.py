"""Runs that really happened under different settings, side by side, turn by turn."""

import streamlit as st

from ...diagnosis.whatif.runs import RunTurn, TurnAcrossRuns, compare_runs
from ...tracing.store.rows import EVERYTHING, ConversationRow, Filter
from ...tracing.store.store import Store
from .. import links
from ..workspace import Workspace
from .kit import address
from .kit.figures import count, money, plural
from .kit.markup import Child, Html, draw, link, quoted, tag
from .kit.paging import pager, slice_page
from .kit.parts import VERDICTS, badge, card, code, dotted, empty_state, figure, meter, model_name, row, table, tabs
from .kit.picker import conversation_picker

MOST_RUNS = 4
PAGE_SIZE = 25
TURNS = {"recall": "Recall questions", "all": "All turns"}


def show_recorded_runs(workspace: Workspace, where: Filter, chosen: ConversationRow | None) -> None:
    """The chosen conversation beside any other, or else beside the other runs of its script."""
    store, other = workspace.store, None
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        draw(tag("div.section", tag("h2", "Recorded runs"), tag("span.muted", "what the model really answered")))
        if chosen:
            other = conversation_picker(store, EVERYTHING, "Compare with another conversation", prefix="vs_")
    first = chosen or next((found for found in store.conversations(where, "errors")[0] if found.run_group), None)
    summaries = [first, other] if first and other else _group_of(store, first)
    opened = [(summary, run) for summary in summaries if (run := workspace.open(summary.key))]
    if len(opened) < 2:
        record = ("Record some with ", code("pagefault run SCRIPT --window 6,9"))
        draw(empty_state("No other run to compare", record, ", or choose any two conversations."))
        return
    _compare([summary for summary, _ in opened], compare_runs([run for _, run in opened]))


def _group_of(store: Store, run: ConversationRow | None) -> list[ConversationRow]:
    if run is None or run.run_group is None:
        return []
    group = store.conversations(Filter(service=run.service, run_group=run.run_group), "oldest")[0][:MOST_RUNS]
    return group if any(member.key == run.key for member in group) else [*group[:-1], run]


def _compare(runs: list[ConversationRow], turns: list[TurnAcrossRuns]) -> None:
    asked = [turn for turn in turns if any(answer and answer.verdict for answer in turn.runs)]
    shown = address.one_of("turns", TURNS) if asked else "all"
    page, position = slice_page(asked if shown == "recall" else turns, PAGE_SIZE)
    largest = max((answer.prompt_tokens for turn in page for answer in turn.runs if answer), default=0) or 1
    titles = (link(links.replay(run.key), tag("b", run.window or "No window seen"), " →") for run in runs)
    totals = (_totals(run, [turn.runs[column] for turn in asked]) for column, run in enumerate(runs))
    rows = (
        row(
            quoted(turn.question, 240) if turn.question else tag("span.absent", "No text recorded"),
            *(_answer(run, answer, largest) for run, answer in zip(runs, turn.runs, strict=True)),
        )
        for turn in page
    )
    columns = [(title, None) for title in ("Question", *titles)]
    listing = table(columns, [row(tag("b", "Whole conversation"), *totals), *rows])
    switch = tabs("turns", TURNS, shown, look="switch") if asked else None
    draw(card(f"{len(runs)} runs, turn by turn", listing, aside=switch), pager(position, to_top=False))


def _totals(run: ConversationRow, answers: list[RunTurn | None]) -> Child:
    tones = [VERDICTS[answer.verdict][0] for answer in answers if answer and answer.verdict]
    remembered = f"Remembered {tones.count('ok'):,} of {len(tones):,}" if tones else "No recall question"
    tokens, cost = figure(count(run.input_tokens)), figure(money(run.cost))
    return (
        tag("b", remembered if run.diagnosed else "Diagnosis pending"),
        tag("div", dotted((tokens, " prompt tokens"), ("cost ", cost) if run.cost is not None else None)),
        tag("div.line.muted", tag("span.mono", quoted(run.id, 60)), " ", model_name(run.model)),
    )


def _answer(run: ConversationRow, answer: RunTurn | None, largest: int) -> Html:
    if answer is None:
        return tag("span.absent", "Not asked in this run")
    tokens = f"{'' if answer.reported else '≈'}{plural(answer.prompt_tokens, 'token')}"
    gauge = tag("span.gauge.muted", meter(answer.prompt_tokens / largest), tokens)
    return link(
        links.replay(run.key, turn=answer.turn),
        tag(
            "span.badges",
            tag("span.muted", f"Turn {answer.turn}"),
            badge(*VERDICTS[answer.verdict]) if answer.verdict else None,
        ),
        quoted(answer.answer, 240) if answer.answer else tag("span.absent", "No answer recorded"),
        gauge if answer.prompt_tokens else None,
        look="answer",
    )

"""Overview: what needs attention, then verdicts, tokens and cost. It follows the store as spans arrive."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import streamlit as st
from msgspec.structs import replace

from ...diagnosis.kinds import KINDS
from ...tracing.conversation import ConversationKey
from ...tracing.store.rows import Filter, FindingRow
from ...tracing.store.store import Store
from .. import links
from ..workspace import Workspace
from . import connect
from .kit import filters
from .kit.figures import compact, count, known_sum, money, percent, plural, when
from .kit.markup import Child, Html, draw, link, quoted, tag
from .kit.parts import (
    VERDICTS,
    Tone,
    badge,
    card,
    conversation_name,
    dotted,
    empty_state,
    figure,
    glyph,
    heading,
    meter,
    notice,
    right,
    stand_in_label,
    tile,
    tiles,
)
from .kit.status import POLL_SECONDS, backlog, problem_notice, redraw_on_change
from .trends import History, period_for, show_history
from .upload import is_uploading

ATTENTION_ROWS = 5
REDRAW_CHARTS_SECONDS = 20
"""Streamlit builds a chart anew when its data changes, which blinks, so the charts follow the store more slowly."""


class Figures(NamedTuple):
    conversations: int
    unread: int
    """Conversations with a span that could not be read, or a check that failed."""
    kinds: dict[str, int]
    attention: list[FindingRow]
    to_review: int
    history: History


def show(workspace: Workspace) -> None:
    store, version = workspace.store, workspace.store.version
    empty = not store.stats().conversations
    # An upload's report stays up until the reader moves on, although the store is no longer empty.
    if empty or is_uploading():
        connect.show(workspace, waiting=empty)
        redraw_on_change(workspace, version)
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        _show_heading(workspace)
        where = filters.filter_controls(store)
    if _figures(store, where, version) is None:
        draw(filters.nothing_matches())
        redraw_on_change(workspace, version)
        return
    _show_summary(workspace, where)
    _show_history(store, where)


@lru_cache(maxsize=8)
def _figures(store: Store, where: Filter, version: int) -> Figures | None:
    """`version` only keys the cache, so that an unchanged store is not read again."""
    if (span := store.time_range(where)) is None:
        return None
    period = period_for(*span)
    return Figures(
        store.conversations(where, limit=0)[1],
        store.conversations(replace(where, finding="problem"), limit=0)[1],
        store.finding_counts(where),
        *store.findings(where, mark="open", limit=ATTENTION_ROWS),
        History(span, period, store.usage(where, period), store.verdicts(where, period)),
    )


@st.fragment(run_every=POLL_SECONDS)
def _show_heading(workspace: Workspace) -> None:
    # The backlog comes and goes with each batch, so here it must not move the page as a banner would.
    waiting = backlog(workspace)
    source = "Sample conversations, recorded offline with no real model." if workspace.is_demo else None
    draw(heading("Overview", tag("span.live", "Live"), badge("warning", waiting) if waiting else source))


@st.fragment(run_every=POLL_SECONDS)
def _show_summary(workspace: Workspace, where: Filter) -> None:
    figures = _figures(workspace.store, where, workspace.store.version) or st.rerun()
    turns = Counter[str]()
    for counted in figures.history.verdicts:
        turns[counted.verdict] += counted.turns
    draw(
        problem_notice(workspace),
        _unread_notice(figures.unread),
        _tiles(figures, turns),
        tag("div.split", _attention(figures), tag("div", _verdicts(turns), _warnings(figures.kinds))),
    )


@st.fragment(run_every=REDRAW_CHARTS_SECONDS)
def _show_history(store: Store, where: Filter) -> None:
    show_history((_figures(store, where, store.version) or st.rerun()).history)


def _unread_notice(total: int) -> Html | None:
    if not total:
        return None
    affected = link(filters.carried_to("conversations", finding="problem"), plural(total, "conversation"))
    return notice("warning", "A span could not be read, or a check failed, in ", affected, ". Findings may be missing.")


def _tiles(figures: Figures, turns: Counter[str]) -> Html:
    kinds, usage = figures.kinds, figures.history.usage
    errors = sum(number for kind, number in kinds.items() if KINDS[kind].severity == "error")
    unjudged = turns["cannot_judge"]
    judged, kept = turns.total() - unjudged, turns["in_view"] + turns["recalled"]
    calls, unpriced = sum(used.calls for used in usage), sum(used.calls for used in usage if used.cost is None)
    prompt, output = known_sum(used.input_tokens for used in usage), known_sum(used.output_tokens for used in usage)
    return tiles(
        tile(
            "Memory errors",
            count(errors),
            f"and {plural(sum(kinds.values()) - errors, 'warning')}",
            tone="error" if errors else None,
            href=filters.carried_to("findings"),
        ),
        tile(
            "Facts remembered",
            percent(kept, judged) if judged else count(None),
            f"{kept:,} of {plural(judged, 'question')}" if judged else "no recall question judged",
        ),
        tile(
            "Cannot judge",
            count(unjudged),
            "turns with too little to go on",
            tone="unknown" if unjudged else None,
            href=filters.carried_to("conversations", finding="unjudged"),
        ),
        tile(
            "Conversations",
            count(figures.conversations),
            plural(calls, "model call"),
            href=filters.carried_to("conversations"),
        ),
        tile("Prompt tokens", compact(prompt), f"{compact(output)} output tokens"),
        tile(
            "Cost",
            money(known_sum(used.cost for used in usage)),
            f"{plural(unpriced, 'call')} with no price" if unpriced else "at list prices",
        ),
    )


def _attention(figures: Figures) -> Html:
    findings, total = figures.attention, figures.to_review
    if not findings:
        nothing = empty_state("Nothing to review", "Findings appear here as soon as a turn has been diagnosed.")
        return card("Needs attention", nothing)
    return card(
        "Needs attention",
        map(_attention_row, findings),
        aside=link(filters.carried_to("findings"), f"Review all {total:,} →"),
    )


def _attention_row(finding: FindingRow) -> Html:
    key = ConversationKey(finding.service, finding.conversation)
    lines: list[Child] = [tag("div.line", quoted(finding.message, 240))]
    if finding.question and finding.evidence:
        said = f"Said, turn {finding.evidence_turn}" if finding.evidence_turn else "Said earlier"
        lines = [
            tag("div.line", tag("span.lead", said), quoted(finding.evidence, 200)),
            tag("div.line", tag("span.lead", f"Asked, turn {finding.turn}"), quoted(finding.question, 200)),
        ]
    return link(
        links.replay_at(finding.turn_key),
        glyph("error" if finding.severity == "error" else "warning"),
        tag(
            "div",
            tag(
                "header",
                tag("b", KINDS[finding.kind].title),
                stand_in_label(finding.model),
                tag("span.line.muted", dotted(conversation_name(key), when(finding.time_ns))),
            ),
            lines,
        ),
        look="attention",
    )


def _bar(tone: Tone, label: str, number: int, total: int, href: str | None) -> Html:
    cells = (glyph(tone), tag("span.line", label), meter(number / total, tone), right(figure(count(number))))
    return link(href, cells, look="bar") if href and number else tag("div.bar" if number else "div.bar.none", cells)


def _verdicts(turns: Counter[str]) -> Html:
    title = "Recall questions by verdict"
    if not turns:
        return card(title, empty_state("None so far", "A recall question needs something that was said earlier."))

    def listing(verdict: str) -> str | None:
        if verdict == "cannot_judge":
            return filters.carried_to("conversations", finding="unjudged")
        return filters.carried_to("findings", finding=verdict, status="any") if verdict in KINDS else None

    bars = (_bar(tone, label, turns[name], turns.total(), listing(name)) for name, (tone, label) in VERDICTS.items())
    return card(title, tag("div.bars", bars), aside=count(turns.total()))


def _warnings(kinds: dict[str, int]) -> Html:
    others = Counter({kind: number for kind, number in kinds.items() if kind not in VERDICTS})
    lines = [
        link(
            filters.carried_to("findings", finding=kind, status="any"),
            glyph(KINDS[kind].severity),
            tag("span.line", KINDS[kind].title),
            right(figure(count(number))),
            look="bar.plain",
        )
        for kind, number in others.most_common()
    ]
    return card("Health checks", tag("div.bars", lines or tag("p.muted", "No findings so far.")))

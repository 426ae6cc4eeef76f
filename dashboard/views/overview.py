"""Overview: what needs attention, then verdicts, tokens and cost. It follows the store as spans arrive."""

from collections import Counter

import streamlit as st
from msgspec.structs import replace

from ...diagnosis.kinds import KINDS
from ...tracing.conversation import ConversationKey
from ...tracing.store.rows import Filter, FindingRow, UsageRow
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
    card,
    conversation_name,
    dotted,
    empty_state,
    figure,
    glyph,
    heading,
    meter,
    model_name,
    notice,
    right,
    row,
    stand_in_label,
    table,
    tile,
    tiles,
)
from .kit.status import diagnosis_notice, follow_store
from .trends import period_for, show_trends
from .upload import is_uploading

ATTENTION_ROWS = 5
MODEL_ROWS = 20


def show(workspace: Workspace) -> None:
    store = workspace.store
    follow_store(workspace)
    # An upload's report stays up until it has been read, although the store is no longer empty.
    if not store.stats().conversations or is_uploading():
        connect.show(workspace, waiting=True)
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        source = "Sample conversations, recorded with the offline stand-in model." if workspace.is_demo else None
        draw(heading("Overview", tag("span.live", "Live"), source))
        where = filters.filter_controls(store)
    span = store.time_range(where)
    if span is None:
        draw(filters.nothing_matches())
        return
    period = period_for(*span)
    usage, verdicts = store.usage(where, period), store.verdicts(where, period)
    turns = Counter[str]()
    for counted in verdicts:
        turns[counted.verdict] += counted.turns
    kinds = store.finding_counts(where)
    draw(
        diagnosis_notice(workspace),
        _unread_notice(store, where),
        _tiles(store.conversations(where, limit=1)[1], kinds, turns, usage),
        tag("div.split", _attention(store, where), tag("div", _verdicts(turns), _warnings(kinds))),
    )
    show_trends(usage, verdicts, span, period)
    draw(_by_model(usage))


def _filtered(path: str, **changes: str | None) -> str:
    return links.page(path, **filters.carried() | changes)


def _unread_notice(store: Store, where: Filter) -> Html | None:
    total = store.conversations(replace(where, finding="problem"), limit=1)[1]
    if not total:
        return None
    affected = link(_filtered("conversations", finding="problem"), plural(total, "conversation"))
    return notice("warning", "A span could not be read, or a check failed, in ", affected, ". Findings may be missing.")


def _tiles(conversations: int, kinds: dict[str, int], turns: Counter[str], usage: list[UsageRow]) -> Html:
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
            href=_filtered("findings"),
        ),
        tile(
            "Facts remembered",
            percent(kept, judged) if judged else count(None),
            f"{kept:,} of {plural(judged, 'recall question')}" if judged else "no recall question judged",
        ),
        tile(
            "Cannot judge",
            count(unjudged),
            "turns with too little to go on",
            tone="unknown" if unjudged else None,
            href=_filtered("conversations", finding="unjudged"),
        ),
        tile("Conversations", count(conversations), plural(calls, "model call"), href=_filtered("conversations")),
        tile("Prompt tokens", compact(prompt), f"{compact(output)} output tokens"),
        tile(
            "Cost",
            money(known_sum(used.cost for used in usage)),
            f"{plural(unpriced, 'call')} with no price" if unpriced else "at list prices",
        ),
    )


def _attention(store: Store, where: Filter) -> Html:
    findings, total = store.findings(where, mark="open", limit=ATTENTION_ROWS)
    if not findings:
        nothing = empty_state("Nothing to review", "Findings appear here as soon as a turn has been diagnosed.")
        return card("Needs attention", nothing)
    return card(
        "Needs attention", map(_attention_row, findings), aside=link(_filtered("findings"), f"Review all {total:,} →")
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
            return _filtered("conversations", finding="unjudged")
        return _filtered("findings", finding=verdict, status="any") if verdict in KINDS else None

    bars = (_bar(tone, label, turns[name], turns.total(), listing(name)) for name, (tone, label) in VERDICTS.items())
    return card(title, tag("div.bars", bars), aside=count(turns.total()))


def _warnings(kinds: dict[str, int]) -> Html:
    others = Counter({kind: number for kind, number in kinds.items() if kind not in VERDICTS})
    lines = [
        link(
            _filtered("findings", finding=kind, status="any"),
            glyph(KINDS[kind].severity),
            tag("span.line", KINDS[kind].title),
            right(figure(count(number))),
            look="bar.plain",
        )
        for kind, number in others.most_common()
    ]
    return card("Health checks", tag("div.bars", lines or tag("p.muted", "No findings so far.")))


def _by_model(usage: list[UsageRow]) -> Html:
    groups: dict[tuple[str, str | None], list[UsageRow]] = {}
    for used in usage:
        groups.setdefault((used.service, used.model), []).append(used)
    busiest = sorted(groups.items(), key=lambda group: -sum(used.calls for used in group[1]))[:MODEL_ROWS]
    rows = (
        row(
            link(_filtered("conversations", service=service), quoted(service, 80), look="line.whole-row"),
            tag("div.line", model_name(model)),
            right(figure(count(sum(used.calls for used in group)))),
            right(figure(count(known_sum(used.input_tokens for used in group)))),
            right(figure(count(known_sum(used.output_tokens for used in group)))),
            right(figure(money(known_sum(used.cost for used in group)))),
        )
        for (service, model), group in busiest
    )
    figures = [(right(title), 140) for title in ("Model calls", "Prompt tokens", "Output tokens", "Cost")]
    aside = f"the {MODEL_ROWS} busiest of {len(groups):,}" if len(groups) > MODEL_ROWS else None
    return card("By service and model", table([("Service", None), ("Model", None), *figures], rows), aside=aside)

"""Findings: read the evidence in place, confirm or dismiss, and export."""

from typing import Literal

import streamlit as st

from ...diagnosis.kinds import KINDS
from ...tracing.conversation import ConversationKey
from ...tracing.exporting import findings_csv
from ...tracing.store.rows import EVERYTHING, FindingRow, Mark
from .. import links
from ..workspace import Workspace
from .alerts import show_alerts
from .kit import address, filters
from .kit.figures import plural, when
from .kit.markup import Child, Html, draw, link, quoted, tag
from .kit.paging import fetch_page, pager
from .kit.parts import badge, conversation_name, dotted, empty_state, excerpt, heading, stand_in_label, tabs
from .kit.status import diagnosis_notice, explain_if_empty

PAGE_SIZE = 20
VIEWS = {"findings": "Findings", "alerts": "Alerts sent"}
Status = Literal["open", "confirmed", "dismissed", "any"]
STATUSES: dict[Status, str] = {
    "open": "To review",
    "confirmed": "Confirmed",
    "dismissed": "Dismissed",
    "any": "Any status",
}


def show(workspace: Workspace) -> None:
    view = address.one_of("view", VIEWS)
    draw(
        heading("Findings and alerts", "Confirm what is real and dismiss what is not. Marks survive a new diagnosis."),
        tabs("view", VIEWS, view),
        diagnosis_notice(workspace),
    )
    if view == "alerts":
        show_alerts(workspace)
    elif not explain_if_empty(workspace):
        _show_findings(workspace)


def _show_findings(workspace: Workspace) -> None:
    store = workspace.store
    with st.container(horizontal=True, gap="xsmall"):
        where = filters.filter_controls(store, ("q", "user", "finding"))
        status = address.choice("Status", "status", STATUSES, width=135)
        rows, position = fetch_page(
            lambda limit, offset: store.findings(where, mark=status, limit=limit, offset=offset), PAGE_SIZE
        )
        st.download_button(
            "Export CSV",
            lambda: findings_csv(store.findings(where, mark=status, limit=None)[0]).encode("utf-8-sig"),
            "findings.csv",
            "text/csv",
            on_click="ignore",
            disabled=not rows,
        )
    if rows:
        total = tag("p.muted", f"{plural(position.total, 'finding')}, errors first")
        draw(total, map(_finding, rows), pager(position))
    elif where != EVERYTHING:
        draw(filters.nothing_matches())
    else:
        unjudged = link(links.page("conversations", finding="unjudged"), "turns that could not be judged")
        every = link(address.here(status="any"), "findings of any status")
        draw(empty_state("No findings with this status", "See ", every, ", or check for ", unjudged, "."))


def _finding(finding: FindingRow) -> Html:
    key = ConversationKey(finding.service, finding.conversation)
    evidence_turn = f"Turn {finding.evidence_turn}" if finding.evidence_turn else "Earlier"
    quotes = [
        excerpt(f"{evidence_turn} · evidence", finding.evidence),
        excerpt(f"Turn {finding.turn} · question", finding.question),
        excerpt(f"Turn {finding.turn} · answer", finding.answer) if finding.question else None,
    ]
    return tag(
        "article.card.finding",
        tag(
            "header",
            badge("error" if finding.severity == "error" else "warning", finding.severity),
            tag("h2", link(links.replay_at(finding.turn_key), KINDS[finding.kind].title)),
            tag("span.chip.mark", finding.mark) if finding.mark else None,
            stand_in_label(finding.model),
            tag(
                "span.line.muted",
                dotted(conversation_name(key), when(finding.time_ns), f"confidence {finding.confidence:.0%}"),
            ),
        ),
        tag("p", quoted(finding.message, 600)),
        tag("div.quotes", quotes) if any(quotes) else None,
        tag("p", tag("b", "Fix: "), quoted(finding.fix, 600)) if finding.fix else None,
        tag("footer", _next_steps(finding, key), tag("span.spacer"), _marking(finding)),
    )


def _next_steps(finding: FindingRow, key: ConversationKey) -> Child:
    replay = link(links.replay_at(finding.turn_key), f"Replay turn {finding.turn} →")
    if finding.kind not in ("unasked_search", "search_miss"):
        return replay
    window = link(links.window_lab(key), "Price a larger window →")
    return replay, window, link(links.search_lab(key, finding.turn), "Compare rankers →")


def _marking(finding: FindingRow) -> Child:
    def button(label: str, mark: Mark | None) -> Html:
        return tag("button.button", label, data_finding=finding.key, data_mark=mark)

    return button("Reopen", None) if finding.mark else (button("Confirm", "confirmed"), button("Dismiss", "dismissed"))

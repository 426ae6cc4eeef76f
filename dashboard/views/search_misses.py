"""The Search lab over many conversations: how many missed searches each ranker would have fixed."""

from collections.abc import Iterator

import streamlit as st
from msgspec.structs import replace

from ...diagnosis.findings import Diagnosed
from ...diagnosis.recall import DiagnosisSettings
from ...diagnosis.search_lab import MissesFixed, misses_fixed
from ...memory.embedding import Embedder, local_embedder
from ...tracing.conversation import ConversationKey
from ...tracing.store.rows import Filter, FindingRow
from .. import links
from ..workspace import Workspace
from .kit import filters
from .kit.figures import count, percent, plural
from .kit.markup import Html, draw, link, quoted, tag
from .kit.paging import fetch_page, pager
from .kit.parts import card, conversation_name, empty_state, figure, meter, right, row, table

PAGE_SIZE = 20
UNASKED_UP_TO = 5
"""So few conversations are replayed without waiting for a click."""
FIXED = "Misses that each ranker would have fixed"
RANKER_TITLES = {
    "hybrid": ("Hybrid", "Words and meaning together; the built-in agent's default"),
    "bm25": ("BM25", "Stemmed words, with rare ones counting more"),
    "embedding": ("Embedding", "Meaning, by a local sentence model"),
    "keyword": ("Keyword", "Counts whole words shared with the query"),
}


def embedder_of(workspace: Workspace) -> Embedder:
    return local_embedder(workspace.config.section("diagnosis", DiagnosisSettings).model)


def show_misses(workspace: Workspace) -> None:
    store = workspace.store
    with st.container(horizontal=True, gap="xsmall"):
        where = replace(filters.filter_controls(store, ("q", "user", "window")), finding="search_miss")
    misses, position = fetch_page(lambda limit, offset: store.findings(where, limit=limit, offset=offset), PAGE_SIZE)
    if not misses:
        advice = "A miss is a search whose results lacked the fact. None was found in the conversations that match."
        draw(empty_state("No missed searches", advice))
        return
    _show_fixed(workspace, where, position.total)
    columns = (
        ("Question", None),
        ("Evidence that the search missed", None),
        ("Conversation", 300),
        (right("Turn"), 60),
    )
    draw(card(f"Missed searches: {position.total:,}", table(columns, map(_miss, misses))), pager(position))


def _show_fixed(workspace: Workspace, where: Filter, misses: int) -> None:
    total = workspace.store.conversations(where, limit=0)[1]
    asked = repr((filters.carried_to("search-lab"), misses, total))
    held: tuple[str, MissesFixed] | None = st.session_state.get("misses_fixed")
    slot = st.empty()
    if held is None or held[0] != asked:
        if total > UNASKED_UP_TO:
            with slot.container(horizontal=True, border=True, vertical_alignment="center"):
                draw(tag("div", tag("h2", FIXED), tag("p.muted", "Runs each of the agent's queries again, locally.")))
                if not st.button(f"Try them on {plural(total, 'conversation')}", type="primary"):
                    return

        def opened() -> Iterator[Diagnosed]:
            for done, summary in enumerate(workspace.store.conversations(where, limit=total)[0]):
                slot.progress(done / total, f"Searching again in conversation {done + 1:,} of {total:,}…")
                if diagnosed := workspace.open(summary.key):
                    yield diagnosed

        held = st.session_state["misses_fixed"] = asked, misses_fixed(opened(), embedder_of(workspace))
    with slot:
        draw(_fixed(held[1]))


def _fixed(result: MissesFixed) -> Html:
    left_out = f"Left out: {result.not_replayable:,} with no recorded query, or with the fact in another conversation."
    if not result.misses:
        return card(FIXED, tag("p.muted", "None can be run again. ", left_out))
    rows = (
        row(
            tag("b", RANKER_TITLES[ranker][0]),
            tag("span.muted", RANKER_TITLES[ranker][1]),
            meter(fixed / result.misses, "ok"),
            right(f"{fixed:,} of {result.misses:,} ({percent(fixed, result.misses)})"),
        )
        for ranker, fixed in sorted(result.fixed.items(), key=lambda item: -item[1])
    )
    columns = (("Ranker", 130), ("Ranks by", None), ("Fixed", 380), ("", 170))
    return card(
        FIXED, table(columns, rows), aside=left_out if result.not_replayable else "with the agent's own queries"
    )


def _miss(miss: FindingRow) -> Html:
    key = ConversationKey(miss.service, miss.conversation)
    return row(
        link(links.search_lab(key, miss.turn), quoted(miss.question or miss.message, 160), look="line.whole-row"),
        tag("span.line", quoted(miss.evidence, 160)) if miss.evidence else tag("span.absent", "not recorded"),
        tag("span.line.muted", conversation_name(key)),
        right(figure(count(miss.turn))),
    )

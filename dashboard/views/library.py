"""Library: the skills and workflows that agents have stored, and what reusing them has saved."""

import streamlit as st

from ...tracing.conversation import ConversationKey
from ...tracing.store.rows import LibraryRow
from .. import links
from ..workspace import Workspace
from .kit import address
from .kit.figures import count, known_sum
from .kit.markup import Child, Html, clip, draw, link, quoted, tag
from .kit.paging import pager, slice_page
from .kit.parts import (
    badge,
    card,
    chip,
    code,
    empty_state,
    figure,
    heading,
    right,
    row,
    stand_in_label,
    table,
    tile,
    tiles,
)

PAGE_SIZE = 25
LIBRARIES = {"all": "Skills and workflows", "skill": "Skills", "workflow": "Workflows"}
COLUMNS = (("Name", None), ("Origin", 330), ("Checks", 200), (right("Reuses"), 80), (right("Calls saved"), 110))


def show(workspace: Workspace) -> None:
    samples = " These samples come from the offline stand-in, with scripted skill code." if workspace.is_demo else None
    draw(heading("Library", "Skills and workflows that agents built, checked and kept for the next task.", samples))
    items = workspace.store.library()
    if not items:
        how = ("They appear once an agent stores one. Try ", code("pagefault skills --help"), " or ")
        draw(empty_state("No skills or workflows yet", how, code("pagefault workflows --help"), "."))
        return
    with st.container(horizontal=True, gap="xsmall"):
        text = address.search_box("Search names and descriptions", "q").casefold()
        library = address.choice("Kind", "kind", LIBRARIES, width=190)
        service = address.optional("Service", "service", {item.service: item.service for item in items})
    items = [
        item
        for item in items
        if library in ("all", item.library)
        and service in (None, item.service)
        and text in f"{item.name} {item.description or ''}".casefold()
    ]
    if not items:
        draw(empty_state("Nothing matches", link(links.page("library"), "Clear the filters"), " to see them all."))
        return
    shown, position = slice_page(items, PAGE_SIZE)
    draw(_totals(items), card("Most reused first", table(COLUMNS, map(_row, shown))), pager(position))


def _totals(items: list[LibraryRow]) -> Html:
    kept = [item.library for item in items if not item.discarded]
    return tiles(
        tile("Skills", count(kept.count("skill")), "functions kept for reuse"),
        tile("Workflows", count(kept.count("workflow")), "templates from successful runs"),
        tile("Discarded", count(len(items) - len(kept)), "failed a check, or went stale"),
        tile("Reuses", count(sum(item.reuses for item in items)), "in place of building anew"),
        tile("Model calls saved", count(known_sum(item.calls_saved for item in items)), "as the agents reckoned it"),
    )


def _row(item: LibraryRow) -> Html:
    name = tag("b.mono", quoted(item.name, 80))
    source = "Source" if item.library == "skill" else "Steps"
    discarded = badge("warning", "discarded") if item.discarded else None
    return row(
        (
            tag("div.badges", name, chip(item.library), discarded, stand_in_label(item.model)),
            tag("div.muted", quoted(item.description, 240)) if item.description else None,
            tag("details", tag("summary", source), tag("pre", clip(item.body, 6000))) if item.body else None,
        ),
        (_origin(item), tag("div.line.muted", tag("span.mono", quoted(item.service, 60)))),
        tag(
            "div.badges",
            badge("ok", f"{item.checks_passed:,} passed") if item.checks_passed else None,
            badge("error", f"{item.checks_failed:,} failed") if item.checks_failed else None,
            None if item.checks_passed or item.checks_failed else badge("unknown", "none recorded"),
        ),
        right(figure(count(item.reuses))),
        right(figure(count(item.calls_saved if item.reuses else 0))),
    )


def _origin(item: LibraryRow) -> Child:
    if item.origin is None:
        return tag("span.absent", "A seed, or stored before tracing began")
    replay = links.replay(ConversationKey(item.service, item.origin))
    return link(replay, quoted(item.origin_task or item.origin, 160), look="line")

"""Conversations: search, filter, sort and page through everything recorded."""

import streamlit as st

from ...tracing.store.rows import ConversationRow, Order
from .. import links
from ..workspace import Workspace
from .kit import address, filters
from .kit.figures import count, known_sum, money, plural, when
from .kit.markup import Html, clip, draw, link, quoted, tag
from .kit.paging import fetch_page, pager
from .kit.parts import (
    badge,
    card,
    conversation_name,
    dotted,
    figure,
    heading,
    model_name,
    right,
    row,
    table,
)
from .kit.status import diagnosis_notice, explain_if_empty, redraw_on_change

PAGE_SIZE = 50
ORDERS: dict[Order, str] = {
    "newest": "Newest first",
    "oldest": "Oldest first",
    "errors": "Most errors",
    "turns": "Most turns",
    "tokens": "Most tokens",
    "cost": "Highest cost",
}
COLUMNS = (
    ("Conversation", None),
    ("Memory", 172),
    ("Window", 104),
    ("Model", 196),
    (right("Turns"), 56),
    (right("Tokens"), 84),
    (right("Cost"), 90),
    (right("Last active"), 108),
)


def show(workspace: Workspace) -> None:
    store, version = workspace.store, workspace.store.version
    unfinished = diagnosis_notice(workspace)
    draw(heading("Conversations", "Open one to replay what the agent saw at each turn."), unfinished)
    if explain_if_empty(workspace):
        return
    with st.container(horizontal=True, gap="xsmall"):
        where = filters.filter_controls(store, ("q", "user", "finding", "window"), filters.FINDINGS | filters.UNJUDGED)
        order = address.choice("Sort", "sort", ORDERS, width=140)
    rows, position = fetch_page(lambda limit, offset: store.conversations(where, order, limit, offset), PAGE_SIZE)
    if rows:
        lab = link(filters.carried_to("window-lab"), "Try other windows on these →")
        draw(card(plural(position.total, "conversation"), table(COLUMNS, map(_row, rows)), aside=lab), pager(position))
    else:
        draw(filters.nothing_matches())
    if unfinished:
        redraw_on_change(workspace, version)


def _row(conversation: ConversationRow) -> Html:
    title = quoted(conversation.title, 160) if conversation.title else tag("span.absent", "No text recorded")
    user = ("user ", quoted(conversation.user, 40)) if conversation.user else None
    return row(
        (
            link(links.replay(conversation.key), title, look="line.whole-row"),
            tag("div.line.muted", dotted(conversation_name(conversation.key), user)),
        ),
        tag("div.badges", _health(conversation)),
        conversation.window or tag("span.absent", "none seen", title="No limit was stated, and none could be inferred"),
        tag("div.line", model_name(conversation.model)),
        right(figure(count(conversation.turns))),
        right(figure(count(known_sum((conversation.input_tokens, conversation.output_tokens))))),
        right(figure(money(conversation.cost))),
        right(tag("span.muted", when(conversation.end_ns))),
    )


def _health(conversation: ConversationRow) -> list[Html]:
    badges: list[Html] = []
    if conversation.errors:
        badges.append(badge("error", plural(conversation.errors, "error")))
    if conversation.warnings:
        badges.append(badge("warning", plural(conversation.warnings, "warning")))
    if conversation.unjudged_turns:
        badges.append(badge("unknown", f"cannot judge {plural(conversation.unjudged_turns, 'turn')}"))
    if conversation.problem:
        badges.append(badge("unknown", "partly unread", clip(conversation.problem, 300)))
    if not conversation.diagnosed:
        badges.append(badge("unknown", "diagnosis pending"))
    return badges or [badge("ok", "no findings")]

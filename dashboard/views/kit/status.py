"""What a page must say about the store itself, and keeping a page up to date with it."""

import streamlit as st

from ... import links
from ...workspace import Workspace
from .figures import plural
from .markup import Html, link, quoted, tag
from .parts import empty_state, notice

POLL_SECONDS = 2


def diagnosis_notice(workspace: Workspace) -> Html | None:
    """Shown wherever a lack of findings could pass for health."""
    if workspace.diagnosis_problem:
        problem = quoted(workspace.diagnosis_problem, 800)
        return notice("warning", tag("b", "Diagnosis is paused. "), "Spans are still stored. ", problem)
    if pending := workspace.store.stats().pending:
        waiting = tag("b", f"Diagnosing {plural(pending, 'conversation')}. ")
        return notice("unknown", waiting, "Findings and figures are incomplete until that is done.")
    return None


def nothing_recorded() -> Html:
    connect, chat = link(links.page("connect"), "Connect an agent or upload a file"), link(links.page("chat"), "chat")
    return empty_state("No conversations yet", connect, ", or ", chat, " with the built-in agent.")


def follow_store(workspace: Workspace) -> None:
    """Redraws the page when the store has changed, and does nothing else meanwhile. Call it before reading."""
    drawn = workspace.store.version, workspace.diagnosis_problem
    just_drawn = True

    @st.fragment(run_every=POLL_SECONDS)
    def watch() -> None:
        nonlocal just_drawn
        if not just_drawn and (workspace.store.version, workspace.diagnosis_problem) != drawn:
            st.rerun()
        just_drawn = False

    with st.container(key="watch"):
        watch()

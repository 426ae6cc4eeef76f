"""What a page must say about the store itself, and keeping a page up to date with it."""

import streamlit as st

from ... import links
from ...workspace import Workspace
from . import address
from .figures import plural
from .markup import Html, draw, link, quoted, tag
from .parts import empty_state, notice

POLL_SECONDS = 2


def problem_notice(workspace: Workspace) -> Html | None:
    if not (problem := workspace.diagnosis_problem):
        return None
    return notice("warning", tag("b", "Diagnosis is paused. "), "Spans are still stored. ", quoted(problem, 800))


def backlog(workspace: Workspace) -> str | None:
    pending = workspace.store.stats().pending
    return f"Not yet diagnosed: {plural(pending, 'conversation')}. The figures are incomplete." if pending else None


def diagnosis_notice(workspace: Workspace) -> Html | None:
    """Shown wherever a lack of findings could pass for health."""
    if workspace.diagnosis_problem or not (waiting := backlog(workspace)):
        return problem_notice(workspace)
    return notice("unknown", waiting, " ", link(address.here(page=address.value("page")), "Refresh"))


def explain_if_empty(workspace: Workspace) -> bool:
    """While the store holds no conversation, says what to do and waits for one."""
    version = workspace.store.version
    if workspace.store.stats().conversations:
        return False
    connect, chat = link(links.page("connect"), "Connect an agent or upload a file"), link(links.page("chat"), "chat")
    draw(empty_state("No conversations yet", connect, ", or ", chat, " with the built-in agent."))
    redraw_on_change(workspace, version)
    return True


def redraw_on_change(workspace: Workspace, version: int) -> None:
    """`version` is the store's, from before the page read it."""
    problem, first_run = workspace.diagnosis_problem, True

    @st.fragment(run_every=POLL_SECONDS)
    def watch() -> None:
        nonlocal first_run
        # The first run is part of drawing the page, which under steady traffic would otherwise start over for ever.
        if not first_run and (workspace.store.version, workspace.diagnosis_problem) != (version, problem):
            st.rerun()
        first_run = False

    with st.container(key="watch"):
        watch()

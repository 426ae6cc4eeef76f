"""The /replay page. Python finds the conversation and hands it over; all else happens in the browser."""

import msgspec
import streamlit as st

from ...tracing.store.rows import ConversationRow, Filter
from ...tracing.store.store import Store
from .. import links
from ..views.kit.markup import draw, link
from ..views.kit.parts import empty_state
from ..views.kit.picker import addressed
from ..views.kit.status import POLL_SECONDS
from ..workspace import Workspace
from .bundle import script, styles
from .view_model import view_model


def show(workspace: Workspace) -> None:
    def version() -> tuple[ConversationRow | None, str | None]:
        return _addressed_row(workspace.store), workspace.diagnosis_problem

    row, problem = shown = version()
    if row and (diagnosed := workspace.open(row.key)):
        model = view_model(diagnosed, workspace.store.marks(row.key)) | {"diagnosis_problem": problem}
        replay = st.components.v2.component("replay", js=script("dashboard"), css=styles())
        replay(key="replay", data=msgspec.json.encode(model))
    else:
        _explain_absence()

    # Only this conversation is watched, and the front end takes new data in place, so the reader is not moved.
    @st.fragment(run_every=POLL_SECONDS)
    def watch() -> None:
        if version() != shown:
            st.rerun()

    with st.container(key="watch"):
        watch()


def _addressed_row(store: Store) -> ConversationRow | None:
    if "at" not in st.query_params:
        return addressed(store)
    key = store.locate(st.query_params["at"])
    rows = store.conversations(Filter(service=key.service, id=key.id), limit=1)[0] if key else []
    return rows[0] if rows else None


def _explain_absence() -> None:
    choose = link(links.page("conversations"), "Choose a conversation")
    if "at" in st.query_params or "id" in st.query_params:
        why = "It may have been pruned. If its spans are still on the way, it will appear here. "
        draw(empty_state("This conversation is not in the store", why, choose, "."))
    else:
        draw(empty_state("Nothing to replay", choose, " to step through its model calls."))

"""The /replay page. Python finds the conversation and hands it over; all else happens in the browser."""

import msgspec
import streamlit as st
from streamlit.components.v2 import component

from ...tracing.store.rows import ConversationRow, Filter
from ...tracing.store.store import Store
from .. import links
from ..views.kit import address
from ..views.kit.markup import draw, link
from ..views.kit.parts import empty_state
from ..views.kit.picker import not_found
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
        replay = component("replay", js=script("dashboard"), css=styles())
        replay(key="replay", data=msgspec.json.encode(model))
    elif address.value("at") or address.value("id"):
        draw(not_found())
    else:
        choose = link(links.page("conversations"), "Choose a conversation")
        draw(empty_state("Nothing to replay", choose, " to step through its model calls."))

    # Only this conversation is watched, and the front end takes new data in place, so the reader is not moved.
    @st.fragment(run_every=POLL_SECONDS)
    def watch() -> None:
        if version() != shown:
            st.rerun()

    with st.container(key="watch"):
        watch()


def _addressed_row(store: Store) -> ConversationRow | None:
    service, id = address.value("service"), address.value("id")
    if at := address.value("at"):
        key = store.locate(at)
        service, id = (key.service, key.id) if key else (None, None)
    rows = store.conversations(Filter(service=service, id=id), limit=1)[0] if id else []
    return rows[0] if rows else None

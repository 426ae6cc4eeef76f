"""Connect: how to point an agent at this server, and uploading files. An empty dashboard shows it too."""

import streamlit as st

from ...tracing.recipes import DEFAULT_URL, recipes
from .. import links
from ..workspace import Workspace
from .kit import address
from .kit.figures import plural
from .kit.markup import Html, draw, link, tag
from .kit.parts import code, heading, notice
from .kit.status import diagnosis_notice
from .upload import show_upload


def show(workspace: Workspace, *, waiting: bool = False) -> None:
    """`waiting` says that the page stands in for an empty Overview, which will replace it."""
    if waiting:
        subtitle = tag("span.live", "Waiting for spans"), "The Overview appears with the first conversation."
        draw(heading("Connect your agent", subtitle), _unusable_spans(workspace))
    else:
        draw(heading("Connect", "Point the exporter that you already have at this server, or drop in a file."))
    sending, uploading = st.columns([2, 1], border=True)
    with sending:
        _show_recipes(workspace)
    with uploading:
        show_upload(workspace)
        chat = link(links.page("chat"), "Chat with the built-in agent")
        advice = chat, ", or run ", code("pagefault demo"), " for sample conversations. Neither needs a key."
        draw(tag("div", tag("h2", "Nothing to connect yet?"), tag("p.muted", advice)))


def _unusable_spans(workspace: Workspace) -> Html | None:
    stats = workspace.store.stats()
    if workspace.diagnosis_problem or stats.pending or not stats.spans:
        return diagnosis_notice(workspace)
    return notice(
        "warning",
        f"{plural(stats.spans, 'span')} arrived, but none describes a model call. Try a recipe below.",
    )


def _show_recipes(workspace: Workspace) -> None:
    draw(tag("div", tag("h2", "Send traces"), tag("p.muted", "Already on OpenTelemetry? One setting is enough.")))
    if workspace.is_demo:
        draw(notice("info", "This is the demo's own store. For real traces, run ", code("pagefault serve"), "."))
    url = DEFAULT_URL if workspace.is_demo else workspace.url
    token = (
        '\nexport OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20$PAGEFAULT_TOKEN"' if workspace.needs_token else ""
    )
    st.code(f"export OTEL_EXPORTER_OTLP_ENDPOINT={url}{token}", language=None)
    by_title = {recipe.title: recipe for recipe in recipes(url)}
    with st.container(horizontal=True, vertical_alignment="center"):
        draw(tag("p.muted", "Otherwise, start from a recipe."))
        recipe = by_title[address.choice("Framework", "recipe", {title: title for title in by_title}, width=260)]
    st.code(recipe.install, language=None, wrap_lines=True)
    st.code(recipe.code, language=recipe.language, wrap_lines=True)

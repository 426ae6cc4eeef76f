"""The dashboard's script: the frame around every page, and the menu."""

import logging
from functools import partial
from importlib import import_module
from pathlib import Path

import streamlit as st
from streamlit.components.v2 import component

from ..memory.errors import PagefaultError
from .views.kit import address
from .views.kit.markup import draw, quoted
from .views.kit.parts import notice
from .workspace import Workspace

log = logging.getLogger(__name__)

STATIC = Path(__file__).with_name("static")

# Title, address and module. A page's module is imported on its first visit, so none pays for another's libraries.
PAGES = (
    ("Overview", "", ".views.overview"),
    ("Conversations", "conversations", ".views.conversations"),
    ("Findings", "findings", ".views.findings"),
    ("Window lab", "window-lab", ".views.window_lab"),
    ("Search lab", "search-lab", ".views.search_lab"),
    ("Library", "library", ".views.library"),
    ("Chat", "chat", ".views.chat"),
    ("Connect", "connect", ".views.connect"),
    ("Replay", "replay", ".replay.page"),
)


def show_dashboard(workspace: Workspace) -> None:
    pages = [
        st.Page(
            partial(_show_page, module, workspace),
            title=title,
            url_path=path or "overview",
            default=not path,
            visibility="hidden" if path == "replay" else "visible",
        )
        for title, path, module in PAGES
    ]
    page = st.navigation(pages, position="top")
    address.apply_changes(page.url_path)
    st.set_page_config(page_title=f"{page.title} · pagefault", page_icon=_asset("icon.svg"), layout="wide")
    st.logo(_asset("logo.svg"), size="large")
    _mount_shell(workspace)
    page.run()


def _show_page(module: str, workspace: Workspace) -> None:
    try:
        import_module(module, __package__).show(workspace)
    except PagefaultError as error:
        draw(notice("error", quoted(str(error), 800)))
    except Exception:
        log.exception("a page failed")
        draw(notice("error", "This page could not be drawn. The server's log has the cause; your traces are unharmed."))


def _asset(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def _mount_shell(workspace: Workspace) -> None:
    """Loads the style sheet, and the script that follows links without a reload and reports marks on findings."""

    def mark() -> None:
        clicked = st.session_state["shell"]["mark"]
        if clicked and clicked["mark"] in ("confirmed", "dismissed", None):
            workspace.store.mark(clicked["finding"], clicked["mark"])

    shell = component("shell", css=_asset("pages.css"), js=_asset("shell.js"), isolate_styles=False)
    shell(key="shell", on_mark_change=mark)

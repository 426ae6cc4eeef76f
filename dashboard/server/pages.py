"""Streamlit as an ASGI application, with settings that are safe for private conversations."""

from collections.abc import Sequence

import streamlit as st
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.web import bootstrap

from ..app import show_dashboard
from ..theme import STREAMLIT_THEME
from ..workspace import Workspace

MAX_UPLOAD_MB = 200

_OPTIONS: dict[str, object] = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "global.developmentMode": False,
    "logger.level": "error",
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,  # a full collection after each rerun would stall ingest
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.enableStaticServing": False,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": MAX_UPLOAD_MB,
}


def streamlit_app(workspace: Workspace, routes: Sequence[Route], host: str, port: int) -> ASGIApp:
    def script() -> None:
        show_dashboard(workspace)

    bootstrap.load_config_options({**_OPTIONS, **STREAMLIT_THEME, "server.address": host, "server.port": port})
    pages = st.App(script)
    # Ahead of Streamlit's middleware, whose sessions and compression only slow the API down.
    router = Router(routes, redirect_slashes=False, default=pages)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        await (router if scope["type"] == "http" else pages)(scope, receive, send)

    return app

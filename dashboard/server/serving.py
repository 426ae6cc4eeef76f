"""Starts and stops the server: one process that owns the store and serves OTLP, the API and the pages on one port."""

import logging
import os
import signal
import socket
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from msgspec import json

from ...diagnosis.alerts.alerter import Alerter
from ...memory.errors import PagefaultError
from ...tracing.address import ServerAddress, address_path, read_address
from ...tracing.config import Config
from ..workspace import Workspace
from .api import api_routes
from .chores import running_chores
from .client import open_or_reach, running_server
from .guard import Guard, is_loopback, new_owner_token
from .otlp_http import Receiver
from .pages import streamlit_app

OTLP_HTTP_PORT, OTLP_GRPC_PORT = 4318, 4317
_SHUTDOWN_SECONDS = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ServerSettings:
    store: Path
    config: Config
    host: str = "127.0.0.1"
    port: int = OTLP_HTTP_PORT
    grpc_port: int | None = None
    """None for the standard port, if the HTTP port is the standard one too and the extra is installed."""
    token: str | None = None
    public_url: str | None = None
    alert_urls: Sequence[str] = ()
    is_demo: bool = False


def serve(settings: ServerSettings, on_ready: Callable[[Workspace, str], None]) -> None:
    """Returns once stopped by Ctrl-C or SIGTERM, with everything that it acknowledged in the file."""
    if not is_loopback(settings.host) and not settings.token:
        raise PagefaultError(
            f"listening on {settings.host} would open your conversations to the network; set PAGEFAULT_TOKEN first"
        )
    with ExitStack() as running:
        _refuse_second_server(settings.store)
        listener = running.enter_context(_listen(settings.host, settings.port))
        address = ServerAddress(_local_url(listener), new_owner_token())
        workspace = running.enter_context(closing(_open(settings, (settings.public_url or address.url).rstrip("/"))))
        alerter = Alerter(workspace.store, settings.config, settings.alert_urls, workspace.url)
        running.callback(alerter.close)
        running.enter_context(running_chores(workspace, alerter))
        if stop_grpc := _start_grpc(workspace, settings):
            running.callback(stop_grpc)
        routes = [*Receiver(workspace).routes(), *api_routes(workspace)]
        app = streamlit_app(workspace, routes, settings.host, listener.getsockname()[1])
        guarded = Guard(app, settings.token, address.token, workspace.url, workspace.counters.add_refusal)
        server = uvicorn.Server(
            uvicorn.Config(
                guarded,
                log_config=None,
                log_level="error",
                server_header=False,
                proxy_headers=False,
                timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            )
        )
        # uvicorn raises the signal again once it has stopped, which by default would skip closing the store.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        running.callback(address_path(settings.store).unlink, missing_ok=True)
        address_path(settings.store).touch(0o600)
        address_path(settings.store).write_bytes(json.encode(address))
        on_ready(workspace, address.url)
        server.run([listener])


def _already_served(store: Path) -> PagefaultError:
    address = read_address(store)
    where = f" at {address.url}" if address else ""
    return PagefaultError(f"another pagefault server has {store} open{where}; use that one, or another --db")


def _refuse_second_server(store: Path) -> None:
    """Comes before the port is tried, since a busy port would be the less helpful thing to hear."""
    if remote := running_server(store):
        remote.close()
        raise _already_served(store)


def _open(settings: ServerSettings, url: str) -> Workspace:
    opened = open_or_reach(
        settings.store,
        lambda: Workspace(
            settings.store, settings.config, url=url, is_demo=settings.is_demo, needs_token=bool(settings.token)
        ),
    )
    if not isinstance(opened, Workspace):
        raise _already_served(settings.store)
    return opened


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise PagefaultError(f"cannot listen on {host} port {port}: {cause}; choose another --port") from error
    # Inherited by each connection. Without it a small reply on a kept-alive connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _start_grpc(workspace: Workspace, settings: ServerSettings) -> Callable[[], None] | None:
    asked = settings.grpc_port is not None
    if not asked and (settings.port != OTLP_HTTP_PORT or not find_spec("grpc")):
        return None
    if not find_spec("grpc"):
        raise PagefaultError("OTLP/gRPC needs the `grpc` extra: in a checkout, run pip install '.[grpc]'")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # it would report a busy port in its own words too
    from .grpc import start_grpc

    try:
        return start_grpc(workspace, settings.host, settings.grpc_port or OTLP_GRPC_PORT, settings.token)
    except PagefaultError as error:
        if asked:
            raise
        log.warning("not accepting OTLP/gRPC: %s", error)
        return None

"""`pagefault serve`"""

import os
from pathlib import Path

import click

from . import options


def open_browser(url: str) -> None:
    """On a thread, since some launchers do not return until the browser is closed."""
    import threading
    import webbrowser

    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()


def _web_address(_context: click.Context, _parameter: click.Parameter, url: str | None) -> str | None:
    if url is not None and not url.lower().startswith(("http://", "https://")):
        raise click.BadParameter("it must begin with http:// or https://")
    return url


@click.command("serve")
@options.db
@options.config
@click.option("--host", default="127.0.0.1", help="Beyond loopback, PAGEFAULT_TOKEN must be set.")
@click.option("--port", type=options.PORT, default=4318, help="For OTLP/HTTP, the API and the dashboard.")
@click.option("--grpc-port", type=options.PORT, help="For OTLP/gRPC.  [default: 4317 beside 4318, with the grpc extra]")
@click.option("--alert", "alerts", metavar="URL", multiple=True, help="Send alerts to this Apprise URL. Repeatable.")
@click.option("--public-url", metavar="URL", callback=_web_address, help="The address that links in alerts use.")
@options.no_browser
def command(
    db: Path | None,
    config: Path | None,
    host: str,
    port: int,
    grpc_port: int | None,
    alerts: tuple[str, ...],
    public_url: str | None,
    no_browser: bool,
) -> None:
    """Receive traces, diagnose them and serve the dashboard.

    \b
    Point any OpenTelemetry exporter at it:
      OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318
    """
    from ..dashboard.server.serving import ServerSettings, serve
    from ..dashboard.workspace import Workspace
    from ..tracing.config import load_config
    from ..tracing.paths import store_path

    def announce(workspace: Workspace, url: str) -> None:
        click.echo(f"Dashboard  {workspace.url}\nOTLP       {url}/v1/traces", err=True)
        click.echo(f"Store      {workspace.store.path}\nCtrl-C stops the server.", err=True)
        if not no_browser:
            open_browser(url)

    token = os.environ.get("PAGEFAULT_TOKEN", "").strip() or None
    serve(
        ServerSettings(store_path(db), load_config(config), host, port, grpc_port, token, public_url, alerts), announce
    )

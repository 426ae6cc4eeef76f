"""`pagefault demo`"""

from pathlib import Path

import click

from . import options
from .serve import open_browser

SAMPLES = Path(__file__).parent.parent / "sample_traces"


@click.command("demo")
@click.option("--port", type=options.PORT, default=8518, help="Not the OTLP port, so no real traces land in the demo.")
@options.no_browser
def command(port: int, no_browser: bool) -> None:
    """Open the dashboard on sample traces. Needs no key.

    The samples were recorded on the offline stand-in model. They go into a temporary store, which is deleted when
    the demo stops.
    """
    from tempfile import TemporaryDirectory

    from ..dashboard.server.operations import Operations
    from ..dashboard.server.serving import ServerSettings, serve
    from ..dashboard.workspace import Workspace
    from ..memory.errors import PagefaultError
    from ..tracing.config import Config, load_config
    from ..tracing.importers import Problem, read_paths

    def load_samples(workspace: Workspace, url: str) -> None:
        click.echo("Diagnosing the sample traces…", err=True)
        for request in read_paths(sorted(SAMPLES.glob("*.jsonl.gz"))):
            if isinstance(request, Problem):
                raise PagefaultError(f"a sample trace is damaged, so install pagefault again: {request}")
            workspace.ingest(request, live=False)
        Operations(workspace).catch_up()
        click.echo(f"Dashboard  {url}\nCtrl-C stops the demo.", err=True)
        if not no_browser:
            open_browser(url)

    # Only the choice of model carries over: the user's retention or alert rules must not act on the samples.
    config = load_config()
    model = {name: value for name, value in config.tables.get("diagnosis", {}).items() if name == "model"}
    with TemporaryDirectory(prefix="pagefault-demo-") as folder:
        store = Path(folder).resolve() / "demo.duckdb"
        serve(ServerSettings(store, Config(config.path, {"diagnosis": model}), port=port, is_demo=True), load_samples)

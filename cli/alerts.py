"""`pagefault alerts`: tries alert destinations."""

import sys
from pathlib import Path

import click

from . import options


@click.group("alerts")
def command() -> None:
    """Try the destinations that alerts go to."""


@command.command("test")
@click.argument("targets", nargs=-1, metavar="[URL | NAME]...")
@options.config
def send_test(targets: tuple[str, ...], config: Path | None) -> None:
    """Send a test alert to URLs, to named destinations, or to all in the config file.

    Exits 1 if any of them does not get it.

    \b
      pagefault alerts test http://127.0.0.1:9000/hook
      pagefault alerts test team
    """
    from ..diagnosis.alerts.destinations import Destination
    from ..diagnosis.alerts.rules import AlertSettings
    from ..diagnosis.alerts.wording import TRIAL
    from ..memory.errors import PagefaultError
    from ..tracing.config import load_config
    from .terminal import out, plain

    named = load_config(config).section("alerts", AlertSettings).destinations
    if not (targets or named):
        raise PagefaultError("give a URL to try, or add [alerts.destinations] to the config file")
    failed = False
    for each in [Destination(named[t], t) if t in named else Destination(t) for t in targets or named]:
        if error := each.send(TRIAL):
            out.out(f"✗ {plain(each.label)}: {error}", style="red")
            failed = True
        else:
            out.out(f"✓ {plain(each.label)}: sent", style="green")
    sys.exit(int(failed))

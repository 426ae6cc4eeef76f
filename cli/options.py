"""Options that several commands share."""

from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path)
PORT = click.IntRange(0, 65535)

db = click.option("--db", type=FILE, help="The store.  [default: $PAGEFAULT_DB, or one in your data folder]")
config = click.option(
    "--config", type=FILE, help="The config file.  [default: $PAGEFAULT_CONFIG, or one in your config folder]"
)
paths = click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
no_browser = click.option("--no-browser", is_flag=True, help="Do not open the dashboard in a browser.")

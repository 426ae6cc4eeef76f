"""Where pagefault keeps its files."""

import os
from pathlib import Path

from platformdirs import user_config_path, user_data_path


def data_folder() -> Path:
    return Path(os.environ.get("PAGEFAULT_HOME") or user_data_path("pagefault")).expanduser()


def store_path(chosen: Path | None = None) -> Path:
    return Path(chosen or os.environ.get("PAGEFAULT_DB") or data_folder() / "traces.duckdb").expanduser().resolve()


def spool_folder(store: Path) -> Path:
    """Where agents leave `*.pb` files, each one OTLP trace request, while no server is up."""
    return store.with_name(f"{store.name}.spool")


def default_config_path() -> Path:
    return Path(os.environ.get("PAGEFAULT_HOME") or user_config_path("pagefault")).expanduser() / "config.toml"


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path

"""The config file. Each part of the product declares the shape of its own section."""

import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..memory.errors import PagefaultError
from .paths import default_config_path

SECTIONS = ("alerts", "diagnosis", "memory_tools", "redaction", "retention")

Settings = TypeVar("Settings", bound=msgspec.Struct)


@dataclass(frozen=True)
class Config:
    path: Path | None = None
    tables: dict[str, Any] = field(default_factory=dict[str, Any])

    def section(self, name: str, shape: type[Settings]) -> Settings:
        try:
            return msgspec.convert(self.tables.get(name, {}), shape)
        except msgspec.ValidationError as error:
            raise PagefaultError(f"{self.path}: in [{name}]: {error}") from error


def load_config(chosen: Path | None = None) -> Config:
    """The default file may be absent; one that the user named may not."""
    named = chosen or os.environ.get("PAGEFAULT_CONFIG")
    path = Path(named or default_config_path())
    if not named and not path.exists():
        return Config()
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise PagefaultError(f"cannot read the config file {path}: {error}") from error
    if unknown := sorted(tables.keys() - SECTIONS):
        raise PagefaultError(f"{path}: unknown section [{unknown[0]}]; the sections are {', '.join(SECTIONS)}")
    return Config(path, tables)

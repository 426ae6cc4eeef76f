"""Identifies what the derived tables depend on, besides the record."""

from hashlib import blake2b
from pathlib import Path

from msgspec import json

from ...tracing.config import Config

_PACKAGES = ("memory", "tracing", "diagnosis", "dashboard/deriving")
_SECTIONS = ("memory_tools", "diagnosis")


def derivation_of(config: Config) -> str:
    """A hash of the code itself, because a version number that must be raised by hand will one day be forgotten."""
    digest = blake2b(json.encode([config.tables.get(name, {}) for name in _SECTIONS], order="sorted"), digest_size=16)
    root = Path(__file__).parents[2]
    for package in _PACKAGES:
        for path in sorted((root / package).rglob("*")):
            if path.suffix in (".py", ".sql", ".json", ".npz"):
                digest.update(path.read_bytes())
    return digest.hexdigest()

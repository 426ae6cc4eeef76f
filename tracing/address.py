"""How other processes find the server that owns a store: through a private file beside it."""

from pathlib import Path

import msgspec


class ServerAddress(msgspec.Struct, frozen=True):
    url: str
    token: str
    """Sent as `Authorization: Bearer`. It proves that the caller can read the store's folder."""


def address_path(store: Path) -> Path:
    return store.with_name(f"{store.name}.server")


def read_address(store: Path) -> ServerAddress | None:
    """A killed server leaves its file behind, so callers must still expect a refused connection."""
    try:
        return msgspec.json.decode(address_path(store).read_bytes(), type=ServerAddress)
    except (OSError, msgspec.DecodeError):
        return None

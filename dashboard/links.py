"""The addresses of the dashboard's pages, relative to the server."""

from typing import Literal
from urllib.parse import urlencode

from ..tracing.conversation import ConversationKey


def page(path: str, /, **parameters: str | int | None) -> str:
    """Parameters that are None are left out."""
    query = urlencode({name: value for name, value in parameters.items() if value is not None})
    return f"/{path}?{query}" if query else f"/{path}"


def replay(
    key: ConversationKey,
    *,
    turn: int | None = None,
    call: int | None = None,
    view: Literal["replay", "map", "tokens"] | None = None,
) -> str:
    return page("replay", service=key.service, id=key.id, turn=turn, call=call, view=view)


def replay_at(turn_key: str) -> str:
    """Still leads to the same turn after late spans have renumbered it."""
    return page("replay", at=turn_key)


def window_lab(key: ConversationKey) -> str:
    return page("window-lab", service=key.service, id=key.id)


def search_lab(key: ConversationKey, turn: int) -> str:
    return page("search-lab", service=key.service, id=key.id, turn=turn)

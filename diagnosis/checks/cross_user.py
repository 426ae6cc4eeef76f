"""A memory search returned what another user stored."""

from collections.abc import Iterator

from ...tracing.conversation import Conversation
from ...tracing.events import Search
from ..findings import Finding
from .common import events, finding


def check(conversation: Conversation) -> Iterator[Finding]:
    user = conversation.user
    for search in events(conversation, Search):
        owners = [hit.user for hit in search.hits or () if hit.user]
        # With no user id, results from two people still cannot both be this person's.
        others = [owner for owner in owners if not _same(owner, user or owners[0])]
        if not others:
            continue
        # The results are not quoted: `forget` would not find the other user's words here.
        if user:
            message = f"{search.tool} returned another user's memory in {len(others)} of its {len(owners)} results."
        else:
            message = f"{search.tool} returned the memories of more than one user."
        fix = "Filter every memory search by the user's id in the store itself, and never let the model choose the id."
        yield finding(conversation, "cross_user", search.turn, search.call, message, fix, confidence=1 if user else 0.7)


def _same(one: str, other: str) -> bool:
    """A store may put a namespace before the id, as in "user:42" or "users/42"."""
    short, long = sorted((one.strip().casefold(), other.strip().casefold()), key=len)
    return long == short or long.endswith((f":{short}", f"/{short}"))

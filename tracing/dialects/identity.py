"""The attributes in which packages and applications name a conversation, a user and an agent."""

from collections.abc import Mapping
from typing import Any

from .. import names
from .values import label

_APPLICATION_PREFIXES = (
    "traceloop.association.properties.",
    "ai.telemetry.metadata.",
    "ai.settings.context.",
    "langsmith.metadata.",
)


def _chosen_by_application(*nouns: str) -> list[str]:
    endings = ("_id", "Id", "ID", ".id", "-id", "")
    return [prefix + noun + ending for noun in nouns for prefix in _APPLICATION_PREFIXES for ending in endings]


# Most specific first: one session may hold several conversations.
_CONVERSATION = (
    names.CONVERSATION,
    *_chosen_by_application("conversation", "thread", "chat"),
    "conversation.id",
    "conversation_id",
    "session.id",
    *_chosen_by_application("session"),
    "langfuse.session.id",
    "session_id",
    "thread_id",  # not `thread.id`, which is the operating system's
)
_USER = (names.USER, "enduser.id", "gen_ai.user.id", "langfuse.user.id", "user_id", *_chosen_by_application("user"))
_AGENT = (names.AGENT, "agent.name")

CONVERSATION_KEYS = frozenset(_CONVERSATION)
_USER_KEYS = frozenset(_USER)


def _stated(attributes: Mapping[str, Any], keys: frozenset[str], ranked: tuple[str, ...]) -> str | None:
    present = keys.intersection(attributes)
    if not present:
        return None
    return label(attributes, *(present if len(present) == 1 else sorted(present, key=ranked.index)))


def stated_conversation(attributes: Mapping[str, Any]) -> str | None:
    return _stated(attributes, CONVERSATION_KEYS, _CONVERSATION)


def stated_user(attributes: Mapping[str, Any]) -> str | None:
    return _stated(attributes, _USER_KEYS, _USER)


def stated_agent(attributes: Mapping[str, Any]) -> str | None:
    return label(attributes, *_AGENT)

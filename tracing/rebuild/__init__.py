"""Rebuilds conversations from spans: `fragments_of` reads traces, `assign` links them, and `assemble` joins them."""

from collections.abc import Iterable

from ..conversation import Conversation, ConversationKey
from ..spans import LogRecord, Span
from .assembly import assemble
from .fragments import Fragment, fragments_of
from .linking import assign
from .links import Link
from .memory_tools import DEFAULT_TOOLS, MemoryTools

__all__ = ["Fragment", "Link", "MemoryTools", "assemble", "assign", "fragments_of", "rebuild"]


def rebuild(records: Iterable[Span | LogRecord], tools: MemoryTools = DEFAULT_TOOLS) -> list[Conversation]:
    """Oldest first."""
    fragments = fragments_of(records)
    keys = assign(fragment.link for fragment in fragments)
    groups: dict[ConversationKey, list[Fragment]] = {}
    for fragment in fragments:
        groups.setdefault(keys[fragment.link.id], []).append(fragment)
    conversations = [found for key, group in groups.items() if (found := assemble(key, group, tools))]
    return sorted(conversations, key=lambda conversation: (conversation.start_ns, conversation.key))

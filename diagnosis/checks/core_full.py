"""A block of core memory has no room for more."""

import re
from collections.abc import Iterator

from ...tracing.conversation import Conversation
from ...tracing.events import Write
from ..findings import Finding
from .common import agent_calls, events, finding

FULL = 0.95
FIX = "Raise the block's limit, or have the agent move details to the archive and rewrite the block shorter."

_NO_ROOM = re.compile(r"\bfull\b|exceed|too long|(?<!rate )\blimit\b", re.IGNORECASE)


def check(conversation: Conversation) -> Iterator[Finding]:
    for write in events(conversation, Write):
        if write.store == "core" and write.error and _NO_ROOM.search(write.error):
            message = f"{write.tool} was refused: {write.error[:200]}"
            yield finding(conversation, "core_full", write.turn, write.call, message, FIX)
    if not conversation.cores:
        return
    full: set[str] = set()
    core = None
    for index, call in agent_calls(conversation):
        if call.core is None or call.core == core:
            continue
        core = call.core
        blocks = [block for block in conversation.cores[core] if block.limit and len(block.text) >= FULL * block.limit]
        for block in blocks:
            if block.name not in full:
                message = f'The block "{block.name}" holds {len(block.text):,} of its {block.limit:,} characters.'
                yield finding(conversation, "core_full", call.turn, index, message, FIX)
        full = {block.name for block in blocks}

"""Memory health checks. Each is a function of one conversation, in the file named after the kind that it finds.

They run on every turn of every conversation, so each passes over ordinary turns quickly and never walks the whole of
each prompt. Of several findings of one kind in one turn, the first is kept.
"""

from collections.abc import Callable, Iterable

from ...tracing.conversation import Conversation
from ..findings import Finding
from . import (
    cache_break,
    compaction_loop,
    context_overflow,
    core_full,
    cross_user,
    heartbeat_loop,
    no_reply,
    orphan_tool,
    phantom_write,
    stale_workflow,
    summary_loss,
    token_drift,
    tool_loop,
    vacuous_test,
)

CHECKS: dict[str, Callable[[Conversation], Iterable[Finding]]] = {
    "cross_user": cross_user.check,
    "summary_loss": summary_loss.check,
    "orphan_tool": orphan_tool.check,
    "context_overflow": context_overflow.check,
    "token_drift": token_drift.check,
    "cache_break": cache_break.check,
    "phantom_write": phantom_write.check,
    "heartbeat_loop": heartbeat_loop.check,
    "tool_loop": tool_loop.check,
    "compaction_loop": compaction_loop.check,
    "no_reply": no_reply.check,
    "core_full": core_full.check,
    "vacuous_test": vacuous_test.check,
    "stale_workflow": stale_workflow.check,
}

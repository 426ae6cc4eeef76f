"""A prompt is near or over the context limit."""

import re
from collections.abc import Iterator

from ...tracing.conversation import Conversation
from ..findings import Finding
from ..pricing import context_limit
from .common import agent_calls, finding, prompt_sizer

NEAR = 0.9
SMALLEST_LIMIT = 2048
"""No model's context is smaller, so ordinary prompts need no look-up."""

_REFUSAL = re.compile(
    r"context[ _-]?(?:length|window|size|limit|overflow)|(?:prompt|input) is too long|input token count.{0,40}exceeds",
    re.IGNORECASE,
)


def check(conversation: Conversation) -> Iterator[Finding]:
    """One finding when the prompt gets near the limit and one when it goes over, until it has shrunk again."""
    size_of, window = prompt_sizer(conversation), conversation.window
    budget = window.size if window and window.unit == "tokens" else None
    reported: set[bool] = set()
    for index, call in agent_calls(conversation):
        size = call.usage.input or call.agent_estimate or size_of(call)
        limit = context_limit(call) if call.context_limit or size >= NEAR * SMALLEST_LIMIT else None
        tokens = f"{'' if call.usage.input else 'about '}{size:,} tokens"
        if call.error and _REFUSAL.search(call.error):
            over, message = True, f"The provider refused the prompt as too long: {call.error[:200]}"
        elif limit and size > limit:
            over, message = True, f"The prompt has {tokens}, over the limit of {limit:,}."
        # An agent that evicts at a token budget fills it by design.
        elif limit and size >= NEAR * limit and not (budget and budget <= limit):
            over, message = False, f"The prompt has {tokens}, {size / limit:.0%} of the limit of {limit:,}."
        else:
            reported.clear()
            continue
        if over not in reported:
            reported |= {False, over}
            target = f"at about {int(0.7 * limit):,} tokens" if limit else "well below the limit"
            fix = f"Evict or summarise {target}, counting tool schemas and results, and cap the size of tool results."
            yield finding(conversation, "context_overflow", call.turn, index, message, fix)

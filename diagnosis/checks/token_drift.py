"""The agent's own count of its prompt is far from the provider's, so it evicts at the wrong time."""

from collections.abc import Iterator

from ...tracing.conversation import Conversation
from ..findings import Finding
from .common import agent_calls, finding

TOLERANCE = 0.2
SLACK_TOKENS = 100
"""Chat templates add a few tokens that no agent can know of, which is a large share of a small prompt."""


def check(conversation: Conversation) -> Iterator[Finding]:
    """Once a conversation: a wrong way of counting is wrong on every call."""
    for index, call in agent_calls(conversation):
        estimate, counted = call.agent_estimate, call.usage.input
        if estimate is None or not counted or abs(estimate - counted) <= max(TOLERANCE * counted, SLACK_TOKENS):
            continue
        side, effect = (
            ("under", "too late, and may overflow") if estimate < counted else ("over", "sooner than it must")
        )
        message = (
            f"The agent reckoned {estimate:,} tokens and the provider counted {counted:,}: "
            f"{abs(estimate - counted) / counted:.0%} {side}. It will evict {effect}."
        )
        fix = (
            "Count with the model's tokenizer, tool schemas and calls included, or start from the last reported usage."
        )
        yield finding(conversation, "token_drift", call.turn, index, message, fix)
        return

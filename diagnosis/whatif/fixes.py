"""The window that would have kept a fact, and its price."""

from collections.abc import Sequence

import numpy as np

from ...tracing.conversation import Conversation
from ..findings import Fix, Recall
from ..token_parts import PromptSum
from .batch import Batch
from .billing import Biller
from .profile import profile_of, replayed_calls, windowed
from .replay import Prompts, distances, replay, slide


def window_fixes(conversation: Conversation, recalls: Sequence[Recall]) -> dict[int, Fix]:
    """By turn, for the questions that a larger window would have helped, within the context limit of the model."""
    recalls = windowed(conversation, recalls)
    if not recalls:
        return {}
    profile = profile_of(conversation, recalls)
    batch = Batch([profile])
    biller = Biller(batch)

    # The comparison is with the prompts as they really were, whatever policy made them.
    calls = replayed_calls(conversation)
    sizes, toolsets = PromptSum(entry.tokens for entry in conversation.entries), conversation.toolset_tokens
    actual = np.array([sizes.of(c.call) + (0 if c.call.tools is None else toolsets[c.call.tools]) for c in calls])
    known = np.array([call.recorded for call in calls])
    if profile.setting:
        (current,) = replay(batch, profile.setting.policy, [profile.setting.size])
        actual, known = np.where(known, actual, current.lengths), np.ones_like(known)

    fixes: dict[int, Fix] = {}
    for recall, call, size in zip(recalls, batch.asking_call, distances(batch, "messages").tolist(), strict=True):
        prompts = slide(batch, "messages", size)
        after = prompts.lengths + batch.summaries
        before = np.where(known, actual, after)
        tokens = int(batch.billed(after)[call])
        if (extra := tokens - int(batch.billed(before)[call])) <= 0:
            continue
        larger, present = biller.bill(Prompts(prompts.start, after)), biller.bill(Prompts(prompts.start, before))
        if larger.overflows > present.overflows:
            continue
        text = (
            f"Keep the last {size:,} messages: {extra:,} more tokens on this call, "
            f"which makes a prompt of about {tokens:,}."
        )
        cost = None if biller.unpriced_calls else larger.cost - present.cost
        fixes[recall.turn] = Fix(text, window=size, extra_tokens=extra, extra_cost=cost)
    return fixes

"""One summary follows another, because each frees too little."""

from collections.abc import Iterator
from itertools import accumulate

from ...tracing.conversation import Conversation
from ...tracing.events import Summary
from ..findings import Finding
from .common import events, finding, next_agent_call, prompt_sizer

STREAK = 3
TOO_LITTLE = 0.05
"""Of the prompt."""
CALLS_APART = 2


def check(conversation: Conversation) -> Iterator[Finding]:
    """Once a conversation: its cause is a setting, and its harm is cost."""
    summaries = events(conversation, Summary)
    if len(summaries) < STREAK:
        return
    size_of, entries = prompt_sizer(conversation), conversation.entries
    agent_calls_before = [0, *accumulate(call.purpose == "agent" for call in conversation.calls)]
    streak: list[tuple[Summary, float]] = []
    for summary in summaries:
        share = 0.0
        if summary.entry is not None:
            after = next_agent_call(conversation, summary.call)
            if after is None or after.gap:
                continue
            freed = max(0, sum(entries[index].tokens for index in summary.replaced) - entries[summary.entry].tokens)
            share = freed / max(1, freed + (after.usage.input or size_of(after)))
        if streak and agent_calls_before[summary.call] - agent_calls_before[streak[-1][0].call] > CALLS_APART:
            streak = []
        streak = [*streak, (summary, share)] if share < TOO_LITTLE else []
        if len(streak) == STREAK:
            if all(each.entry is None for each, _ in streak):
                message = f"{STREAK} attempts in a row to summarise failed: {(summary.error or 'no summary')[:160]}"
                fix = "Summarise in parts that fit the summariser's context, and back off after a failure."
            else:
                most = max(share for _, share in streak)
                message = f"{STREAK} summaries came in a row, and none freed more than {most:.1%} of the prompt."
                fix = "Evict about half of the history at a time, and cap the summary's length."
            yield finding(conversation, "compaction_loop", summary.turn, summary.call, message, fix)
            return

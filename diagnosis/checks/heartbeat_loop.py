"""The agent keeps asking for another step and does nothing new with it."""

from collections.abc import Iterator
from itertools import groupby

from ...tracing.conversation import Conversation
from ...tracing.events import Heartbeat, Trigger
from ..findings import Finding
from .common import events, finding, next_agent_call, tool_calls

IDLE_STEPS = 3
TIMER_NS = 60 * 10**9
"""Heartbeats further apart than this come from a timer, and an agent may rightly have nothing to do on them."""


def check(conversation: Conversation) -> Iterator[Finding]:
    triggered = {trigger.call for trigger in events(conversation, Trigger)}
    for turn, group in groupby(events(conversation, Heartbeat), key=lambda beat: beat.turn):
        # Parallel tool calls may each ask for the same next step.
        beats = list({beat.call: beat for beat in group if beat.call not in triggered}.values())
        done: set[tuple[str, str]] = set()
        idle, last_ns = 0, beats[0].time_ns if beats else 0
        for beat in beats:
            step = next_agent_call(conversation, beat.call)
            if step is None or step.gap:
                break
            asked = {(each.name, each.arguments) for each in tool_calls(conversation, step)}
            idle = idle + 1 if asked <= done and beat.time_ns - last_ns < TIMER_NS else 0
            done, last_ns = done | asked, beat.time_ns
            if idle == IDLE_STEPS:
                message = f"The agent took {len(beats)} heartbeats, and {idle} in a row led to no new tool call."
                fix = "Cap the heartbeats in a turn, and withhold the tools on the last step so that it must answer."
                yield finding(conversation, "heartbeat_loop", turn, beat.call, message, fix)
                break

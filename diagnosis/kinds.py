"""Every kind of finding. Titles hold no conversation text, so alerts can carry them."""

from typing import NamedTuple

from .findings import Severity


class Kind(NamedTuple):
    severity: Severity
    title: str


KINDS: dict[str, Kind] = {
    "unasked_search": Kind("error", "Answered without searching memory"),
    "search_miss": Kind("error", "The search missed the fact"),
    "ignored_evidence": Kind("error", "The answer contradicts the prompt"),
    "stale_fact": Kind("error", "The answer uses a corrected value"),
    "cross_user": Kind("error", "Another user's memory was returned"),
    "summary_loss": Kind("warning", "A summary dropped something"),
    "orphan_tool": Kind("warning", "A tool result was cut from its call"),
    "context_overflow": Kind("warning", "The prompt is near or over the context limit"),
    "token_drift": Kind("warning", "The token estimate is far off"),
    "cache_break": Kind("warning", "A changing prefix breaks the prompt cache"),
    "phantom_write": Kind("warning", "Said it saved something, and did not"),
    "heartbeat_loop": Kind("warning", "Heartbeat loop"),
    "tool_loop": Kind("warning", "Tool loop"),
    "compaction_loop": Kind("warning", "Compaction loop"),
    "no_reply": Kind("warning", "The turn ended with no reply"),
    "core_full": Kind("warning", "A core memory block is full"),
    "vacuous_test": Kind("warning", "A skill's tests cannot fail"),
    "stale_workflow": Kind("warning", "A workflow template has gone stale"),
}

"""What a message is for, which its role does not settle: much that is sent as the user's is not."""

import re

from ...memory.messages import Message
from ..conversation import EntryKind
from ..dialects.observed import Call
from ..dialects.values import label
from ..dialects.wording import is_injected, is_summary, notice_of

_ASKS_FOR_SUMMARY = re.compile(
    r"\b(?:summar|condens|compact)\w* [^.\n]{0,60}\b(?:conversation|chat|dialog|messages|history|above)", re.IGNORECASE
)


def asks_for_summary(call: Call) -> bool:
    ends = (call.prompt[0], call.prompt[-1]) if call.prompt else ()
    return any(_ASKS_FOR_SUMMARY.search(message.text[:400]) for message in ends)


def kind_of(message: Message) -> EntryKind:
    match message.role:
        case "tool":
            return "tool_result"
        case "assistant" if message.tool_calls:
            return "tool_call"
        case role if is_summary(message.text, from_system=role == "system"):
            return "summary"
        case "assistant":
            return "reply"
        case _ if notice := notice_of(message.text):
            return "summary" if "summary" in (label(notice, "message") or "").lower() and _hides(notice) else "notice"
        case _ if is_injected(message.text):
            return "injected"
        case role:
            return "person" if role == "user" else "instructions"


def _hides(notice: dict[str, object]) -> bool:
    """Letta sends its summary as an alert that earlier messages have been hidden."""
    return "hidden" in (label(notice, "message") or "")[:200]

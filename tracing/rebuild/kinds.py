"""What a message is for, which its role does not settle: much that is sent as the user's is not."""

from ...memory.messages import Message
from ..conversation import EntryKind
from ..dialects.values import label
from ..dialects.wording import is_injected, is_summary, notice_of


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

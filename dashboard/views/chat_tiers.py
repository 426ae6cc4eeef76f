"""The agent's memory beside the chat, with what the last message moved marked as new."""

from ...agent.agent import Tiers
from ...memory.messages import Message
from ...memory.policies import MessageWindow, WindowPolicy
from ...memory.rankers import archived_text
from .kit.figures import plural
from .kit.markup import Html, quoted, tag
from .kit.parts import chip

LATEST_SHOWN = 9


def tiers_panel(now: Tiers, before: Tiers, policy: WindowPolicy) -> list[Html | None]:
    blocks = [
        _item(block.name, block.text or "(empty)", "edited" if block not in before.core else None) for block in now.core
    ]
    window = [
        _message(message, not any(message is old for old in before.window)) for message in now.window[-LATEST_SHOWN:]
    ]
    archive = [
        _item(str(number), text, "new" if number > len(before.archive) else None)
        for number, text in list(enumerate(now.archive, 1))[-LATEST_SHOWN:]
    ]
    if isinstance(policy, MessageWindow):
        fill = f"{plural(len(now.window), 'message')}, cut to {policy.size} before each call"
    else:
        fill = f"the prompt holds about {now.tokens:,} of {policy.budget:,} tokens"
    summary = (
        [_item("so far", now.summary, "rewritten" if now.summary != before.summary else None)] if now.summary else []
    )
    return [
        _tier("core", "Core memory", "always in the prompt", blocks, len(blocks), ""),
        None
        if isinstance(policy, MessageWindow)
        else _tier("summary", "Summary", "in the prompt", summary, len(summary), "Written at the first flush."),
        _tier("window", "Window", fill, window, len(now.window), "No messages yet."),
        _tier(
            "archive",
            "Archive",
            "out of the prompt until a search brings it back",
            archive,
            len(now.archive),
            "Nothing has been paged out.",
        ),
    ]


def _tier(look: str, title: str, note: str, items: list[Html], total: int, when_empty: str) -> Html:
    earlier = tag("p.muted", f"{total - len(items):,} earlier") if total > len(items) else None
    header = tag("header", tag("h2", title), tag("span.muted", note))
    return tag(f"section.card.tier.{look}", header, tag("div.items", earlier, items or tag("p.muted", when_empty)))


def _message(message: Message, is_new: bool) -> Html:
    return _item(message.role, archived_text(message).partition(" ")[2], "new" if is_new else None)


def _item(label: str, text: str, change: str | None) -> Html:
    content = (
        tag("span.muted", quoted(label, 20)),
        tag("span.text", quoted(text, 600)),
        chip(change) if change else None,
    )
    return tag("div.item.changed" if change else "div.item", content)

"""All that the agent says to its model. The shapes are Letta's, so that a trace reads the same with no help from us."""

import json
from collections.abc import Sequence

from ..memory.messages import Message
from ..tracing.conversation import Block

INSTRUCTIONS = """\
You are an assistant with tiered memory. You see only the latest messages; older ones move to your archive.
- Core memory, below, is always in view and small. Keep lasting facts about the user there, and correct them when \
they change. One-off details do not belong there.
- When asked about something that you were told or given and cannot see, search your memory before you answer. If a \
search misses, try other words or the next page. Never guess.
- Set request_heartbeat to true to see a tool's result and go on, or to false if you have replied and are done.
- A user message that is JSON with a "type" is a notice from the system. The user did not write it and cannot see it."""

PERSONA = "I am a careful, concise assistant."

SUMMARY_HEADING = "Summary of the earlier conversation:"

PRESSURE = (
    "Older messages will soon leave your view. Save what matters to core memory or the archive, "
    "then carry on with the user's message."
)
ANSWER_NOW = "Reply to the user now, without tools."
SHORTENED = "[Part of this message is left out for lack of room.]"
SHORTENED_AND_ARCHIVED = "[Part of this message is left out for lack of room. All of it is in the archive.]"


def system_message(instructions: str, blocks: Sequence[Block]) -> Message:
    # Saved text comes from users and documents, and must not be able to close its block and pass for instructions.
    core = "".join(f"<{b.name}>\n{b.text.replace('</', '< /')}\n</{b.name}>\n" for b in blocks)
    return Message("system", f"{instructions}\n\n<memory_blocks>\n{core}</memory_blocks>")


def material_message(instructions: str, material: str) -> Message:
    """For a model with a fixed context and no tools."""
    return Message("system", f"{instructions}\n\n<material>\n{material}\n</material>")


def summary_message(summary: str) -> Message:
    """In the user's role, since many chat templates refuse a second system message."""
    return Message("user", f"{SUMMARY_HEADING}\n{summary}")


def notice(kind: str, **fields: object) -> Message:
    return Message("user", json.dumps({"type": kind, **fields}, ensure_ascii=False))


def summary_request(summary: str, transcript: str, words: int) -> list[Message]:
    task = (
        f"Summarise a conversation in at most {words} words, from its summary so far and the messages that followed. "
        "Keep names, numbers, dates, decisions and open questions. Write only the new summary."
    )
    return [
        Message("system", task),
        Message("user", f"<summary>\n{summary}\n</summary>\n<messages>\n{transcript}\n</messages>"),
    ]

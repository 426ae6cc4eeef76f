"""Finds core memory in a system prompt."""

import re

from ..conversation import Block
from ..dialects.memo import Memo

_CONTAINERS = ("memory_blocks", "core_memory", "working_context", "memory")
_OPENING_TAG = re.compile(r"<([A-Za-z_][\w./-]{0,63})( [^<>\n]{0,200})?>")
_LIMIT = re.compile(r'characters="\d{1,9}/(\d{1,9})"|(?:chars_limit=|limit=")(\d{1,9})')
_LABELLED_LINE = re.compile(r"^[-*] (persona|human): (.*)$", re.MULTILINE | re.IGNORECASE)
_LINE_NUMBERS = re.compile(r"^(?:# NOTE: Line numbers .*\n|Line \d{1,5}: |\d{1,5}→ )", re.MULTILINE)
_RETRIEVED = re.compile(r"vector|retriev|relevant", re.IGNORECASE)

_blocks: Memo[str, tuple[Block, ...]] = Memo(4_000_000)


def blocks_in(instructions: str) -> tuple[Block, ...]:
    if (known := _blocks.get(instructions)) is None:
        known = _blocks.keep(instructions, _find(instructions), 2 * len(instructions))
    return known


def _find(instructions: str) -> tuple[Block, ...]:
    for container in _CONTAINERS:
        # From the closing tag back, because the instructions above it often mention the opening one.
        head, closed, _ = instructions.rpartition(f"</{container}>")
        _, opened, content = head.rpartition(f"<{container}>")
        if closed and opened:
            blocks = _elements(content) or _lines(content) or [Block(container, content.strip())]
            # LlamaIndex lists what it retrieved for this question among its lasting blocks.
            return tuple(block for block in blocks if not _RETRIEVED.search(block.name))
    return tuple(
        _lines(instructions) or [block for block in _elements(instructions) if block.name in ("persona", "human")]
    )


def _lines(text: str) -> list[Block]:
    return [Block(name, value.strip()) for name, value in _LABELLED_LINE.findall(text)]


def _elements(text: str) -> list[Block]:
    blocks: list[Block] = []
    position = 0
    last_closing = {match[1]: match.start() for match in re.finditer(r"</([^<>\s]{1,64})>", text)}
    while tag := _OPENING_TAG.search(text, position):
        position = tag.end()
        if last_closing.get(tag[1], -1) < position:
            continue
        content = text[position : text.index(f"</{tag[1]}>", position)]
        if f"<{tag[1]}>" in content or f"<{tag[1]} " in content:  # only a mention of the block further down
            position += max(content.rfind(f"<{tag[1]}>"), content.rfind(f"<{tag[1]} "))
            continue
        position += len(content)
        about, has_value, value = content.partition("<value>")  # Letta puts a description and a limit first
        limit = _LIMIT.search(f"{tag[2]} {about if has_value else ''}")
        value = value.rpartition("</value>")[0] if has_value else content
        blocks.append(Block(tag[1], _LINE_NUMBERS.sub("", value).strip(), int(limit[1] or limit[2]) if limit else None))
    return blocks

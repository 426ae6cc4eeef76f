"""The tools with which the model manages its own memory. Their docstrings are what it reads."""

import time
from collections.abc import Callable
from datetime import date, datetime
from typing import Annotated, Any

from msgspec import Meta

from ..tracing.conversation import Block
from ..tracing.emit import ConversationTrace, Hit
from .context import MainContext
from .passages import passages
from .shelf import Page, Shelf
from .storage import Passage, Storage
from .tools import ToolError

PageNumber = Annotated[int, Meta(ge=1, le=1000)]


class MemoryTools:
    def __init__(
        self, context: MainContext, storage: Storage, archive: Shelf, recall: Shelf, trace: ConversationTrace
    ) -> None:
        self._context, self._storage, self._archive, self._recall, self._trace = (
            context,
            storage,
            archive,
            recall,
            trace,
        )
        self.functions: list[Callable[..., object]] = [
            self.core_memory_append,
            self.core_memory_replace,
            self.archival_memory_insert,
            self.archival_memory_search,
            self.conversation_search,
        ]

    def core_memory_append(self, label: str, content: str) -> None:
        """Add a line to a block of core memory."""
        block = self._block(label)
        self._edit(block, f"{block.text}\n{_not_blank(content)}".strip())

    def core_memory_replace(self, label: str, old_content: str, new_content: str) -> None:
        """Replace exact text in a block of core memory. Empty new_content deletes it."""
        block = self._block(label)
        if (matches := block.text.count(old_content)) != 1:
            raise ToolError(f"old_content must occur once in the block {label}, and occurs {matches} times")
        self._edit(block, block.text.replace(old_content, new_content).strip())

    def archival_memory_insert(self, content: str) -> None:
        """Save a note to the archive."""
        with self._storage.transaction():
            self._storage.add_passages("archive", passages(_not_blank(content)), time.time())
        self._trace.insert(content)

    def archival_memory_search(self, query: str, page: PageNumber = 1) -> dict[str, Any]:
        """Search the archive: messages that left your view, saved notes and documents."""
        found = self._search(self._archive, _not_blank(query), page)
        return {"results": [{"content": passage.text} for passage, _ in found.found], "page": page, "more": found.more}

    def conversation_search(
        self, query: str = "", start_date: str = "", end_date: str = "", page: PageNumber = 1
    ) -> dict[str, Any]:
        """Search all earlier messages by text, by date (YYYY-MM-DD, inclusive) or both."""
        first, last = _day(start_date, date.min), _day(end_date, date.max)
        dated, question = bool(start_date or end_date), self._context.question_id

        def wanted(passage: Passage) -> bool:
            # The question under way would be its own best match.
            return (passage.message or 0) < question and (not dated or first <= passage.day <= last)

        found = self._search(self._recall, query, page, wanted)
        results = [{"content": p.text, "date": p.day.isoformat()} for p, _ in found.found]
        return {"results": results, "page": page, "more": found.more, "today": date.today().isoformat()}

    def _search(self, shelf: Shelf, query: str, page: int, wanted: Callable[[Passage], bool] | None = None) -> Page:
        with self._trace.search(query, store=shelf.name) as step:
            found = shelf.search(query, page, wanted)
            step.results([Hit(passage.text, score) for passage, score in found.found], found.first_rank)
        return found

    def _block(self, label: str) -> Block:
        blocks = {block.name: block for block in self._context.blocks}
        if label not in blocks:
            raise ToolError(f"there is no block named {label}; the blocks are {', '.join(blocks)}")
        return blocks[label]

    def _edit(self, block: Block, text: str) -> None:
        edited = Block(block.name, text, block.limit)
        problem = None
        if len(text) > len(block.text):
            if block.limit is not None and len(text) > block.limit:
                problem = (
                    f"the block {block.name} is full: {len(text)} characters would exceed its limit of {block.limit}"
                )
            elif not self._context.has_room_for(edited):
                problem = "core memory is full: more would leave no room for messages"
        if problem:
            self._trace.core_edit(block.name, block.text, text, error=problem)
            raise ToolError(f"{problem}. Shorten it with core_memory_replace, or use the archive.")
        self._context.set_block(edited)
        self._trace.core_edit(block.name, block.text, text)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ToolError("the text is empty")
    return text.strip()


def _day(text: str, default: date) -> date:
    try:
        return datetime.fromisoformat(text).date() if text else default
    except ValueError:
        raise ToolError(f"{text!r} is not a date in the form YYYY-MM-DD") from None

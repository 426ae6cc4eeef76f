"""Gathers each use of a tool once, from messages and spans alike, and turns those of memory tools into events."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from ...memory.messages import Message, ToolCall
from ..conversation import Entry
from ..dialects.observed import MemoryRole, ToolRun
from ..dialects.results import failure_of, hits_of
from ..dialects.values import as_dict, decoded, first, text_of
from ..events import Hit, Search, Write
from .memory_tools import MemoryTools, Quotations, commanded_role, described_role, listed, store_of

_QUERIES = ("query", "q", "search_query", "search", "text", "question", "keywords", "path")
_WRITTEN = ("content", "text", "memory", "fact", "new_content", "new_string", "new_str", "new_memory", "file_text")
_USES_SAMPLED = 20


class Use(Struct, gc=False):
    name: str
    turn: int
    call: int
    time_ns: int
    request: ToolCall | None = None
    run: ToolRun | None = None
    operation: ToolRun | None = None
    """The span that states it to be a memory operation."""
    result: int | None = None


class ToolUses:
    def __init__(self, entries: Sequence[Entry], settings: MemoryTools) -> None:
        self._entries, self._settings = entries, settings
        self._uses: list[Use] = []
        self._awaited: list[Use] = []
        self._by_span: dict[tuple[str, str | None], Use] = {}
        self._descriptions: dict[str, str] = {}
        self._roles: dict[str, MemoryRole | None] = {}

    def describe(self, name: str, description: str) -> None:
        if description:
            self._descriptions.setdefault(name, description)

    def described(self, name: str) -> MemoryRole | None:
        return described_role(name, self._descriptions.get(name, ""))

    def requested(self, message: Message, turn: int, call: int, time_ns: int) -> None:
        self._awaited = [Use(request.name, turn, call, time_ns, request) for request in message.tool_calls]
        self._uses += self._awaited

    def answered(self, message: Message, entry: int) -> None:
        waiting = [use for use in self._awaited if use.result is None]
        named = (use for use in waiting if use.request and use.request.id in (message.tool_call_id, None))
        if use := next(named, waiting[0] if waiting and message.tool_call_id is None else None):
            use.result = entry

    def attach(self, run: ToolRun) -> bool:
        """Joins a span to the request that it carries out, or to the tool span around it. False if it has neither."""
        self.describe(run.name, run.description)
        if (run.trace_id, run.within) in self._by_span:
            return self.attach_within(run)
        if (use := self._request_for(run)) is None:
            return False
        if run.role:
            use.operation = run
        else:
            use.run = run
        self._by_span[run.trace_id, run.span_id] = use
        return True

    def attach_within(self, run: ToolRun) -> bool:
        """A memory operation or retriever inside a tool's span is that same use of the tool."""
        use = self._by_span.get((run.trace_id, run.within))
        if use is None or (run.role and use.operation):
            return False
        if run.role:
            use.operation = run
        elif run.name != use.name and not self.described(use.name):
            return False
        self._by_span[run.trace_id, run.span_id] = use
        return True

    def add(self, run: ToolRun, turn: int, call: int) -> None:
        """A search or write that the application made, or whose request was not recorded."""
        use = Use(run.name, turn, call, run.start_ns, None, run, run if run.role else None)
        self._uses.append(use)
        self._by_span[run.trace_id, run.span_id] = use

    def _request_for(self, run: ToolRun) -> Use | None:
        free = [use for use in self._awaited if use.request and use.result is None]
        if run.role:
            free = [use for use in free if use.operation is None]
            asked = (use for use in free if run.text and run.text in _arguments(use).values())
            alike = (use for use in free if self.described(use.name) == run.role)
            return next(asked, None) or next(alike, None)
        free = [use for use in free if use.run is None]
        exact = (use for use in free if use.request and run.call_id and use.request.id == run.call_id)
        free_of_name = [use for use in free if use.name == run.name]
        alike = (use for use in free_of_name if _arguments(use) == decoded(run.arguments))
        return next(exact, None) or next(alike, None) or next(iter(free_of_name), None)

    def role(self, name: str) -> MemoryRole | None:
        """Ask only once every use is in."""
        if name not in self._roles:
            self._roles[name] = self._decide(name)
        return self._roles[name]

    def _decide(self, name: str) -> MemoryRole | None:
        if listed(name, self._settings.ignore):
            return None
        if listed(name, self._settings.search):
            return "search"
        if listed(name, self._settings.write):
            return "write"
        uses = self._by_name.get(name, [])
        operation = next((use.operation for use in uses if use.operation and use.request), None)
        role = self.described(name) or (operation.role if operation else None)
        return role or ("search" if any(map(self._quotes_conversation, uses[:_USES_SAMPLED])) else None)

    def _quotes_conversation(self, use: Use) -> bool:
        hits = self._hits(use) or []
        if any(hit.text.startswith(("[user] ", "[assistant] ")) for hit in hits):
            return True
        return any(self._quotations.quoted(hit.text, use.turn) for hit in hits[:_USES_SAMPLED])

    @cached_property
    def _by_name(self) -> dict[str, list[Use]]:
        by_name: dict[str, list[Use]] = {}
        for use in self._uses:
            by_name.setdefault(use.name, []).append(use)
        return by_name

    @cached_property
    def _quotations(self) -> Quotations:
        others = (use for use in self._uses if not self.described(use.name))
        return Quotations(self._entries, (text_of(value) for use in others for value in _arguments(use).values()))

    def events(self) -> Iterator[Search | Write]:
        for use in self._uses:
            operation = None if listed(use.name, self._settings.ignore) else use.operation
            if (role := operation.role if operation else self.role(use.name)) is None:
                continue
            arguments = _arguments(use)
            stated = operation or use.run
            store = (operation.store if operation else None) or store_of(use.name)
            result = self._result(use)
            error = next((run.error for run in (use.operation, use.run) if run and run.error), None)
            error = (failure_of(result) if result else None) or error
            text = stated.text if stated else None
            if ((operation is None and commanded_role(arguments)) or role) == "search":
                query = text or _main_argument(arguments, _QUERIES)
                hits = [] if error else self._hits(use)
                yield Search(use.turn, use.call, use.time_ns, use.name, store, query, hits, use.result, error)
            else:
                yield Write(
                    use.turn, use.call, use.time_ns, use.name, store, text or _main_argument(arguments, _WRITTEN), error
                )

    def _result(self, use: Use) -> str | None:
        if use.result is not None:
            return self._entries[use.result].message.text
        return use.run.result if use.run else None

    def _hits(self, use: Use) -> list[Hit] | None:
        for run in (use.operation, use.run):
            if run and run.hits is not None:
                return run.hits
        return None if (result := self._result(use)) is None else hits_of(result)


def _arguments(use: Use) -> dict[str, object]:
    given = (use.request.arguments if use.request else "") or ((use.run.arguments or use.run.text) if use.run else None)
    value = decoded(given)
    return {"text": value} if isinstance(value, str) else as_dict(value)


def _main_argument(arguments: dict[str, object], names: Iterable[str]) -> str | None:
    texts = [value for value in arguments.values() if isinstance(value, str)]
    return text_of(first(arguments, *names)) or max(texts, key=len, default=None)

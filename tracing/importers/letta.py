"""Letta agent files (`.af`), in all three versions. The tool source code in them is never read.

A file lists the messages and marks those that were in context when it was saved. Each earlier prompt is worked out from
these: a new system message replaces the last, and a summary pushes out what came before it.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from ...memory.messages import Message
from ..dialects.shapes import read_message
from ..dialects.wording import notice_of
from ..otlp.read import Request
from .building import Json, time_ns
from .source import Source
from .transcript import Call, Transcript, runs_of, spans_for


class _Block(Struct):
    label: str | None = None
    value: str = ""
    limit: int | None = None
    id: str | None = None


class _Tool(Struct):
    id: str | None = None
    json_schema: Json | None = None


class _Model(Struct):
    model: str | None = None
    context_window: int | None = None


class _Result(Struct):
    tool_call_id: str | None = None
    func_response: Any = None


class _Message(Struct):
    role: str
    content: str | list[Any] | None = None
    text: str | None = None
    tool_calls: list[Any] | None = None
    tool_call_id: str | None = None
    tool_returns: list[_Result] | None = None
    id: str | None = None
    model: str | None = None
    created_at: str | None = None
    in_context: bool | None = None


class _Agent(Struct):
    messages: list[_Message] = []
    name: str | None = None
    system: str | None = None
    llm_config: _Model | None = None
    message_buffer_autoclear: bool | None = None
    in_context_message_indices: list[int] | None = None
    in_context_message_ids: list[str] | None = None
    core_memory: list[_Block] | None = None
    block_ids: list[str] | None = None
    tools: list[_Tool | str] | None = None
    tool_ids: list[str] | None = None


class _File(Struct):
    agents: list[_Agent]
    blocks: list[_Block] = []
    tools: list[_Tool] = []


class _Item(Struct):
    message: Message
    in_context: bool
    time_ns: int | None = None
    model: str | None = None


def recognises(document: Json) -> bool:
    marks = ("core_memory", "in_context_message_indices", "in_context_message_ids")
    return isinstance(document.get("agents"), list) or not document.keys().isdisjoint(marks)


def read(document: Json, source: Source) -> Iterator[Request]:
    file = msgspec.convert(document if "agents" in document else {"agents": [document]}, _File, strict=False)
    for agent in file.agents:
        blocks = agent.core_memory or [block for block in file.blocks if block.id in (agent.block_ids or ())]
        tools = [tool for tool in agent.tools or () if isinstance(tool, _Tool)]
        tools += [tool for tool in file.tools if tool.id in (agent.tool_ids or ())]
        schemas = [{"type": "function", "function": tool.json_schema} for tool in tools if tool.json_schema]
        model = agent.llm_config or _Model()
        items = _items(agent, blocks)
        calls = list(_calls(items, model.model, bool(agent.message_buffer_autoclear)))
        messages, name = [item.message for item in items], agent.name or source.stem
        yield spans_for(Transcript("letta", name, messages, calls, schemas, None, agent.name, model.context_window))


def _items(agent: _Agent, blocks: Sequence[_Block]) -> list[_Item]:
    """In the order in which they happened, beginning with a system message."""
    positions, ids = agent.in_context_message_indices, agent.in_context_message_ids
    marked: set[object] = {*(positions or ()), *(ids or ())}
    items: list[_Item] = []
    for position, written in enumerate(agent.messages):
        in_context = (position in marked or written.id in marked) if marked else written.in_context is not False
        when = time_ns(written.created_at)
        items += [_Item(message, in_context, when, written.model) for message in _messages(written)]
    # The last version lists messages in the order of the prompt, and may hold none that had left it.
    if all(item.time_ns for item in items) and not (ids and all(item.in_context for item in items)):
        items.sort(key=lambda item: item.time_ns or 0)
    if not items or items[0].message.role != "system":
        first = next((item.message for item in items if item.message.role == "system"), None)
        items.insert(0, _Item(first or Message("system", agent.system or ""), True))
    for item in items:
        if item.message.role == "system":
            item.message = _with_core(item.message, blocks)
    return items


def _messages(written: _Message) -> Sequence[Message]:
    content = written.content or written.text
    results = written.tool_returns or []
    if written.role == "tool" and results and (len(results) > 1 or not content):
        listed = [{"role": "tool", "content": r.func_response, "tool_call_id": r.tool_call_id} for r in results]
        return [message for item in listed for message in read_message(item)]
    if written.role == "approval" and not written.tool_calls:
        return ()
    role = {"approval": "assistant", "summary": "user"}.get(written.role, written.role)
    fields = {"role": role, "content": content, "tool_calls": written.tool_calls, "tool_call_id": written.tool_call_id}
    return read_message(fields)


def _with_core(system: Message, blocks: Sequence[_Block]) -> Message:
    """A saved system message nearly always holds core memory as it then was. The blocks are only its last state."""
    if not blocks or any(f"</{block.label}>" in system.text for block in blocks):
        return system
    written = "".join(
        f'<{b.label} characters="{len(b.value)}/{b.limit}">\n{b.value}\n</{b.label}>\n'
        if b.limit
        else f"<{b.label}>\n{b.value}\n</{b.label}>\n"
        for b in blocks
    )
    return Message("system", f"{system.text}\n\n<memory_blocks>\n{written}</memory_blocks>")


def _user_kind(message: Message) -> str | None:
    """One of `user_message`, `summary` or the type of another notice."""
    if message.role != "user":
        return None
    if not (notice := notice_of(message.text)):
        return "user_message"
    return "summary" if notice["type"] == "system_alert" and "hidden from" in message.text else notice["type"]


def _calls(items: Sequence[_Item], model: str | None, clears_each_turn: bool) -> Iterator[Call]:
    kinds = [_user_kind(item.message) for item in items]
    if "user_message" not in kinds:
        return
    # What the agent says before anyone has spoken is Letta's canned start-up sequence.
    first = next(position for position, kind in enumerate(kinds) if kind)
    replies = {p for p in range(first, len(items)) if items[p].message.role == "assistant"}
    replies |= {len(items)} if kinds[-1] == "user_message" else set()
    last = max(replies, default=0)
    explained = any(kind == "summary" and item.in_context for kind, item in zip(kinds, items, strict=True))
    system = question = 0
    queue: list[int] = []
    for position in range(last + 1):
        if position in replies:
            if position == last and not explained:
                queue = [p for p in queue if items[p].in_context or p >= question]
            reply = items[position] if position < len(items) else None
            times = items[position - 1].time_ns, reply and reply.time_ns
            yield Call(position, runs_of([system, *queue]), (reply and reply.model) or model, *times)
        if position == last:
            return
        if items[position].message.role == "system":
            system = position
        elif kinds[position] == "summary":
            # What an earlier summary kept is not recorded. The turn under way is all that it must have kept.
            under_way = question if position + 1 in replies else position
            queue = [position, *(p for p in queue if (items[p].in_context or p >= under_way) and kinds[p] != "summary")]
        else:
            if kinds[position] == "user_message":
                question = position
                queue = [] if clears_each_turn else queue
            queue.append(position)

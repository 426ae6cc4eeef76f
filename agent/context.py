"""Main context and its queue manager: instructions, core memory, the summary and the latest messages.

Every change is stored before it is used, so a process that is killed leaves a context that can be taken up again.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..memory.errors import PagefaultError
from ..memory.messages import Message
from ..memory.policies import Slot, TokenBudget, WindowPolicy
from ..memory.rankers import archived_text
from ..memory.tokens import message_tokens
from ..tracing.conversation import Block
from ..tracing.emit import ConversationTrace
from . import prompts, summary
from .model import Model
from .passages import head, passages, shortened
from .storage import Kind, Place, Storage, Stored
from .tools import error_text

LEAST_ROOM = 200
"""Tokens that a budget must leave for messages: a question, a tool call, its result and a heartbeat."""
SHORTEST_QUESTION = LEAST_ROOM // 2
OVERFLOW_SHRINK = 0.7

_SEARCHABLE: tuple[Kind, ...] = ("person", "reply", "observation")
_STARTS_TURN: tuple[Kind, ...] = ("person", "event")


class _Queued(NamedTuple):
    id: int
    kind: Kind
    message: Message
    tokens: int

    @classmethod
    def of(cls, stored: Stored) -> "_Queued":
        return cls(*stored, message_tokens(stored.message))


class MainContext:
    def __init__(
        self,
        storage: Storage,
        model: Model,
        trace: ConversationTrace,
        policy: WindowPolicy,
        instructions: str,
        blocks: Sequence[Block],
    ) -> None:
        self._storage, self._model, self._trace = storage, model, trace
        self._policy, self._instructions = policy, instructions
        self._budget = policy if isinstance(policy, TokenBudget) else None
        """The policy's, or a smaller one once the provider has refused a prompt."""
        self._queue = [_Queued.of(stored) for stored in storage.messages("window")]
        self._tool_tokens = 0
        # Stored text wins over the given defaults; limits are settings, and follow the caller.
        known = {block.name: block for block in storage.get("core", list[Block], [])}
        given = {block.name: replace(block, text=known.get(block.name, block).text) for block in blocks}
        self.blocks = list((known | given).values())
        self._save_blocks(self.blocks)

    @property
    def messages(self) -> list[Message]:
        return [queued.message for queued in self._queue]

    @property
    def summary(self) -> str:
        return self._storage.get("summary", str, "")

    @property
    def tokens(self) -> int:
        return self._fixed_tokens() + sum(queued.tokens for queued in self._queue)

    @property
    def question_id(self) -> int:
        return next((queued.id for queued in reversed(self._queue) if queued.kind in _STARTS_TURN), 0)

    def count_tools(self, tokens: int) -> None:
        self._tool_tokens = tokens
        if self._budget and (room := self._room(self._budget, self.blocks)) < LEAST_ROOM:
            raise PagefaultError(
                f"a budget of {self._budget.budget:,} tokens is too small: the instructions, core memory and tools "
                f"leave {max(0, room)} for messages, which need at least {LEAST_ROOM}"
            )

    def has_room_for(self, block: Block) -> bool:
        return not self._budget or self._room(self._budget, self._with(block)) >= LEAST_ROOM

    def set_block(self, block: Block) -> None:
        self._save_blocks(self._with(block))

    def add(self, message: Message, kind: Kind) -> None:
        with self._storage.transaction():
            stored = self._store(message, kind, "window", time.time())
        self._queue.append(_Queued.of(stored))
        if self._budget:
            # Cut at once and to less than would fit, so that the turn has room to search for the rest.
            room = self._room(self._budget, self.blocks)
            self._shorten(len(self._queue) - 1, room - max(SHORTEST_QUESTION, room // 6))

    def add_history(self, messages: Sequence[Message], when: float) -> None:
        with self._storage.transaction():
            for message in messages:
                stored = self._store(message, "person" if message.role == "user" else "reply", "out", when)
                self._storage.archive_message(stored.id)

    def answer_open_calls(self) -> None:
        """Providers refuse a tool call with no result, which is what an interrupted turn leaves."""
        answered: set[str | None] = set()
        for message in reversed(self.messages):
            if message.role != "tool":
                for call in message.tool_calls:
                    if call.id not in answered:
                        problem = error_text("interrupted: it may or may not have taken effect")
                        self.add(Message("tool", problem, tool_call_id=call.id), "step")
                return
            answered.add(message.tool_call_id)

    def prompt(self) -> list[Message]:
        """Evicts, summarises and warns as the policy asks, and gives what the model is to see."""
        starts_turn = self._queue[-1].kind in _STARTS_TURN
        flushed = False
        if not isinstance(self._policy, TokenBudget):
            self._evict(self._policy.evictions(self._slots(), self._fixed_tokens()), "window full")
        if budget := self._budget:
            flushed = self._evict(budget.evictions(self._slots(), self._fixed_tokens()), "token budget reached")
            if isinstance(self._policy, TokenBudget) and (flushed or starts_turn):
                summary.fold(self._storage, self._model, self._trace, budget)
            self._squeeze(budget.flush_tokens)
            self._warn(budget)
        return self._head() + self.messages

    def shrink(self) -> bool:
        """After the provider refused the prompt as too long, holds later ones to less. False if they cannot be."""
        current = self._budget or TokenBudget()
        smaller = replace(current, budget=int(self.tokens * OVERFLOW_SHRINK))
        if self._room(smaller, self.blocks) < LEAST_ROOM:
            return False
        self._budget = smaller
        return True

    def _head(self) -> list[Message]:
        text = self.summary
        if self._budget and message_tokens(prompts.summary_message(text)) > self._budget.summary_tokens:
            # It was written under a larger budget.
            text = head(text, self._budget.summary_tokens - message_tokens(prompts.summary_message("")) - 1)
        return [self._system, prompts.summary_message(text)] if text else [self._system]

    def _fixed_tokens(self) -> int:
        return self._tool_tokens + sum(map(message_tokens, self._head()))

    def _room(self, budget: TokenBudget, blocks: Sequence[Block]) -> int:
        """What is left for messages when the summary is at its longest."""
        system = message_tokens(prompts.system_message(self._instructions, blocks))
        return budget.flush_tokens - budget.summary_tokens - self._tool_tokens - system

    def _with(self, edited: Block) -> list[Block]:
        return [edited if block.name == edited.name else block for block in self.blocks]

    def _save_blocks(self, blocks: list[Block]) -> None:
        self._storage.put("core", blocks)
        self.blocks, self._system = blocks, prompts.system_message(self._instructions, blocks)

    def _store(self, message: Message, kind: Kind, place: Place, when: float) -> Stored:
        stored = self._storage.add_message(message, kind, place, when)
        if kind in _SEARCHABLE:
            texts = [archived_text(Message(message.role, passage)) for passage in passages(message.text)]
            self._storage.add_passages("recall", texts, when, stored.id)
        return stored

    def _slots(self) -> list[Slot]:
        slots = [Slot(q.tokens, q.message.role == "tool", q.kind in _STARTS_TURN) for q in self._queue]
        if self._queue[-1].kind == "notice":
            # Or the heartbeat would count as the newest step, and the results that it announces could go unseen.
            slots[-1] = replace(slots[-1], joins_previous=True)
        return slots

    def _evict(self, positions: Sequence[int], reason: str) -> bool:
        if not positions:
            return False
        leaving = {self._queue[position].id: self._queue[position] for position in positions}
        summarised = isinstance(self._policy, TokenBudget)
        with self._storage.transaction():
            for id, queued in leaving.items():
                self._storage.move([id], "unsummarised" if summarised and queued.kind in _SEARCHABLE else "out")
                self._storage.archive_message(id)
            self._storage.put("warned", False)
        self._queue = [queued for queued in self._queue if queued.id not in leaving]
        self._trace.page_out([queued.message for queued in leaving.values()], reason=reason)
        return True

    def _squeeze(self, limit: int) -> None:
        """Only the question and the newest step are left, and still do not fit. The question is cut last."""
        while (excess := self.tokens - limit) > 0:
            order = sorted(enumerate(self._queue), key=lambda at: (at[1].kind in _STARTS_TURN, -at[1].tokens))
            if any(self._shorten(position, max(q.tokens - excess, q.tokens // 2)) for position, q in order):
                continue
            # What remains is the framing of very many parallel calls.
            steps = [position for position, queued in enumerate(self._queue) if queued.id != self.question_id]
            if not self._evict(steps, "too large for the budget"):
                return

    def _shorten(self, position: int, tokens: int) -> bool:
        id, kind, message, before = self._queue[position]
        if kind in _STARTS_TURN:
            tokens = max(tokens, SHORTEST_QUESTION)
        if before <= tokens or kind == "notice":
            return False
        note = prompts.SHORTENED_AND_ARCHIVED if kind in _SEARCHABLE else prompts.SHORTENED
        short = replace(message, tool_calls=tuple(replace(call, arguments="{}") for call in message.tool_calls))
        if message.text and message_tokens(short) > tokens:
            framing = message_tokens(replace(short, text=""))
            short = replace(short, text=shortened(message.text, tokens - framing, note))
        if message_tokens(short) >= before:
            return False
        with self._storage.transaction():
            self._storage.shorten(id, short)
            self._storage.archive_message(id)
        self._queue[position] = _Queued.of(Stored(id, kind, short))
        return True

    def _warn(self, budget: TokenBudget) -> None:
        """Once between two flushes."""
        tokens = self.tokens
        if tokens <= budget.warn_tokens or self._storage.get("warned", bool, False):
            return
        warning = prompts.notice("memory_pressure", message=prompts.PRESSURE)
        if tokens + message_tokens(warning) <= budget.flush_tokens:
            self.add(warning, "notice")
            self._storage.put("warned", True)
            self._trace.pressure(tokens, budget.budget)

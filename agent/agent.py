"""The agent: an event comes in, and the model runs until it yields."""

import re
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple, Self

from ..memory.embedding import Embedder
from ..memory.errors import PagefaultError
from ..memory.messages import Message
from ..memory.policies import MessageWindow, TokenBudget, WindowPolicy
from ..memory.rankers import DEFAULT_RANKER, make_ranker
from ..memory.text import well_formed
from ..memory.tokens import schema_tokens
from ..tracing.conversation import Block, ConversationKey
from ..tracing.emit import Tracer
from ..tracing.emit.content import json_text
from . import defaults, prompts
from .context import MainContext
from .defaults import Event, Habit
from .embeddings import StoredEmbedder, chosen_embedder
from .endpoint import ContextOverflow
from .library.loop import Host
from .library.skills import Skills
from .library.workflows import Workflows
from .memory_tools import MemoryTools
from .model import Model
from .passages import passages
from .shelf import Shelf
from .storage import Storage
from .tools import Toolbox

NO_REPLY = "(The model gave no reply. Please ask again.)"
MAX_MESSAGE_CHARACTERS = 10_000_000


class Tiers(NamedTuple):
    core: list[Block]
    summary: str
    window: list[Message]
    archive: list[str]
    tokens: int
    """The size of the prompt as it stands, tool schemas included."""


class Agent:
    """A MemGPT agent. Its methods may be called from any thread, and take turns. docs/agent.md explains each setting.

    `skills` and `workflows` are its memory of how to do things. They cost nothing until they are given a task.

    Args:
        name: Keeps the memory on disk, and resumes it. Without a name it lasts as long as the object.
        model: A model's name, or a `Model` with a client of your own. With no key or base URL, the offline stand-in.
        habit: Chooses the stand-in, and how it searches.
        window: A `TokenBudget` (8,000 tokens by default), or a number of messages.
        ranker: `hybrid`, `bm25`, `embedding` or `keyword`.
        embedder: The name of a model at the OpenAI-compatible endpoint, or an `Embedder`. By default a local model.
        tools: Plain functions with type hints and a docstring.
        instructions: Added to the built-in instructions.
        core: The text with which blocks begin, by name. `persona` and `human` always exist.
        block_limit: The most characters that a block may hold.
        max_rounds: The most rounds of tool calls in a turn.
        conversation: The id in traces. By default a new one, which a named agent keeps.
        user, run_group: As for `Tracer.conversation`.
        service, db: As for `Tracer`.
        tracer: Takes the place of `service` and `db`. The caller closes it.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        model: Model | str | None = None,
        habit: Habit | None = None,
        window: WindowPolicy | int | None = None,
        ranker: str = DEFAULT_RANKER,
        embedder: Embedder | str | None = None,
        tools: Iterable[Callable[..., object]] = (),
        instructions: str = "",
        core: Mapping[str, str] | None = None,
        block_limit: int = defaults.BLOCK_LIMIT,
        max_rounds: int = defaults.MAX_ROUNDS,
        conversation: str | None = None,
        user: str | None = None,
        run_group: str | None = None,
        service: str = defaults.SERVICE,
        db: Path | str | None = None,
        tracer: Tracer | None = None,
    ) -> None:
        self.name = name
        self.model = model if isinstance(model, Model) else Model(model, habit=habit)
        self.window = MessageWindow(window) if isinstance(window, int) else window or TokenBudget()
        self._max_rounds = max_rounds
        self._lock = threading.RLock()
        tools = list(tools)
        blocks = _first_blocks(core or {}, block_limit)
        embedder = chosen_embedder(embedder)
        with ExitStack() as opened:
            self._storage = storage = Storage(name)
            opened.callback(storage.close)
            self.tracer = tracer or opened.enter_context(Tracer(service, db=db))
            conversation = conversation or storage.get("conversation", str, f"{name or 'chat'}-{token_hex(4)}")
            storage.put("conversation", conversation)
            self.key = ConversationKey(self.tracer.service, conversation)
            self.trace = self.tracer.conversation(
                conversation, user=user, agent=name, window=self.window, ranker=ranker, run_group=run_group
            )
            told = f"{prompts.INSTRUCTIONS}\n\n{well_formed(instructions)}".strip()
            self._context = MainContext(storage, self.model, self.trace, self.window, told, blocks)
            vectors = StoredEmbedder(embedder, storage)
            self._archive, recall = (Shelf(shelf, storage, ranker, vectors) for shelf in ("archive", "recall"))
            memory_tools = MemoryTools(self._context, storage, self._archive, recall, self.trace).functions
            self._memory_tool_names = {function.__name__ for function in memory_tools}
            self._toolbox = Toolbox([*memory_tools, *tools])
            self._context.count_tools(schema_tokens(map(json_text, self._toolbox.definitions)))
            self._context.answer_open_calls()
            host = Host(
                self.model, self.trace, storage, self._context, lambda: make_ranker(ranker, vectors), self._lock
            )
            self.skills = Skills(host)
            self.workflows = Workflows(host, Toolbox(tools))
            self._opened = opened.pop_all()

    def send(self, text: str) -> str:
        """One turn. Raises `PagefaultError` if the model fails; the message is kept, and the agent can go on."""
        if not text.strip():
            raise PagefaultError("the message is empty")
        if len(text) > MAX_MESSAGE_CHARACTERS:
            raise PagefaultError(f"a message may have {MAX_MESSAGE_CHARACTERS:,} characters; load it as a document")
        text = well_formed(text)
        with self._lock, self.trace.turn(text) as turn:
            if reply := self._run(Message("user", text), from_person=True):
                turn.reply(reply)
        return reply or NO_REPLY

    def notify(self, event: Event, message: str = "") -> str:
        """Lets the model act on something other than a person's message. It may say nothing."""
        details = {"message": well_formed(message)} if message else {}
        notice = prompts.notice(event, **details, time=datetime.now().astimezone().isoformat(timespec="minutes"))
        with self._lock, self.trace.turn(trigger=event) as turn:
            if reply := self._run(notice, from_person=False):
                turn.reply(reply)
        return reply

    def load(self, title: str, texts: str | Sequence[str], progress: Callable[[int, int], None] | None = None) -> int:
        """Puts a document, or a list of records, into the archive, and gives the number of new passages.

        What the archive already holds is skipped. The model is not told: follow with `notify("upload", ...)`.
        """
        parts = [texts] if isinstance(texts, str) else texts
        labelled = [well_formed(f"[{title}] {passage}") for part in parts for passage in passages(part)]
        with self._lock:
            new = self._archive.unseen(labelled)
            with self._storage.transaction():
                self._storage.add_passages("archive", new, time.time())
            self._archive.index(progress)
        return len(new)

    def add_history(self, messages: Sequence[Message], when: datetime) -> None:
        """Stores an earlier conversation as if it had left the window, with no model call."""
        with self._lock:
            self._context.add_history(messages, when.timestamp())

    def tiers(self) -> Tiers:
        with self._lock:
            context, archive = self._context, [passage.text for passage in self._storage.passages("archive")]
            return Tiers(context.blocks, context.summary, context.messages, archive, context.tokens)

    def history(self) -> list[Message]:
        """Recall storage: every message, whole."""
        with self._lock:
            return self._storage.history()

    def flush(self) -> None:
        """Waits until the spans so far are with the server or in the spool."""
        self.tracer.flush()

    def close(self) -> None:
        with self._lock:
            self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, message: Message, from_person: bool) -> str:
        self._context.answer_open_calls()
        self._context.add(message, "person" if from_person else "event")
        said: list[str] = []
        for rounds_left in reversed(range(self._max_rounds)):
            answer = self._infer(may_call_tools=True)
            said += filter(None, [answer.text])
            reason = self._run_tools(answer)
            if reason is None:
                if said or not from_person:
                    return "\n\n".join(said)
                break
            if rounds_left:
                self._heartbeat(reason)
        else:
            reason = "round limit reached"
        self._heartbeat(reason or "no reply yet", message=prompts.ANSWER_NOW)
        return "\n\n".join(filter(None, [*said, self._infer(may_call_tools=False).text]))

    def _infer(self, may_call_tools: bool) -> Message:
        context = self._context
        while True:
            try:
                answer = self.model.complete(
                    self.trace,
                    context.prompt(),
                    self._toolbox.definitions,
                    may_call_tools=may_call_tools,
                    core=context.blocks,
                    estimate=context.tokens,
                ).message
                break
            except ContextOverflow:
                if not context.shrink():
                    raise
        if not may_call_tools:  # Not every server honours `tool_choice`.
            answer = Message("assistant", answer.text)
        if answer.text or answer.tool_calls:
            context.add(answer, "reply" if answer.text else "step")
        return answer

    def _run_tools(self, answer: Message) -> str | None:
        """Why the model must run again, or None if it yields."""
        reason = None
        for call in answer.tool_calls:
            outcome = self._toolbox.run(self.trace, call)
            is_news = not outcome.failed and call.name not in self._memory_tool_names
            self._context.add(Message("tool", outcome.text, tool_call_id=call.id), "observation" if is_news else "step")
            if outcome.failed:
                reason = "tool error"
            elif outcome.heartbeat:
                reason = reason or "requested"
        return reason

    def _heartbeat(self, reason: str, **fields: str) -> None:
        self._context.add(prompts.notice("heartbeat", reason=reason, **fields), "notice")
        self.trace.heartbeat(reason)


def _first_blocks(core: Mapping[str, str], limit: int) -> list[Block]:
    blocks = [Block(name, text, limit) for name, text in {"persona": prompts.PERSONA, "human": "", **core}.items()]
    for block in blocks:
        if not re.fullmatch(r"[A-Za-z]\w*", block.name):
            raise PagefaultError(f"{block.name!r} cannot name a block: use letters, digits and '_'")
        if len(block.text) > limit:
            raise PagefaultError(f"the block {block.name} has {len(block.text)} characters, over its limit of {limit}")
    return blocks

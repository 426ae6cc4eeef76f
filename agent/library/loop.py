"""The loop that both libraries share: look up, build only when nothing fits, check, and store only what passed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar, cast

from ...memory.errors import PagefaultError
from ...memory.messages import Message
from ...memory.rankers import Ranker
from ...tracing.emit import ConversationTrace
from ...tracing.emit.content import json_text
from ..context import MainContext
from ..model import Model
from ..storage import Storage
from .replies import Rejected, read_json, without_reasoning
from .terms import Asked, Attempt, Kept, Solution

SHORTLIST = 8
"""How many stored items the model is shown."""

Value = TypeVar("Value")


class Host(NamedTuple):
    """The parts of its agent that a library works with."""

    model: Model
    trace: ConversationTrace
    storage: Storage
    context: MainContext
    new_ranker: Callable[[], Ranker]
    lock: AbstractContextManager[object]


class Library(ABC, Generic[Asked, Kept]):
    kind: ClassVar[Literal["skill", "workflow"]]
    _choosing: ClassVar[str]
    """The instructions for the look-up."""
    _most_chosen: ClassVar[int]

    def __init__(self, host: Host, shape: type[Kept]) -> None:
        self._host = host
        self._items = {item.name: item for item in host.storage.library(self.kind, shape)}
        self._step = partial(host.trace.library_step, self.kind)
        self._indexed: dict[str, int] = {}
        self._calls = 0
        """Model calls in the task under way."""

    def stored(self) -> list[Kept]:
        with self._host.lock:
            return list(self._items.values())

    def forget(self, name: str) -> None:
        with self._host.lock:
            self._named(name)
            if users := [item.name for item in self._items.values() if name in item.uses]:
                raise PagefaultError(f"{name} is called by {', '.join(users)}; forget that first")
            self._drop(name, "forgotten on request")

    @abstractmethod
    def _reuse(self, task: Asked, chosen: list[Kept]) -> Attempt[Kept]: ...

    @abstractmethod
    def _build(self, task: Asked, offered: list[Kept]) -> Iterator[Attempt[Kept]]:
        """At least one try. The next is asked for only if the last has failed."""

    def _review(self, chosen: list[Kept], attempt: Attempt[Kept]) -> None:
        """Called after each reuse. A library whose items can go stale drops them here."""
        return

    def solve_task(self, task: Asked) -> Solution:
        """One turn of the agent. Raises `PagefaultError` only if the model or the memory file fails."""
        host = self._host
        with host.lock, host.trace.turn(task.text, windowed=False) as turn:
            host.context.answer_open_calls()
            host.context.add(Message("user", task.text), "person")
            self._calls = 0
            solution = self._loop(task)
            host.context.add(Message("assistant", solution.answer), "reply")
            turn.reply(solution.answer)
        return solution

    def _loop(self, task: Asked) -> Solution:
        if flaw := task.flaw:
            self._note_check(task, (), Attempt(problem=flaw))
            return Solution("refused", f"Refused: {flaw}", (), 0)

        offered = self._shortlist(task.text)
        chosen = self._look_up(task, offered)
        if chosen:
            names = tuple(item.name for item in chosen)
            attempt = self._reuse(task, chosen)
            self._note_check(task, names, attempt)
            self._review(chosen, attempt)
            if not attempt.problem:
                saved = max(item.cost for item in chosen) - self._calls
                self._step(
                    "reuse", task=task.text, items=list(dict.fromkeys(names)), reason=attempt.log, calls_saved=saved
                )
                return Solution("composed" if len(names) > 1 else "reused", attempt.answer, names, self._calls)

        problem = None
        for attempt in self._build(task, offered):
            names = self._settle(task, attempt)
            if not (problem := attempt.problem):
                return Solution("built", attempt.answer, names, self._calls)
        return Solution("failed", f"Not solved: {problem}", (), self._calls)

    def _look_up(self, task: Asked, offered: list[Kept]) -> list[Kept]:
        chosen: list[Kept] = []
        reason = None
        try:
            chosen = self._choose(task, offered)
        except Rejected as rejection:
            reason = f"the model's choice could not be read: {rejection}"
        self._step("lookup", task=task.text, items=[item.name for item in chosen], reason=reason)
        return chosen

    def _choose(self, task: Asked, offered: list[Kept]) -> list[Kept]:
        by_name = {item.name: item for item in offered}

        def read(reply: dict[str, Any]) -> list[Kept]:
            given: Any = reply.get("use", True) or []
            names = cast(list[Any], given) if isinstance(given, list) else [given]
            if len(names) > self._most_chosen or not all(isinstance(n, str) and n in by_name for n in names):
                raise Rejected(f'"use" must be a list of at most {self._most_chosen} of: {", ".join(by_name)}')
            return [by_name[name] for name in names]

        request = {"task": task.text, "library": [item.outline for item in offered]}
        return self._ask_json(self._choosing, request, read) if offered else []

    def _settle(self, task: Asked, attempt: Attempt[Kept]) -> tuple[str, ...]:
        """Stores or discards what was built, and gives its name."""
        item = attempt.built
        names = (item.name,) if item else ()
        if item:
            self._step("generate", task=task.text, items=names, description=item.description, body=item.body)
        self._note_check(task, names, attempt)
        if item and not attempt.problem:
            if item.uses:
                self._step("reuse", task=task.text, items=item.uses, reason=f"called by {item.name}", calls_saved=0)
            self._keep(item)
            self._step("store", task=task.text, items=names)
        elif item or attempt.not_kept:
            self._step("discard", task=task.text, items=names, reason=attempt.not_kept or "it failed its check")
        return names

    def _note_check(self, task: Asked, names: Sequence[str], attempt: Attempt[Kept]) -> None:
        self._step(
            "check",
            task=task.text,
            items=list(dict.fromkeys(names)),
            passed=not attempt.problem,
            reason=attempt.problem,
            expected=task.expectations,
            changed_tools=attempt.changed_tools,
        )

    def _shortlist(self, query: str) -> list[Kept]:
        if len(self._items) <= SHORTLIST:
            return list(self._items.values())
        by_text = {f"{item.name.replace('_', ' ')}: {item.description}": item for item in self._items.values()}
        # A ranker cannot forget, so what has been dropped stays in it and is left out of the search.
        if new := [text for text in by_text if text not in self._indexed]:
            self._ranker.add(new)
            self._indexed |= {text: position for position, text in enumerate(new, len(self._indexed))}
        current = {self._indexed[text]: item for text, item in by_text.items()}
        return [current[found.index] for found in self._ranker.search(query, SHORTLIST, sorted(current))]

    @cached_property
    def _ranker(self) -> Ranker:
        return self._host.new_ranker()

    def _named(self, name: str) -> Kept:
        if name not in self._items:
            raise PagefaultError(f"there is no {self.kind} named {name}")
        return self._items[name]

    def _keep(self, item: Kept) -> None:
        self._host.storage.put_in_library(self.kind, item.name, item)
        self._items[item.name] = item

    def _drop(self, name: str, reason: str) -> None:
        self._host.storage.drop_from_library(self.kind, name)
        del self._items[name]
        self._step("discard", items=[name], reason=reason)

    def _ask(self, messages: list[Message], tools: Sequence[dict[str, Any]] = ()) -> Message:
        """Adds the answer to `messages`."""
        self._calls += 1
        answer = self._host.model.complete(self._host.trace, messages, tools, purpose="helper").message
        answer = Message("assistant", without_reasoning(answer.text), answer.tool_calls if tools else ())
        # Some servers refuse a prompt with an empty message in it.
        messages.append(answer if answer.text or answer.tool_calls else Message("assistant", "(no reply)"))
        return answer

    def _ask_json(self, instructions: str, request: object, read: Callable[[dict[str, Any]], Value]) -> Value:
        """A reply that is rejected goes back once, with the reason."""
        messages = opening(instructions, request)
        try:
            return read_json(self._ask(messages).text, read)
        except Rejected as rejection:
            messages.append(feedback(str(rejection)))
        return read_json(self._ask(messages).text, read)


def opening(instructions: str, request: object) -> list[Message]:
    return [Message("system", instructions), Message("user", json_text(request))]


def feedback(problem: str) -> Message:
    return Message("user", f"That was not accepted: {problem}\nPut it right, and reply in the same form.")

"""One method for each thing that an agent does with its memory."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from ...memory.messages import Message
from .. import names
from ..conversation import Block, Purpose
from ..events import LibraryAction
from .content import AnyMessage, as_text, json_text, messages_json, snapshot, tools_json
from .guard import never_raises
from .steps import Attributes, ModelCallStep, SearchStep, Session, Step, SummaryStep, ToolStep, TurnStep

USER_MESSAGE = "user_message"


class ConversationTrace:
    """Made by `Tracer.conversation`. What takes time is a `with` block; what happens at once is a plain call."""

    def __init__(self, id: str, agent: str | None, settings: Attributes, session: Session) -> None:
        self.id = id
        self._turn_name = f"{names.INVOKE_AGENT} {agent}" if agent else names.INVOKE_AGENT
        self._settings, self._session = settings, session

    def turn(self, message: str | None = None, *, trigger: str = USER_MESSAGE, windowed: bool = True) -> TurnStep:
        """All that the agent does about a person's message, or about a `login`, `upload`, `timer` or `system_alert`.

        A turn that is not `windowed` sends the conversation to no model, and so says nothing of the window's size.
        """
        attributes: Attributes = {names.OPERATION: names.INVOKE_AGENT, names.TRIGGER: trigger, **self._settings}
        if not windowed:
            attributes |= dict.fromkeys((names.WINDOW_MESSAGES, names.WINDOW_TOKENS, names.WARN_TOKENS))
        step = TurnStep(self._session, self._turn_name, attributes)
        if message is not None:
            step.content(lambda: {names.INPUT_MESSAGES: messages_json([Message("user", message)])})
        return step

    def model_call(
        self,
        model: str,
        messages: Sequence[AnyMessage],
        tools: Sequence[Mapping[str, Any]] = (),
        *,
        provider: str | None = None,
        purpose: Purpose = "agent",
        core: Sequence[Block] = (),
        estimate: int | None = None,
        context_limit: int | None = None,
    ) -> ModelCallStep:
        """`messages` is the whole prompt, `core` the blocks within it, and `estimate` the agent's own token count."""
        attributes = {
            names.OPERATION: names.CHAT,
            names.REQUEST_MODEL: model,
            names.PROVIDER: provider,
            names.PURPOSE: purpose,
            names.TOKEN_ESTIMATE: estimate,
            names.CONTEXT_LIMIT: context_limit,
        }
        step = ModelCallStep(self._session, f"{names.CHAT} {model}", attributes)
        _note_request(step, messages, tools, core)
        return step

    def tool(self, name: str, arguments: object = None, *, call_id: str | None = None) -> ToolStep:
        attributes = {names.OPERATION: names.EXECUTE_TOOL, names.TOOL_NAME: name, names.TOOL_CALL_ID: call_id}
        step = ToolStep(self._session, f"{names.EXECUTE_TOOL} {name}", attributes)
        return step if arguments is None else step.content(lambda: {names.TOOL_ARGUMENTS: as_text(arguments)})

    def search(self, query: str, *, store: str = "archive") -> SearchStep:
        attributes = {names.OPERATION: names.SEARCH_MEMORY, names.MEMORY_STORE: store}
        return SearchStep(self._session, names.SEARCH_MEMORY, attributes).content(lambda: {names.MEMORY_QUERY: query})

    def summary(self) -> SummaryStep:
        """Around the model call that writes it, which should have `purpose="summary"`."""
        return SummaryStep(self._session, names.SUMMARY_SPAN, {})

    def insert(self, text: str, *, store: str = "archive") -> None:
        attributes = {names.OPERATION: names.CREATE_MEMORY, names.MEMORY_STORE: store, names.MEMORY_RECORD_COUNT: 1}
        step = Step(self._session, names.CREATE_MEMORY, attributes)
        _emit(step.content(lambda: {names.MEMORY_RECORDS: json_text([{"content": text}])}))

    def core_edit(self, block: str, before: str, after: str, *, error: str | None = None) -> None:
        """With `error`, the edit was refused, and `after` is what the block would have held."""
        attributes = {names.OPERATION: names.UPDATE_MEMORY, names.MEMORY_STORE: "core", names.CORE_BLOCK: block}
        step = Step(self._session, names.UPDATE_MEMORY, attributes)
        if error:
            step.fail(error)
        _emit(step.content(lambda: {names.CORE_BEFORE: before, names.CORE_AFTER: after}))

    @never_raises
    def page_out(self, messages: Iterable[AnyMessage], *, reason: str | None = None) -> None:
        """Messages that left the prompt."""
        if evicted := snapshot(messages):
            step = Step(self._session, names.PAGE_OUT_SPAN, {names.REASON: reason})
            _emit(step.content(lambda: {names.PAGED_OUT: messages_json(evicted)}))

    def heartbeat(self, reason: str | None = None) -> None:
        """The model runs again with no new message from the person."""
        _emit(Step(self._session, names.HEARTBEAT_SPAN, {names.REASON: reason}))

    def pressure(self, tokens: int, budget: int) -> None:
        """The model was warned that its prompt is filling up."""
        _emit(Step(self._session, names.PRESSURE_SPAN, {names.TOKEN_ESTIMATE: tokens, names.CONTEXT_LIMIT: budget}))

    @never_raises
    def library_step(
        self,
        library: Literal["skill", "workflow"],
        action: LibraryAction,
        *,
        task: str | None = None,
        items: Sequence[str] = (),
        description: str | None = None,
        body: str | None = None,
        passed: bool | None = None,
        reason: str | None = None,
        expected: Sequence[str] = (),
        changed_tools: Sequence[str] = (),
        calls_saved: int | None = None,
    ) -> None:
        """The fields are those of `events.LibraryStep`; `items` is its `names`."""
        attributes = {
            names.LIBRARY_KIND: library,
            names.LIBRARY_ACTION: action,
            names.LIBRARY_NAMES: tuple(items) or None,
            names.LIBRARY_PASSED: passed,
            names.LIBRARY_CHANGED_TOOLS: tuple(changed_tools) or None,
            names.LIBRARY_CALLS_SAVED: calls_saved,
        }
        texts = {
            names.LIBRARY_TASK: task,
            names.LIBRARY_DESCRIPTION: description,
            names.LIBRARY_BODY: body,
            names.LIBRARY_EXPECTED: tuple(expected) or None,
            names.REASON: reason,
        }
        _emit(Step(self._session, names.LIBRARY_SPAN, attributes).content(lambda: texts))


def _emit(step: Step) -> None:
    with step:
        pass


@never_raises
def _note_request(
    step: Step, messages: Sequence[AnyMessage], tools: Sequence[Mapping[str, Any]], core: Sequence[Block]
) -> None:
    prompt, offered, blocks = snapshot(messages), tuple(tools or ()), tuple(core)
    step.content(lambda: {names.INPUT_MESSAGES: messages_json(prompt)})
    step.content(lambda: {names.TOOL_DEFINITIONS: tools_json(offered) if offered else None})
    described = [{"name": block.name, "text": block.text, "limit": block.limit} for block in blocks]
    step.content(lambda: {names.CORE_BLOCKS: json_text(described) if described else None})

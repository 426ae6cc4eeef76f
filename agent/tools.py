"""Plain Python functions as tools. What the model gets wrong goes back to it as an error."""

import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, get_type_hints

import msgspec

from ..memory.errors import PagefaultError
from ..memory.messages import ToolCall
from ..memory.text import well_formed
from ..tracing.emit import ConversationTrace
from ..tracing.emit.content import as_text

HEARTBEAT = "request_heartbeat"


class ToolError(Exception):
    """Raise it in a tool to tell the model what was wrong. Other exceptions reach the model too, with their type."""


class Outcome(NamedTuple):
    text: str
    failed: bool
    heartbeat: bool
    """Whether the model asked to run again."""
    value: Any = None
    """The result as JSON values."""

    @classmethod
    def of(cls, result: object, heartbeat: bool = False) -> "Outcome":
        text = well_formed(as_text({"status": "OK"} if result is None else result))
        value = None if result is None else text if isinstance(result, str) else msgspec.json.decode(text)
        return cls(text, False, heartbeat, value)


def error_text(problem: str) -> str:
    return as_text({"error": well_formed(problem)})


class Tool:
    """The function's name, docstring and type hints become the schema, and the hints check the model's arguments."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.name: str = getattr(function, "__name__", "")
        self.description = inspect.getdoc(function) or ""
        self._function = function
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", self.name) or inspect.iscoroutinefunction(function):
            raise PagefaultError(f"{function!r} cannot be a tool: it must be a named function that is not async")
        try:
            self._arguments = msgspec.defstruct(
                "Arguments", _fields(function), kw_only=True, forbid_unknown_fields=True
            )
            _, definitions = msgspec.json.schema_components([self._arguments])
        except (TypeError, NameError) as error:
            raise PagefaultError(f"{self.name} cannot be a tool: {error}") from error
        own = definitions.pop("Arguments")
        self.parameters: dict[str, Any] = {key: own[key] for key in ("type", "properties", "required")}
        if definitions:
            self.parameters["$defs"] = definitions

    def definition(self, **more: Any) -> dict[str, Any]:
        """As the model is shown it. `more` are the schemas of further required parameters."""
        parameters = self.parameters | {
            "properties": self.parameters["properties"] | more,
            "required": [*self.parameters["required"], *more],
        }
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}

    def checked(self, arguments: object) -> dict[str, Any]:
        try:
            return msgspec.structs.asdict(msgspec.convert(arguments, self._arguments, strict=False))
        except msgspec.ValidationError as error:
            raise ToolError(f"bad arguments for {self.name}: {error}") from error

    def __call__(self, arguments: object) -> object:
        return self._function(**self.checked(arguments))


def _fields(function: Callable[..., object]) -> list[Any]:
    hints = get_type_hints(function, include_extras=True)
    fields: list[Any] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if name == HEARTBEAT or parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"the model cannot fill in its parameter {parameter}")
        default = () if parameter.default is parameter.empty else (parameter.default,)
        fields.append((name, hints.get(name, Any), *default))
    return fields


class Toolbox:
    """The tools on offer, each with MemGPT's `request_heartbeat` added."""

    def __init__(self, functions: Iterable[Callable[..., object]]) -> None:
        self.tools: dict[str, Tool] = {}
        for tool in map(Tool, functions):
            if self.tools.setdefault(tool.name, tool) is not tool:
                raise PagefaultError(f"two tools are named {tool.name}")
        self.definitions = [tool.definition(**{HEARTBEAT: {"type": "boolean"}}) for tool in self.tools.values()]

    def run(self, trace: ConversationTrace, call: ToolCall) -> Outcome:
        """A `PagefaultError`, such as a full disk, is for the person to read, and passes through."""
        with trace.tool(call.name, call.arguments, call_id=call.id) as step:
            try:
                outcome = self._attempt(call)
            except PagefaultError:
                raise
            except Exception as error:
                step.fail(error)
                problem = str(error) if isinstance(error, ToolError) else f"{type(error).__name__}: {error}"
                outcome = Outcome(error_text(problem), failed=True, heartbeat=False)
            step.result(outcome.text)
        return outcome

    def _attempt(self, call: ToolCall) -> Outcome:
        if call.name not in self.tools:
            raise ToolError(f"there is no tool named {call.name}; the tools are {', '.join(self.tools)}")
        arguments, heartbeat = read_arguments(call)
        return Outcome.of(self.tools[call.name](arguments), heartbeat)


def read_arguments(call: ToolCall) -> tuple[dict[str, Any], bool]:
    """The tool's own arguments, and whether the model asked for a heartbeat."""
    try:
        arguments = msgspec.json.decode(call.arguments, type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise ToolError(f"the arguments must be one JSON object: {error}") from error
    return arguments, str(arguments.pop(HEARTBEAT, False)).lower() == "true"

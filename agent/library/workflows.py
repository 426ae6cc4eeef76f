"""Workflow memory after Agent Workflow Memory (Wang et al., 2024): successful runs of tool calls, kept as templates."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from itertools import count
from math import isfinite
from secrets import token_hex
from typing import Any

from msgspec.structs import replace

from ...memory.errors import PagefaultError
from ...memory.messages import Message, ToolCall
from ...tracing.emit.content import as_text, json_text
from ..tools import Outcome, Toolbox, ToolError, read_arguments
from . import prompts
from .abstraction import Abstraction, has_new_number
from .loop import Host, Library
from .replies import Rejected, clipped, giving_up
from .templates import Done, Step, Workflow, mentions, references
from .terms import Attempt, Solution, Task

MAX_ROUNDS = 30
MAX_FAILURES = 2
"""In a row. One may be the task's fault."""


@dataclass
class WorkflowTask(Task):
    expected: str | int | float | None = None
    """A number or words that the answer must hold."""

    @property
    def expectations(self) -> list[str]:
        return [] if self.expected is None else [json_text(self.expected)]

    @property
    def flaw(self) -> str | None:
        is_blank = not str(self.expected).strip() or (isinstance(self.expected, float) and not isfinite(self.expected))
        return "the expected answer is blank, or is no finite number" if is_blank else None

    def missed_by(self, answer: str) -> str | None:
        if self.expected is None or mentions(answer, self.expected):
            return None
        return f"expected {clipped(json_text(self.expected))}, and the answer is: {clipped(answer)}"


class Workflows(Library[WorkflowTask, Workflow]):
    """`Agent.workflows`. See docs/skills-and-workflows.md."""

    kind = "workflow"
    _choosing = prompts.CHOOSE_WORKFLOW
    _most_chosen = 1

    def __init__(self, host: Host, toolbox: Toolbox) -> None:
        super().__init__(host, Workflow)
        self._toolbox = toolbox
        self._digests = {
            name: blake2b(json_text(tool.definition()).encode(), digest_size=8).hexdigest()
            for name, tool in toolbox.tools.items()
        }
        self._adapted: list[Done] = []
        """What a template has done in the task under way."""

    def solve(self, task: str, expected: str | float | None = None) -> Solution:
        """Does the task with the agent's tools. `expected` is a number or words that the answer must hold."""
        return self.solve_task(WorkflowTask(task, expected))

    def solve_task(self, task: WorkflowTask) -> Solution:
        if not self._toolbox.tools:
            raise PagefaultError("workflows are made of tool calls, and this agent was given no tools")
        with self._host.lock:
            self._adapted = []
            return super().solve_task(task)

    def _reuse(self, task: WorkflowTask, chosen: list[Workflow]) -> Attempt[Workflow]:
        [workflow] = chosen
        if changed := [name for name, digest in workflow.tools.items() if self._digests.get(name) != digest]:
            return Attempt(problem="its tools have gone or changed", changed_tools=changed)
        try:
            values = self._fill(task, workflow)
            for step in workflow.steps:
                self._adapted.append(
                    self._execute(step.tool, workflow.arguments(step.arguments, values, self._adapted))
                )
        except Rejected as rejection:
            return Attempt(problem=str(rejection))
        outputs = workflow.outputs(self._adapted)
        answer = "\n".join(map(_line, outputs)) if len(outputs) > 1 else _results(outputs)
        log = "; ".join(clipped(_line(done)) for done in self._adapted)
        return Attempt(answer, task.missed_by(_results(outputs)), log=log)

    def _fill(self, task: WorkflowTask, workflow: Workflow) -> dict[str, Any]:
        def read(values: dict[str, Any]) -> dict[str, Any]:
            if missing := [name for name in workflow.example if name not in values]:
                raise Rejected(f"no value was given for {', '.join(missing)}")
            for name, example in workflow.example.items():
                if (wanted := references(example)) and values[name] is not None and references(values[name]) != wanted:
                    raise Rejected(f"{name} must refer to {', '.join(sorted(wanted))} and to no other result")
            return values

        example = {"task": workflow.origin, "values": workflow.example}
        request = {"workflow": workflow.outline, "example": example, "task": task.text}
        values = self._ask_json(prompts.FILL_WORKFLOW, request, read) if workflow.example else {}
        if unknown := [name for name in workflow.example if values[name] is None]:
            raise Rejected(f"the task has no value for {', '.join(unknown)}")
        return values

    def _execute(self, tool: str, arguments: dict[str, Any]) -> Done:
        # One tool's number may be the next one's text, as an order's id often is.
        schemas = self._toolbox.tools[tool].parameters["properties"]
        arguments = {key: as_text(v) if schemas[key].get("type") == "string" else v for key, v in arguments.items()}
        outcome = self._toolbox.run(self._host.trace, ToolCall(f"call_{token_hex(6)}", tool, json_text(arguments)))
        if outcome.failed:
            raise Rejected(f"{tool} failed: {clipped(outcome.text)}")
        return Done(tool, arguments, outcome.value)

    def _review(self, chosen: list[Workflow], attempt: Attempt[Workflow]) -> None:
        [workflow] = chosen
        failures = workflow.failures + 1 if attempt.problem else 0
        if attempt.changed_tools or failures >= MAX_FAILURES:
            self._drop(
                workflow.name, "it is stale" if attempt.changed_tools else f"it failed {failures} times in a row"
            )
        elif failures != workflow.failures:
            self._keep(replace(workflow, failures=failures))

    def _build(self, task: WorkflowTask, offered: list[Workflow]) -> Iterator[Attempt[Workflow]]:
        calls_before = self._calls
        try:
            answer, run = self._plan(task)
        except Rejected as rejection:
            yield Attempt(problem=str(rejection))
            return
        attempt = Attempt[Workflow](answer)
        try:
            attempt.built = self._template(task, answer, run, self._calls - calls_before)
        except Rejected as rejection:
            attempt.not_kept = str(rejection)
        yield attempt

    def _plan(self, task: WorkflowTask) -> tuple[str, list[Done]]:
        """The ReAct loop. Gives the answer and the calls that worked, if the run succeeded."""
        messages = [Message("system", prompts.PLAN), Message("user", task.text)]
        tools = [tool.definition() for tool in self._toolbox.tools.values()]
        run: list[Done] = []
        failure = "the model called no tool" if task.expected is None else None
        for _ in range(MAX_ROUNDS):
            answer = self._ask(messages, tools)
            if not answer.tool_calls:
                if not answer.text:
                    raise Rejected("the model's answer is empty")
                if problem := giving_up(answer.text) or task.missed_by(answer.text) or failure:
                    raise Rejected(problem)
                return answer.text, run
            failure = None
            for call in answer.tool_calls:
                outcome = self._run_once(call)
                messages.append(Message("tool", outcome.text, tool_call_id=call.id))
                if outcome.failed:
                    failure = f"{call.name} failed: {clipped(outcome.text)}"
                else:
                    run.append(Done(call.name, read_arguments(call)[0], outcome.value))
        raise Rejected(f"there was no answer after {MAX_ROUNDS} rounds of tool calls")

    def _run_once(self, call: ToolCall) -> Outcome:
        """A call that a template made before it failed is answered from the record, since it may have had effects."""
        for position, done in enumerate(self._adapted):
            tool = self._toolbox.tools[done.tool]
            with suppress(ToolError):
                if done.tool == call.name and tool.checked(done.arguments) == tool.checked(read_arguments(call)[0]):
                    return Outcome.of(self._adapted.pop(position).result)
        return self._toolbox.run(self._host.trace, call)

    def _template(self, task: WorkflowTask, answer: str, run: list[Done], cost: int) -> Workflow:
        if not run:
            raise Rejected("no tool was called")
        made = Abstraction(task.text, run)
        workflow = Workflow(
            name=self._name_for(made.steps),
            description=made.description,
            origin=task.text,
            cost=cost,
            steps=made.steps,
            example=made.example,
            tools={step.tool: self._digests[step.tool] for step in made.steps},
        )
        if task.missed_by(_results(workflow.outputs(run))) or has_new_number(answer, task.text, run):
            raise Rejected("the answer is the model's own work, and no step's result")
        return workflow

    def _name_for(self, steps: list[Step]) -> str:
        """After its tools. The same steps keep their name, so that a library holds them once."""
        if twins := [workflow.name for workflow in self._items.values() if workflow.steps == steps]:
            return twins[0]
        stem = "-".join(list(dict.fromkeys(step.tool for step in steps))[:3])
        return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in self._items)


def _line(done: Done) -> str:
    return f"{done.tool} {json_text(done.arguments)} gave {_results([done])}"


def _results(outputs: list[Done]) -> str:
    return "\n".join("Done." if done.result in (None, "") else as_text(done.result) for done in outputs)

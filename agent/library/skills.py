"""A skill library after Voyager (Wang et al., 2023): functions that the model writes, kept once they pass tests."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from msgspec.structs import replace

from ...memory.errors import PagefaultError
from . import prompts
from .loop import Host, Library, feedback, opening
from .replies import Rejected, clipped, giving_up, read_code
from .sandbox import sandbox
from .source import Skill, program, seed_skills, written_skill
from .terms import Attempt, Solution, Task

ATTEMPTS = 3
EXAMPLES = 3
"""The tests that the model is shown. It learns of another only by failing it."""
MAX_TESTS = 1000


@dataclass
class SkillTask(Task):
    tests: Sequence[Any]
    """Each is the arguments, followed by the expected result."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.tests = _as_json(list(self.tests))
        if not 0 < len(self.tests) <= MAX_TESTS or not all(type(t) is list and len(t) > 1 for t in self.tests):
            raise PagefaultError(
                f"a task needs up to {MAX_TESTS:,} tests, each a list of the arguments and then the expected result, "
                'such as ["abc", "cba"]'
            )

    @property
    def expectations(self) -> list[str]:
        return [_canonical(test[-1]) for test in self.tests]

    @property
    def flaw(self) -> str | None:
        value, *others = set(self.expectations)
        if others:
            return None
        return f"the tests are vacuous, since a function that always returns {clipped(value, 80)} passes them"


class Skills(Library[SkillTask, Skill]):
    """`Agent.skills`. See docs/skills-and-workflows.md."""

    kind = "skill"
    _choosing = prompts.CHOOSE_SKILLS
    _most_chosen = 8

    def __init__(self, host: Host) -> None:
        super().__init__(host, Skill)

    def solve(self, task: str, tests: Sequence[Sequence[object]]) -> Solution:
        """Finds or writes code that passes the tests. Each test is the arguments, followed by the expected result."""
        return self.solve_task(SkillTask(task, tests))

    def seed(self, source: str) -> None:
        """Stores each public function in the Python source, in place of any skill of its name."""
        with self._host.lock:
            try:
                seeds = {seed.name: seed for seed in seed_skills(source, self._items)}
                with sandbox(program(seeds.values(), self._items | seeds)) as box:
                    box.call((), [None])
            except Rejected as rejection:
                raise PagefaultError(f"cannot use the seeds: {rejection}") from None
            for seed in seeds.values():
                if self._items.get(seed.name) != seed:
                    self._keep(seed)
                    self._step(
                        "store", task="(a seed)", items=[seed.name], description=seed.description, body=seed.body
                    )

    def run(self, names: str | Sequence[str], *arguments: object) -> object:
        """Calls a stored skill in the sandbox, or several, each on the result of the one before."""
        names = [names] if isinstance(names, str) else names
        if not names:
            raise PagefaultError("name a skill to run")
        with self._host.lock:
            code = program(map(self._named, names), self._items)
        try:
            with sandbox(code) as box:
                return box.call(names, _as_json(arguments))
        except Rejected as rejection:
            raise PagefaultError(f"{' then '.join(names)} failed: {rejection}") from None

    def _choose(self, task: SkillTask, offered: list[Skill]) -> list[Skill]:
        built_for_it = [skill for skill in self._items.values() if skill.origin == task.text]
        return built_for_it[-1:] or super()._choose(task, offered)

    def _reuse(self, task: SkillTask, chosen: list[Skill]) -> Attempt[Skill]:
        names = ", then ".join(skill.name for skill in chosen)
        return Attempt(f"Reused {names}. All {len(task.tests):,} tests pass.", self._failure(task, chosen))

    def _build(self, task: SkillTask, offered: list[Skill]) -> Iterator[Attempt[Skill]]:
        library = [skill.outline for skill in offered]
        messages = opening(prompts.WRITE_SKILL, {"task": task.text, "examples": _examples(task), "library": library})
        for calls in range(1, ATTEMPTS + 1):
            reply = self._ask(messages).text
            if reason := giving_up(reply):
                yield Attempt(problem=reason)
                return
            attempt = self._try(task, reply, calls)
            yield attempt
            messages.append(feedback(attempt.problem or ""))

    def _try(self, task: SkillTask, reply: str, calls: int) -> Attempt[Skill]:
        try:
            skill = written_skill(read_code(reply), self._items)
        except Rejected as rejection:
            return Attempt(problem=str(rejection))
        skill = replace(skill, description=clipped(skill.description or task.text), origin=task.text, cost=calls)
        using = f", which calls {', '.join(skill.calls)}" if skill.calls else ""
        answer = f"Wrote and stored {skill.name}{using}. All {len(task.tests):,} tests pass."
        return Attempt(answer, self._failure(task, [skill]), skill)

    def _failure(self, task: SkillTask, chain: list[Skill]) -> str | None:
        """How the first test that fails does so. The expected values never enter the sandbox."""
        with sandbox(program(chain, self._items)) as box:
            for number, (*arguments, expected) in enumerate(task.tests, 1):
                given = f"test {number}, given {clipped(json.dumps(arguments, ensure_ascii=False)[1:-1])},"
                try:
                    result = _canonical(box.call([skill.name for skill in chain], arguments))
                except (Rejected, RecursionError) as error:
                    return f"{given} failed with {error}"
                if result != _canonical(expected):
                    return f"{given} expects {clipped(_canonical(expected))} and got {clipped(result)}"
        return None


def _examples(task: SkillTask) -> list[Sequence[Any]]:
    """Tests that expect different results."""
    return list(islice(dict(zip(task.expectations, task.tests, strict=True)).values(), EXAMPLES))


def _as_json(values: Sequence[object]) -> list[Any]:
    try:
        return json.loads(json.dumps(values, ensure_ascii=False).encode().decode())
    except (TypeError, ValueError, RecursionError) as error:
        raise PagefaultError(f"a skill takes and gives only what JSON can hold: {error}") from None


def _canonical(value: object) -> str:
    """Results are equal when these are: 2.0 is 2, true is not 1, and floats agree to 12 digits."""

    def number(text: str) -> float:
        rounded = float(text) if float(text).is_integer() else float(f"{float(text):.12g}")
        return int(rounded) if rounded.is_integer() else rounded

    return json.dumps(json.loads(json.dumps(value), parse_float=number), sort_keys=True, ensure_ascii=False)

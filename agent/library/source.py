"""Reads skills out of Python source. The source is parsed here, and never run."""

import ast
import builtins
import warnings
from collections.abc import Container, Iterable, Iterator, Mapping

from .replies import Rejected
from .terms import Item

MAX_CHARACTERS = 100_000


class Skill(Item, frozen=True, kw_only=True):
    parameters: str
    source: str
    calls: tuple[str, ...] = ()

    @property
    def body(self) -> str:
        return self.source

    @property
    def outline(self) -> dict[str, object]:
        return {"name": self.name, "parameters": self.parameters, "description": self.description}

    @property
    def uses(self) -> tuple[str, ...]:
        return self.calls


def written_skill(source: str, library: Container[str]) -> Skill:
    """The function that a model's code is about: the last one that no other calls."""
    statements = _definitions(source)
    functions = [f for f in _public(statements) if f.name != "main" and not f.name.startswith("test_")]
    if not functions:
        raise Rejected("the reply defines no function")
    called = {name for function in functions for name in _mentioned(function) - {function.name}}
    function = next((f for f in reversed(functions) if f.name not in called), functions[-1])
    if function.name in library:
        raise Rejected(f"the name {function.name} is taken; choose another")
    return _skill(function, statements, library)


def seed_skills(source: str, library: Iterable[str]) -> list[Skill]:
    """Each public function, as a skill of its own."""
    statements = _definitions(source)
    functions = _public(statements)
    if not functions:
        raise Rejected("it defines no function")
    if bare := [function.name for function in functions if not ast.get_docstring(function)]:
        raise Rejected(f"{bare[0]} needs a docstring, by which it is found")
    known = {*library, *(function.name for function in functions)}
    shared = [statement for statement in statements if statement not in functions]
    return [_skill(function, [*shared, function], known) for function in functions]


def program(skills: Iterable[Skill], library: Mapping[str, Skill]) -> str:
    """Defines the skills and all that they call. Each has a scope of its own, so that their helpers never collide."""
    needed = {skill.name: skill for skill in skills}
    waiting = list(needed.values())
    while waiting:
        new = {name: library[name] for name in waiting.pop().calls if name not in needed}
        needed |= new
        waiting += new.values()
    return "\n".join(map(_scoped, needed.values()))


def _scoped(skill: Skill) -> str:
    scope = ast.parse(f"def _scope():\n    return {skill.name}\n{skill.name} = _scope()")
    function = scope.body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body[:0] = ast.parse(skill.source).body
    return ast.unparse(scope)


def _skill(function: ast.FunctionDef, statements: list[ast.stmt], library: Container[str]) -> Skill:
    if hasattr(builtins, function.name):
        raise Rejected(f"the name {function.name} is Python's own; choose another")
    kept = _needed_by(function, statements)
    own = {name for statement in kept for name in _bound(statement)}
    calls = sorted({name for statement in kept for name in _mentioned(statement) - own if name in library})
    return Skill(
        name=function.name,
        description=" ".join((ast.get_docstring(function) or "").split("\n\n")[0].split()),
        parameters=ast.unparse(function.args),
        source="\n\n".join(map(ast.unparse, kept)),
        calls=tuple(calls),
    )


def _definitions(source: str) -> list[ast.stmt]:
    if len(source) > MAX_CHARACTERS:
        raise Rejected(f"the code is longer than {MAX_CHARACTERS:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):  # Such as for "\d" in a plain string.
            tree = ast.parse(source)
            # What cannot be written out again, nested in a function, is refused here and not halfway through a check.
            ast.parse(ast.unparse(ast.If(ast.Constant(True), [*tree.body, ast.Pass()], [])))
    except SyntaxError as error:
        raise Rejected(f"it is not valid Python: line {error.lineno}: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        raise Rejected("it is not valid Python, or is nested too deeply") from None
    return tree.body


def _public(statements: list[ast.stmt]) -> list[ast.FunctionDef]:
    return [s for s in statements if isinstance(s, ast.FunctionDef) and not s.name.startswith("_")]


def _needed_by(function: ast.FunctionDef, statements: list[ast.stmt]) -> list[ast.stmt]:
    """Leaves out what models add around a function: demonstrations, tests and unused imports."""
    setting: dict[str, list[ast.stmt]] = {}
    for statement in statements:
        for name in _sets(statement):
            setting.setdefault(name, []).append(statement)
    kept: set[ast.stmt] = set()
    waiting = [function.name]
    while waiting:
        for statement in setting.pop(waiting.pop(), ()):
            kept.add(statement)
            waiting += _mentioned(statement)
    return [statement for statement in statements if statement in kept]


def _sets(statement: ast.stmt) -> set[str]:
    """The names to which a top-level statement gives a value, or whose value it may change."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    changed: set[str] = set()
    for node in ast.walk(statement):
        match node:
            case ast.Subscript(ast.Name(name), _, ast.Store()) | ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))):
                changed.add(name)
            case _:
                pass
    is_demonstration = isinstance(statement, ast.If) and "__name__" in _mentioned(statement.test)
    return set() if is_demonstration else changed | set(_bound(statement))


def _bound(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()) | ast.arg(name):
                yield name
            case ast.alias(name, alias):
                yield alias or name.partition(".")[0]
            case _:
                pass


def _mentioned(tree: ast.AST) -> set[str]:
    """The names that it reads, but for a function's own variables."""
    read = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    return read.difference(_bound(tree)) if isinstance(tree, ast.FunctionDef) else read

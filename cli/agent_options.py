"""Options and output that the agent's commands share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ..agent import defaults
from ..memory.policies import MessageWindow, TokenBudget, WindowPolicy
from ..memory.rankers import DEFAULT_RANKER, RANKERS
from . import options

if TYPE_CHECKING:
    from ..agent import Model

Function = TypeVar("Function", bound=Callable[..., Any])


def together(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def sizes(_context: click.Context, _option: click.Parameter, text: str | None) -> list[int]:
    parts = [part.strip() for part in text.split(",")] if text is not None else []
    if any(len(part) == 3 and part.startswith("0") for part in parts):
        raise click.BadParameter("commas separate sizes: write 8000, not 8,000")
    if not all(part.isdecimal() and len(part) < 10 and int(part) > 0 for part in parts):
        raise click.BadParameter(f"{text!r} is not a number above 0, or a list such as 3,6,9")
    return list(dict.fromkeys(map(int, parts)))


_SHARE = click.FloatRange(0, 1, min_open=True)
_BUDGET = TokenBudget()

model_name = click.option(
    "--model", help=f"The model to ask for.  [default: {defaults.MODEL}; with no key or URL, the stand-in]"
)
model = together(
    model_name,
    click.option(
        "--habit",
        type=click.Choice(defaults.HABITS, case_sensitive=False),
        help="Use the offline stand-in, searching in this way.",
    ),
)
search = together(
    click.option(
        "--ranker",
        type=click.Choice(RANKERS, case_sensitive=False),
        default=DEFAULT_RANKER,
        help="How memory is searched.",
    ),
    click.option("--embedder", metavar="MODEL", help="Embed with this model at the OpenAI endpoint, and not locally."),
)
window = together(
    click.option("--window", "windows", metavar="N", callback=sizes, help="Keep the last N messages, with no summary."),
    click.option(
        "--budget",
        "budgets",
        metavar="N",
        callback=sizes,
        help=f"Keep prompts within N tokens.  [default: {_BUDGET.budget}]",
    ),
    click.option("--warn-at", type=_SHARE, default=_BUDGET.warn_at, help="The share of the budget at which to warn."),
    click.option("--flush-at", type=_SHARE, default=_BUDGET.flush_at, help="The share at which to evict."),
    click.option("--evict-share", type=_SHARE, default=_BUDGET.evict_share, help="The share that is then evicted."),
)
tracing = together(
    click.option("--user", help="The user id in traces."),
    click.option("--service", default=defaults.SERVICE, help="The service name in traces."),
    options.db,
)
agent = together(
    click.option("--agent", "name", metavar="NAME", help="Keep the memory under this name, and resume it."),
    window,
    model,
    search,
    click.option("--max-rounds", type=click.IntRange(1), default=defaults.MAX_ROUNDS, help="Tool rounds in a turn."),
    tracing,
)


def take_policies(settings: dict[str, Any]) -> list[WindowPolicy]:
    """Removes the window options from `settings`, which leaves the keywords that `Agent` takes."""
    windows, budgets = settings.pop("windows"), settings.pop("budgets")
    shares = {name: settings.pop(name) for name in ("warn_at", "flush_at", "evict_share")}
    budgets = budgets or ([] if windows else [_BUDGET.budget])
    return [*map(MessageWindow, windows), *(TokenBudget(size, **shares) for size in budgets)]


def take_policy(settings: dict[str, Any]) -> WindowPolicy:
    policy, *others = take_policies(settings)
    if others:
        raise click.UsageError("give one --window or one --budget; `pagefault run` compares several")
    return policy


def describe_policy(policy: WindowPolicy) -> str:
    return f"window of {policy.size}" if isinstance(policy, MessageWindow) else f"budget of {policy.budget:,} tokens"


def describe_model(model: Model) -> str:
    return f"{model.name} (rules, not a language model)" if model.is_stand_in else model.name


def print_line(speaker: str, text: str) -> None:
    from rich.text import Text

    from .terminal import out, plain

    out.print(Text.assemble((f"{speaker}> ", "bold" if speaker == "you" else "bold blue"), plain(text)), soft_wrap=True)


def print_reply(model: Model, text: str) -> None:
    if text:
        print_line("stand-in" if model.is_stand_in else "agent", text)

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING, Any

import click

from ..memory.policies import TokenBudget
from . import agent_options, options

if TYPE_CHECKING:
    from ..agent import Model
    from ..agent.experiments.harness import Bench, Plan, Trial

COUNT = click.IntRange(1)

_file = click.argument("file", type=click.Path(path_type=Path))
_limit = click.option("--limit", type=COUNT, default=50, help="The most cases to run.")
_bench = agent_options.together(
    agent_options.model,
    agent_options.search,
    click.option("--budget", type=COUNT, default=TokenBudget().budget, help="Prompt tokens, for both systems."),
    click.option("--max-rounds", type=COUNT, default=10, help="The agent's tool rounds in a turn."),
    click.option(
        "--format", "output", type=click.Choice(["table", "json"]), default="table", help="JSON has every answer."
    ),
    options.db,
)


@click.group()
def command() -> None:
    """Run the MemGPT paper's experiments on your model.

    Each compares the agent with the same model on a fixed context, and records both as traces. The offline stand-in
    shows the mechanics, and is never scored.

    \b
    Example:
      pagefault experiment key-value --model gpt-4o-mini --orderings 5
    """


@command.command("key-value")
@click.option("--levels", type=click.IntRange(0), default=4, help="Run nesting levels 0 to this.")
@click.option("--orderings", type=COUNT, default=30, help="Puzzles at each level.")
@click.option("--pairs", type=click.IntRange(1, 100_000), default=140, help="Pairs in a puzzle.")
@_bench
def key_value(levels: int, orderings: int, pairs: int, **settings: Any) -> None:
    """Follow nested keys to their final value."""
    from ..agent.experiments.key_value import plan

    _run("key-value", lambda bench: plan(bench, levels, orderings, pairs), **settings)


@command.command("deep-memory")
@_file
@_limit
@_bench
def deep_memory(file: Path, limit: int, **settings: Any) -> None:
    """Answer questions about earlier sessions.

    FILE is in LoCoMo's or LongMemEval's format.
    """
    from ..agent.experiments.datasets import read_histories
    from ..agent.experiments.deep_memory import plan

    _run("deep-memory", lambda bench: plan(bench, read_histories(file), limit), **settings)


@command.command("documents")
@_file
@click.option("--top", default="5,10,20", callback=agent_options.sizes, help="How many passages the baseline reads.")
@_limit
@_bench
def documents(file: Path, top: list[int], limit: int, **settings: Any) -> None:
    """Answer questions from documents.

    FILE is JSON or JSON lines of {"question": ..., "answers": [...], "ctxs": [{"title": ..., "text": ...}]}.
    """
    from ..agent.experiments.datasets import read_document_questions
    from ..agent.experiments.document_qa import plan

    _run("documents", lambda bench: plan(bench, read_document_questions(file)[:limit], top), **settings)


@command.command("opener")
@_file
@_limit
@_bench
def opener(file: Path, limit: int, **settings: Any) -> None:
    """Greet a returning user after a login.

    FILE is in LoCoMo's or LongMemEval's format.
    """
    from ..agent.experiments.datasets import read_histories
    from ..agent.experiments.opener import plan

    _run("opener", lambda bench: plan(bench, read_histories(file), limit), **settings)


def _run(name: str, make_plan: Callable[[Bench], Plan], **settings: Any) -> None:
    from ..agent import Model
    from ..agent.embeddings import chosen_embedder
    from ..agent.experiments.harness import Bench
    from ..tracing.emit import Tracer
    from .terminal import progress

    model = Model(settings["model"], habit=settings["habit"])
    budget, embedder = TokenBudget(settings["budget"]), chosen_embedder(settings["embedder"])
    trials: list[Trial] = []
    with Tracer(f"experiment-{name}", db=settings["db"]) as tracer:
        plan = make_plan(
            Bench(token_hex(3), model, tracer, budget, settings["ranker"], embedder, settings["max_rounds"])
        )
        try:
            with progress() as bar:
                trials.extend(bar.track(plan.trials, plan.size, description=name))
        finally:  # Calls cost money, so a run that fails still reports what it had finished.
            if trials:
                _report(name, model, trials, plan.size, settings["output"])


def _report(name: str, model: Model, trials: list[Trial], planned: int, output: str) -> None:
    from rich.table import Table

    from ..agent.experiments.harness import results
    from .terminal import err, out, plain, print_json

    rows = sorted(results(trials), key=lambda row: (len(row.condition), row.condition, row.system))
    if output == "json":
        print_json({"experiment": name, "model": model.name, "planned": planned, "results": rows, "trials": trials})
    else:
        out.print(plain(f"{name} on {agent_options.describe_model(model)}"), style="bold", soft_wrap=True)
        table = Table("condition", "system", "trials", *rows[0].scores, box=None, pad_edge=False)
        for row in rows:
            table.add_row(plain(row.condition), row.system, str(row.trials), *(f"{s:.3f}" for s in row.scores.values()))
        out.print(table)
    if len(trials) < planned:
        err.print(f"Stopped after {len(trials)} of {planned} trials.")
    if model.is_stand_in:
        err.print("The stand-in is not scored. For scores, set OPENAI_API_KEY or OPENAI_BASE_URL.", soft_wrap=True)
    err.print(f"Recorded under the service experiment-{name}.", style="dim")

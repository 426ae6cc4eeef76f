"""`pagefault sweep`: what each window size would keep in view, and what it would cost."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from . import inputs, options

if TYPE_CHECKING:
    from ..diagnosis.whatif.profile import Counting, Policy
    from ..diagnosis.whatif.sweep import WindowResult

_MOST_SIZES = 5_000
_SIZES = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9})(?::([0-9]{1,9}))?)?")


def _parse_sizes(_context: click.Context, _option: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    sizes: list[int] = []
    for part in text.split(","):
        match = _SIZES.fullmatch(re.sub(r"\s*([-:])\s*", r"\1", part.strip()))
        first, last, step = (int(match[1]), int(match[2] or match[1]), int(match[3] or 1)) if match else (0, 0, 0)
        if not 1 <= first <= last or step < 1:
            raise click.BadParameter(f"{part!r} is not a size from 1 up, or a range such as 1-12 or 2000-8000:500")
        span = range(first, last + 1, step)
        if len(sizes) + len(span) > _MOST_SIZES:
            raise click.BadParameter(f"that is over {_MOST_SIZES:,} sizes; give the range a step, as in 2000-8000:500")
        sizes += span
    return sizes


@click.command("sweep")
@options.paths
@click.option(
    "--windows",
    metavar="SIZES",
    callback=_parse_sizes,
    help="Sizes in messages, such as 1-12 or 3,6,9.  [default: all that matter]",
)
@click.option("--budgets", metavar="SIZES", callback=_parse_sizes, help="Sizes in tokens, such as 2000-8000:500.")
@click.option(
    "--policy",
    type=click.Choice(["messages", "tokens", "flush"]),
    help="A sliding window of messages or of tokens, or a token budget flushed in chunks into a summary."
    "  [default: messages; with --budgets, flush]",
)
@click.option(
    "--target",
    type=click.FloatRange(0, 1),
    default=1.0,
    help="Recommend the cheapest size that keeps this share of recall questions in view.",
)
@click.option("--price-as", metavar="MODEL", help="Price every call as if this model had served it.")
@click.option(
    "--tokens",
    type=click.Choice(["model", "chars"]),
    default="model",
    help="Count with a real tokenizer, or as characters over 4.",
)
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="What to print.")
@options.config
def command(
    paths: tuple[Path, ...],
    windows: list[int] | None,
    budgets: list[int] | None,
    policy: "Policy | None",
    target: float,
    price_as: str | None,
    tokens: "Counting",
    form: str,
    config: Path | None,
) -> None:
    """Compare window sizes: questions kept in view against tokens and cost.

    Replays traces or chat logs at each size, and calls no model. Exits 2 if some input had to be left out.

    \b
      pagefault sweep chat.json --windows 1-12
      pagefault sweep traces/ --target 0.95 --price-as gpt-4o
      pagefault sweep traces/ --budgets 2000-16000:2000 --policy flush
    """
    from ..diagnosis.diagnose import diagnose_all
    from ..diagnosis.pricing import named_rates
    from ..diagnosis.whatif.profile import profile_of
    from ..diagnosis.whatif.sweep import recommend, sweep
    from ..memory.errors import PagefaultError
    from ..tracing.config import load_config
    from .terminal import err, plain, print_json, progress

    policy = policy or ("flush" if budgets else "messages")
    if budgets if policy == "messages" else windows:
        raise click.UsageError("--windows goes with --policy messages, and --budgets with --policy tokens or flush")
    if price_as:
        named_rates(price_as)  # Refuses an unknown model before the long work.
    settings = load_config(config)
    conversations, problems = inputs.read_conversations(paths, "all", settings)
    with progress() as bar:
        diagnosed = list(bar.track(diagnose_all(conversations, settings), len(conversations), description="Diagnosing"))
    failures = [failure for each in diagnosed if each.diagnosis for failure in each.diagnosis.failures]
    for failure in dict.fromkeys(failures):
        err.out(plain(failure))
    profiles = [profile_of(each.conversation, each.diagnosis.recalls, tokens) for each in diagnosed if each.diagnosis]
    results = sweep(profiles, policy, windows or budgets, price_as)
    if not results:
        raise PagefaultError("no message text was recorded, so there is nothing to replay; `pagefault check` says why")
    best = recommend(results, target)
    if form == "json":
        print_json({"policy": policy, "target": target, "recommended": best and best.size, "windows": results})
    else:
        _print_table(results, policy, best, len(profiles))
        _print_notes(results, policy, best, target, price_as)
    sys.exit(2 if problems or failures else 0)


def _print_table(results: "list[WindowResult]", policy: "Policy", best: "WindowResult | None", count: int) -> None:
    from rich import box
    from rich.table import Table

    from ..diagnosis.pricing import dollars
    from ..diagnosis.whatif.sweep import POLICIES
    from .terminal import out

    priced = results[0].cost is not None
    out.out(f"{POLICIES[policy]}, over {count:,} conversation{'s' * (count != 1)}", style="bold")
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    headings = ["Messages" if policy == "messages" else "Budget", "In view", "Last call", "All tokens"]
    for heading in headings + ["Cost", "Cached"] * priced:
        table.add_column(heading, justify="right")
    table.add_column()
    for result in results:
        about = "~" * result.estimated
        cells = [f"{result.size:,}", f"{result.in_view:,} of {result.questions:,}"]
        cells += [f"{about}{result.last_call_tokens:,}", f"{about}{result.total_tokens:,}"]
        cells += [f"{about}{dollars(cost)}" for cost in (result.cost, result.cached_cost) if cost is not None]
        marks = (
            ["current"] * bool(result.current) + ["← best"] * (result is best) + ["too long"] * bool(result.overflows)
        )
        table.add_row(*cells, " ".join(marks), style="bold green" if result is best else None)
    out.print(table)


def _print_notes(
    results: "list[WindowResult]", policy: "Policy", best: "WindowResult | None", target: float, price_as: str | None
) -> None:
    from ..diagnosis.whatif.sweep import CAVEAT
    from .terminal import out, plain

    first, unit = results[0], "messages" if policy == "messages" else "tokens"
    if best:
        measure = "Fewest tokens" if first.cost is None or first.unpriced_calls else "Lowest cached cost"
        out.print(f"{measure} with {target * 100:g}% of recall questions in view: {best.size:,} {unit}.", style="bold")
    elif first.questions:
        most = max((result.in_view for result in results if not result.overflows), default=0)
        out.print(
            f"No size here keeps {target * 100:g}% in view; the most is {most:,} of {first.questions:,}.", style="bold"
        )
    else:
        out.print("No recall question was found, so there is no size to recommend.", style="bold")
    notes = (
        (first.out_of_reach, f"Questions whose fact no window could hold: {first.out_of_reach:,}."),
        (first.unjudged, f"Turns left out because they could not be judged: {first.unjudged:,}."),
        (first.cost is None, "No price is known for the model; name one with --price-as to see costs."),
        (first.cost is not None and first.unpriced_calls, f"Calls with no price, left out: {first.unpriced_calls:,}."),
        (results[-1].overflows, "Too long: some prompt would be past the model's context limit."),
        (price_as, f"Priced as if {price_as} had served every call."),
        (any(result.estimated for result in results), "~ rests on an estimate of the summary's length."),
        (True, CAVEAT),
    )
    for applies, note in notes:
        if applies:
            out.print(plain(note), style="dim")

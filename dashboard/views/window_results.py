"""How the Window lab shows a sweep: the recommendation, the curves and the tables."""

from itertools import pairwise
from typing import NamedTuple

from ...diagnosis.whatif.profile import Policy
from ...diagnosis.whatif.sweep import POLICIES, WindowResult
from .. import theme
from .kit import address
from .kit.charts import COUNTS, DOLLARS, Panel, Spec, chart_row
from .kit.figures import UNKNOWN, compact, count, money, percent, plural
from .kit.markup import Child, Html, link, tag
from .kit.parts import badge, card, chip, figure, meter, right, row, table, tabs, tile, tiles

FEW_SIZES = 20
LINEAR_UP_TO = 40
"""The ratio of the largest size to the smallest, beyond which the axis is logarithmic."""
TELLING_ROWS = 10
ROWS = {"telling": "Where it changes", "all": "Every size"}
COLUMNS = (
    ("Questions in view", 270),
    (right("Tokens, last call"), 120),
    (right("Tokens, all calls"), 130),
    (right("Cost, no cache"), 130),
    (right("Cost, cached"), 130),
)


class Outcome(NamedTuple):
    policy: Policy
    result: WindowResult
    cached: bool

    @property
    def unit(self) -> str:
        return "message" if self.policy == "messages" else "token"

    @property
    def size(self) -> str:
        return plural(self.result.size, self.unit)

    @property
    def cost(self) -> float | None:
        return self.result.cached_cost if self.cached else self.result.cost

    @property
    def in_view(self) -> str:
        in_view, questions = self.result.in_view, self.result.questions
        return f"keeps {in_view:,} of {plural(questions, 'question')} in view" if questions else ""

    def marked(self, figure: str) -> str:
        return f"≈{figure}" if self.result.estimated and figure != UNKNOWN else figure


class Prediction(NamedTuple):
    curve: list[Outcome]
    current: Outcome | None
    cheapest: Outcome | None
    """For the target, or for the most that any size keeps in view. None where there is no recall question."""
    target: float


def verdict_tiles(prediction: Prediction, conversations: int) -> Html:
    curve, current, best, target = prediction
    if current is None:
        now = tile("Current window", UNKNOWN, "no limit was stated or inferred")
    else:
        ran = f", used by {current.result.current:,} of {conversations:,}" if conversations > 1 else ""
        now = tile(f"Current window{ran}", current.size, current.in_view)
    if best is None:
        why = "every size is too long for the model" if curve[0].result.questions else "no recall question was judged"
        return tiles(now, tile("Recommended", UNKNOWN, why))
    reached = (best.result.share or 0) >= target
    title = f"Cheapest for {target:.0%} in view" if reached else f"No size reaches {target:.0%}; the best is"
    tokens, cost = best.result.total_tokens, best.cost
    tokens_now, cost_now = (current.result.total_tokens, current.cost) if current else (None, None)
    return tiles(
        now,
        tile(title, best.size, best.in_view, tone="ok" if reached else "warning"),
        tile(
            "Prompt tokens at that size", best.marked(compact(tokens)), _change(tokens, tokens_now, compact(tokens_now))
        ),
        tile("Cost at that size", best.marked(money(cost)), _change(cost, cost_now, money(cost_now))),
    )


def _change(then: float | None, now: float | None, written: str) -> str:
    if then is None or not now:
        return "for all calls together"
    if then == now:
        return "the same as now"
    return f"{percent(abs(then - now), now)} {'more' if then > now else 'less'} than {written} now"


def show_curves(prediction: Prediction) -> None:
    results = [outcome.result for outcome in prediction.curve]
    sizes = [result.size for result in results]

    def line(name: str, values: list[float | None], colour: str = theme.ACCENT, **style: str) -> list[Spec]:
        trace = {
            "type": "scatter",
            "mode": "lines" if len(sizes) > FEW_SIZES else "lines+markers",
            "name": name,
            "x": sizes,
            "y": values,
        }
        return [] if None in values else [trace | {"line": {"color": colour, "width": 2, **style}}]

    estimated = " (estimated)" if any(result.estimated for result in results) else ""
    shares = line("In view", [result.share for result in results], shape="hv")
    costs = line("No cache", [result.cost for result in results], theme.GREY, dash="dash")
    costs += line("Cached", [result.cached_cost for result in results])
    per_cent = {"tickformat": ".0%", "range": [-0.03, 1.05], "dtick": 0.25}
    panels = (
        Panel("Recall questions in view", shares, per_cent, "No recall question was judged."),
        Panel(f"Prompt tokens{estimated}", line("All calls", [result.total_tokens for result in results]), COUNTS),
        Panel(f"Cost{estimated}", costs, DOLLARS, "No model here has a list price."),
    )
    x = COUNTS | {"title": {"text": f"Window, in {prediction.curve[0].unit}s", "font": {"size": 11}, "standoff": 6}}
    if sizes[-1] > LINEAR_UP_TO * sizes[0]:
        x |= {"type": "log", "dtick": "D2", "minorloglabels": "complete"}
    chart_row(panels, x, legend_rows=2, shapes=_markers(prediction))


def _markers(prediction: Prediction) -> list[Spec]:
    marks = (
        (prediction.current, "Current", theme.WARNING, "dot"),
        (prediction.cheapest, "Recommended", theme.OK, "solid"),
    )
    full_height = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "showlegend": True}
    return [
        full_height
        | dict.fromkeys(("x0", "x1"), outcome.result.size)
        | {"name": name, "line": {"color": colour, "width": 2, "dash": dash}}
        for outcome, name, colour, dash in marks
        if outcome and outcome.policy == prediction.curve[0].policy
    ]


def size_table(prediction: Prediction, listed: list[Outcome] | None) -> Html:
    """`listed` holds the sizes that the user asked for, if any."""
    shown = address.one_of("rows", ROWS)
    outcomes = listed or (prediction.curve if shown == "all" else _telling(prediction))
    rows = (
        row(
            tag(
                "div.badges",
                tag("b", outcome.size),
                chip("current") if outcome == prediction.current else None,
                badge("warning", "too long for the model") if outcome.result.overflows else None,
                badge("ok", "recommended") if outcome == prediction.cheapest else None,
            ),
            *_figures(outcome),
            chosen=outcome == prediction.cheapest,
        )
        for outcome in outcomes
    )
    return card(
        "Sizes",
        table([("Window", None), *COLUMNS], rows),
        aside=None if listed else tabs("rows", ROWS, shown, look="switch"),
    )


def _telling(prediction: Prediction) -> list[Outcome]:
    """The ends of the curve, the marked sizes, and the sizes that bring the most questions into view."""
    curve = prediction.curve
    gains = sorted(
        (before.result.in_view - after.result.in_view, after.result.size) for before, after in pairwise(curve)
    )
    sizes = {size for loss, size in gains[:TELLING_ROWS] if loss < 0}
    marked = (curve[0], curve[-1], prediction.current, prediction.cheapest)
    return [outcome for outcome in curve if outcome.result.size in sizes or outcome in marked]


def policy_table(cheapest: list[Outcome], chosen: Policy) -> Html:
    rows = (
        row(
            link(
                address.here(policy=outcome.policy),
                POLICIES[outcome.policy],
                tag("span.muted", f" · {outcome.size}"),
                look="line.whole-row",
            ),
            *_figures(outcome),
            chosen=outcome.policy == chosen,
        )
        for outcome in cheapest
    )
    why = "A window that slides breaks the prompt cache on every turn. One that evicts in chunks does not."
    return card("The cheapest of each policy", table([("Policy", None), *COLUMNS], rows), aside=why)


def _figures(outcome: Outcome) -> list[Child]:
    result = outcome.result
    in_view = figure(UNKNOWN)
    if result.share is not None:
        shares = f"{percent(result.in_view, result.questions)} ({result.in_view:,} of {result.questions:,})"
        in_view = tag("span.gauge", meter(result.share), shares)
    figures = count(result.last_call_tokens), count(result.total_tokens), money(result.cost), money(result.cached_cost)
    return [in_view, *(right(figure(outcome.marked(text))) for text in figures)]

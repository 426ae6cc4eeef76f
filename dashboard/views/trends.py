"""The lower half of the Overview: verdicts, tokens and cost over time, and by service and model."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...tracing.store.rows import UsageRow, VerdictRow
from .. import theme
from .kit import address, filters
from .kit.charts import COUNTS, DOLLARS, Panel, Spec, chart_row, label
from .kit.figures import count, known_sum, local_time, money
from .kit.markup import Html, draw, link, quoted, tag
from .kit.parts import VERDICTS, Tone, card, figure, model_name, right, row, table, tabs

MODEL_ROWS = 20
FEWEST_BARS, MOST_BARS = 12, 48
PERIODS = {
    1: "second",
    10: "10 seconds",
    60: "minute",
    600: "10 minutes",
    3600: "hour",
    6 * 3600: "6 hours",
    86400: "day",
    7 * 86400: "week",
    30 * 86400: "30 days",
    365 * 86400: "year",
}
GROUPINGS = {"service": "By service", "model": "By model"}
OUTCOMES: dict[Tone, tuple[str, str, str]] = {
    "ok": ("Remembered", theme.OK, ""),
    "error": ("Failed", theme.ERROR, "/"),
    "unknown": ("Cannot judge", theme.GREY, "."),
}
PATTERNS = ("", "/", ".", "\\", "x", "-")

Points = Iterable[tuple[int, float]]


class History(NamedTuple):
    span: tuple[int, int]
    period: int
    usage: list[UsageRow]
    verdicts: list[VerdictRow]


def period_for(first_ns: int, last_ns: int) -> int:
    seconds = next((size for size in PERIODS if (last_ns - first_ns) / 1e9 <= size * MOST_BARS), max(PERIODS))
    return seconds * 10**9


def show_history(history: History) -> None:
    span, period, usage, verdicts = history
    grouping = address.one_of("by", GROUPINGS)
    per = tag("span.muted", f"per {PERIODS[period // 10**9]}")
    draw(
        tag(
            "div.section",
            tag("h2", "Over time"),
            per,
            tag("span.spacer"),
            tabs("by", GROUPINGS, grouping, look="switch"),
        )
    )
    groups = _largest_groups(usage, (lambda used: used.service) if grouping == "service" else lambda used: used.model)
    questions = Panel("Recall questions", _verdict_bars(verdicts, period), COUNTS, "None has been judged.")
    prompts = _usage_bars(groups, lambda used: used.input_tokens, period)
    tokens = Panel("Prompt tokens", prompts, COUNTS, "No call reported its tokens.")
    spent = Panel("Cost", _usage_bars(groups, lambda used: used.cost, period), DOLLARS)
    if not spent.traces:
        spent = Panel("Model calls, none with a price", _usage_bars(groups, lambda used: used.calls, period), COUNTS)
    margin = max(period * 3 // 2, (FEWEST_BARS * period - (span[1] - span[0])) // 2)
    x = {"type": "date", "nticks": 4, "range": [_clock(span[0] - margin), _clock(span[1] + margin)]}
    chart_row((questions, tokens, spent), x, legend_rows=(max(len(groups), 3) + 1) // 2, barmode="stack")
    draw(_by_model(usage))


def _largest_groups(usage: list[UsageRow], name_of: Callable[[UsageRow], str | None]) -> dict[str, list[UsageRow]]:
    """As many as there are colours; the last one gathers the rest."""
    calls = Counter[str | None]()
    for used in usage:
        calls[name_of(used)] += used.calls
    names = {name: label(name or "unknown") for name, _ in calls.most_common(len(theme.SERIES) - 1)}
    groups: dict[str, list[UsageRow]] = {name: [] for name in names.values()}
    for used in usage:
        groups.setdefault(names.get(name_of(used), "all others"), []).append(used)
    return groups


def _usage_bars(
    groups: dict[str, list[UsageRow]], measure: Callable[[UsageRow], float | None], period: int
) -> list[Spec]:
    bars: list[Spec] = []
    for (name, rows), colour, pattern in zip(groups.items(), theme.SERIES, PATTERNS, strict=False):
        if points := [(used.period_ns, amount) for used in rows if (amount := measure(used)) is not None]:
            bars.append(_bars(name, points, period, colour, pattern))
    return bars


def _verdict_bars(verdicts: list[VerdictRow], period: int) -> list[Spec]:
    bars: list[Spec] = []
    for tone, (name, colour, pattern) in OUTCOMES.items():
        members = {verdict for verdict, (its_tone, _) in VERDICTS.items() if its_tone == tone}
        if points := [(counted.period_ns, counted.turns) for counted in verdicts if counted.verdict in members]:
            bars.append(_bars(name, points, period, colour, pattern))
    return bars


def _bars(name: str, points: Points, period: int, colour: str, pattern: str) -> Spec:
    totals: defaultdict[int, float] = defaultdict(float)
    for start, amount in points:
        totals[start] += amount
    return {
        "type": "bar",
        "name": name,
        "x": [_clock(start) for start in totals],
        "y": list(totals.values()),
        "width": 0.8 * period / 1e6,
        "marker": {
            "color": colour,
            "pattern": {"shape": pattern, "size": 5, "solidity": 0.15, "fillmode": "overlay", "fgcolor": "white"},
        },
    }


def _clock(time_ns: int) -> str:
    return f"{local_time(time_ns):%Y-%m-%d %H:%M:%S}"


def _by_model(usage: list[UsageRow]) -> Html:
    groups: dict[tuple[str, str | None], list[UsageRow]] = {}
    for used in usage:
        groups.setdefault((used.service, used.model), []).append(used)
    busiest = sorted(groups.items(), key=lambda group: -sum(used.calls for used in group[1]))[:MODEL_ROWS]
    rows = (
        row(
            link(filters.carried_to("conversations", service=service), quoted(service, 80), look="line.whole-row"),
            tag("div.line", model_name(model)),
            right(figure(count(sum(used.calls for used in group)))),
            right(figure(count(known_sum(used.input_tokens for used in group)))),
            right(figure(count(known_sum(used.output_tokens for used in group)))),
            right(figure(money(known_sum(used.cost for used in group)))),
        )
        for (service, model), group in busiest
    )
    figures = [(right(title), 140) for title in ("Model calls", "Prompt tokens", "Output tokens", "Cost")]
    aside = f"the {MODEL_ROWS} busiest of {len(groups):,}" if len(groups) > MODEL_ROWS else None
    return card("By service and model", table([("Service", None), ("Model", None), *figures], rows), aside=aside)

"""The log of alerts: what was sent where, and what did not get through."""

from ...diagnosis.kinds import KINDS
from ...tracing.store.alert_log import AlertRow, Status
from .. import links
from ..workspace import Workspace
from .kit.figures import count, plural, when
from .kit.markup import Html, draw, link, quoted, tag
from .kit.paging import fetch_page, pager
from .kit.parts import Tone, badge, card, code, dotted, empty_state, figure, right, row, table

PAGE_SIZE = 50
STATUSES: dict[Status, Tone] = {"sent": "ok", "pending": "warning", "failed": "error", "cancelled": "unknown"}
TITLES = {name: kind.title for name, kind in KINDS.items()} | {
    "no_spans": "The service stopped sending spans",
    "no_content": "The service stopped sending content",
}
COLUMNS = (("About", None), ("Destination", 220), ("Delivery", 320), (right("Attempts"), 80), (right("Raised"), 130))


def show_alerts(workspace: Workspace) -> None:
    log = workspace.store.alerts
    counts = log.counts()
    rows, position = fetch_page(lambda limit, offset: (log.history(limit, offset), sum(counts.values())), PAGE_SIZE)
    if not rows:
        how = (
            "Start the server with ",
            code("pagefault serve --alert URL"),
            " to hear of new errors by Slack, e-mail ",
        )
        trial = ("or webhook, and try a destination with ", code("pagefault alerts test"), ". Imports alert nobody.")
        draw(empty_state("No alerts have been sent", how, trial))
        return
    totals = (badge(tone, f"{counts[status]:,} {status}") for status, tone in STATUSES.items() if counts[status])
    listing = table(COLUMNS, map(_row, rows))
    draw(card(plural(position.total, "alert"), listing, aside=tag("span.badges", totals)), pager(position))


def _row(alert: AlertRow) -> Html:
    title = TITLES.get(alert.kind, alert.kind)
    source = dotted(
        tag("span.mono", quoted(alert.service, 40)),
        tag("span.mono", quoted(alert.conversation, 60)) if alert.conversation else None,
        f"turn {alert.turn}" if alert.turn else None,
    )
    delivery = dotted(
        when(alert.sent_ns) if alert.sent_ns else None,
        f"in a digest of {alert.batch:,}" if alert.batch and alert.batch > 1 else None,
        quoted(alert.error, 200) if alert.error and alert.status != "sent" else None,
    )
    return row(
        (
            link(links.replay_at(alert.turn_key), title, look="line.whole-row") if alert.turn_key else title,
            tag("div.line.muted", source),
        ),
        tag("span.line", quoted(alert.destination, 80)),
        (badge(STATUSES[alert.status], alert.status), " ", tag("span.muted", delivery)),
        right(figure(count(alert.attempts))),
        right(tag("span.muted", when(alert.created_ns))),
    )

"""What an alert says."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple
from unicodedata import category

from ...tracing.store.alert_log import Unsent
from ..kinds import KINDS

LISTED = 10
SILENCES = {"no_spans": "A service has stopped sending spans", "no_content": "A service has stopped sending content"}

# Look-alikes for what starts a tag, an entity, a mention, a link or a code span in Slack, HTML or Markdown.
_DEFUSED = str.maketrans("<>&@[]`\\", "\u2039\u203a\uff06\uff20()'\u29f5")


class Notice(NamedTuple):
    title: str
    body: str
    level: Literal["info", "warning", "failure"]


TRIAL = Notice("pagefault: test alert", "This destination works. Real alerts link to the turn at fault.", "info")


def notice(alerts: Sequence[Unsent], public_url: str, *, include_text: bool) -> Notice:
    """One alert in full, or a digest of several."""
    level = "failure" if any(map(_is_grave, alerts)) else "warning"
    if len(alerts) == 1:
        (alert,) = alerts
        quoted = {"Question": alert.question, "Why": alert.message, "Fix": alert.fix} if include_text else {}
        lines = [f"{label}: {inert(text, 300)}" for label, text in quoted.items() if text]
        body = [_summary(alert), _link(alert, public_url), *lines]
        return Notice(f"pagefault: {_title(alert)}", "\n".join(body), level)
    counts = ", ".join(f"{count:,} {kind}" for kind, count in Counter(each.kind for each in alerts).most_common())
    body = [f"From {_clock(alerts[0].time_ns)} to {_clock(alerts[-1].time_ns)}: {counts}."]
    for alert in sorted(alerts, key=_is_grave, reverse=True)[:LISTED]:
        question = f" {inert(alert.question, 120)}" if include_text and alert.question else ""
        body += ["", f"{_summary(alert)}{question}", _link(alert, public_url)]
    if len(alerts) > LISTED:
        body += ["", f"And {len(alerts) - LISTED:,} more: {public_url}/"]
    return Notice(f"pagefault: {len(alerts):,} memory alerts", "\n".join(body), level)


def inert(text: str, limit: int = 80) -> str:
    """Users' text as a code span that it cannot break out of, and that is harmless where code spans are not known."""
    visible = "".join(" " if category(character)[0] == "C" else character for character in text[: 2 * limit])
    line = " ".join(visible.translate(_DEFUSED).replace("://", ":\u2215\u2215").split())
    return f"`{line if len(line) <= limit else f'{line[: limit - 1]}…'}`"


def _is_grave(alert: Unsent) -> bool:
    return alert.kind in SILENCES or KINDS[alert.kind].severity == "error"


def _title(alert: Unsent) -> str:
    return SILENCES.get(alert.kind) or KINDS[alert.kind].title


def _summary(alert: Unsent) -> str:
    service = inert(alert.service)
    if alert.kind == "no_spans":
        return f"Service {service} has sent no spans since {_clock(alert.time_ns)}."
    if alert.kind == "no_content":
        return f"Service {service} has sent no message content since {_clock(alert.time_ns)}, so it cannot be judged."
    return f"{alert.kind} in service {service}, conversation {inert(alert.conversation or '')}, turn {alert.turn}."


def _link(alert: Unsent, public_url: str) -> str:
    return f"{public_url}/replay?at={alert.turn_key}" if alert.turn_key else f"{public_url}/"


def _clock(time_ns: int) -> str:
    return f"{datetime.fromtimestamp(time_ns // 10**9, UTC):%Y-%m-%d %H:%M} UTC"

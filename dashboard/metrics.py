"""Counts of what the server has done since it started, and their Prometheus form."""

import threading
from collections import Counter
from collections.abc import Mapping

from ..tracing.store.rows import EVERYTHING
from ..tracing.store.store import Store


class Counters:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.records = Counter({"stored": 0, "duplicate": 0, "rejected": 0})
        self.refusals = Counter[str](dict.fromkeys(("400", "401", "403", "413", "415", "503"), 0))

    def add_records(self, **outcomes: int) -> None:
        with self._lock:
            self.records.update(outcomes)

    def add_refusal(self, status: int) -> None:
        with self._lock:
            self.refusals[str(status)] += 1


def _family(name: str, meaning: str, values: int | Mapping[str, int], label: str = "") -> str:
    """Label values are the product's own words and never users' text, so they need no escaping."""
    name = f"pagefault_{name}"
    samples = {"": values} if isinstance(values, int) else {f'{{{label}="{k}"}}': v for k, v in dict(values).items()}
    head = [f"# HELP {name} {meaning}", f"# TYPE {name} {'counter' if name.endswith('_total') else 'gauge'}"]
    return "\n".join([*head, *(f"{name}{labels} {value}" for labels, value in samples.items()), ""])


def exposition(counters: Counters, store: Store) -> str:
    stats = store.stats()
    families = [
        _family("ingested_records_total", "Spans and log records received.", counters.records, "outcome"),
        _family("refused_requests_total", "Requests refused.", counters.refusals, "status"),
        _family("spans", "Spans in the store.", stats.spans),
        _family("conversations", "Conversations in the store.", stats.conversations),
        _family("pending_conversations", "Conversations that await diagnosis.", stats.pending),
        _family("findings", "Findings in the store that are not dismissed.", store.finding_counts(EVERYTHING), "kind"),
        _family("alerts", "Alerts in the delivery log.", store.alerts.counts(), "status"),
    ]
    return "".join(families)

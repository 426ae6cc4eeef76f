"""Decides when a rule has something to tell."""

from collections.abc import Iterator, Sequence
from typing import get_args

from ...tracing.store.alert_log import Candidate, Route, Subject
from ...tracing.store.store import Store
from ..findings import Verdict
from ..kinds import KINDS
from .rules import Rule

SECOND = 10**9
CLOSED_WAIT_NS = 5 * SECOND
"""A search traced by another process comes in a batch of its own, which the SDK holds back for up to 5 seconds."""
QUIET_NS = 8 * SECOND
UNANSWERED_QUIET_NS = 60 * SECOND
"""With no answer yet, the agent may just be slow."""
SILENCE_LOOK_NS = 30 * SECOND

_RECALL_FAULTS = [verdict for verdict in get_args(Verdict) if verdict in KINDS]


class FindingWatch:
    """A rule about findings, each on its own or as a rate."""

    def __init__(self, store: Store, route: Route, rule: Rule, since_ns: int) -> None:
        self.route = route
        self._store, self._rule, self._since_ns = store, rule, since_ns
        self._version: int | None = None
        self._candidates: list[Candidate] = []
        self._closed_ns: dict[str, int] = {}

    def news(self, now_ns: int) -> Sequence[Subject]:
        if self._version == self._store.version and not self._candidates:
            return ()
        # Read first: what the findings then say takes in every span that was received before this time.
        settled_ns = min(now_ns, self._store.derived_until_ns())
        if (version := self._store.version) != self._version:
            self._candidates = self._store.alerts.candidates(self.route, self._since_ns, now_ns, _RECALL_FAULTS)
            # Kept from the first sight of a closed turn, so that a conversation that never pauses still alerts.
            known = self._closed_ns
            self._closed_ns = {c.subject: known.get(c.subject, c.received_ns) for c in self._candidates if c.closed}
            self._version = version
        if self._rule.at_least:
            self._candidates = [each for each in self._candidates if each.time_ns >= now_ns - self._rule.period_ns]
        complete = [each for each in self._candidates if self._complete_ns(each) <= settled_ns]
        if self._rule.at_least and (len(complete) < self._rule.at_least or self._fired_lately(now_ns)):
            return ()
        return complete

    def _complete_ns(self, finding: Candidate) -> int:
        if finding.closed:
            return self._closed_ns[finding.subject] + CLOSED_WAIT_NS
        return finding.received_ns + (QUIET_NS if finding.answered else UNANSWERED_QUIET_NS)

    def _fired_lately(self, now_ns: int) -> bool:
        return now_ns - self._store.alerts.last_queued_ns(self.route) < self._rule.period_ns


class SilenceWatch:
    """A rule about a service that stops sending spans, or content. It fires once for each spell of silence."""

    def __init__(self, store: Store, route: Route, rule: Rule, since_ns: int, started_ns: int) -> None:
        self.route = route
        self._store, self._rule, self._since_ns = store, rule, since_ns
        # Nothing could arrive while the server was down, so that time is no service's fault.
        self._next_look_ns = started_ns + rule.period_ns

    def news(self, now_ns: int) -> Sequence[Subject]:
        if now_ns < self._next_look_ns:
            return ()
        self._next_look_ns = now_ns + min(SILENCE_LOOK_NS, self._rule.period_ns // 10)
        kind, told = f"no_{self._rule.silence}", self._store.alerts.told(self.route)
        spells = (
            Subject(f"{kind}:{start_ns}:{service}", kind, service, None, start_ns)
            for service, start_ns in (self._no_spans() if self._rule.silence == "spans" else self._no_content())
            if now_ns - start_ns >= self._rule.period_ns
        )
        return [spell for spell in spells if spell.subject not in told]

    def _no_spans(self) -> Iterator[tuple[str, int]]:
        """A service that the rule names is expected to send. Any other counts once it has been heard from."""
        heard = self._store.alerts.last_spans()
        for service in self._rule.services or [name for name, last_ns in heard.items() if last_ns >= self._since_ns]:
            yield service, heard.get(service, self._since_ns)

    def _no_content(self) -> Iterator[tuple[str, int]]:
        heard = self._store.alerts.last_spans()
        for service, start_ns, had_some in self._store.alerts.content_lost():
            watched = service in self._rule.services if self._rule.services else had_some
            if watched and heard.get(service, 0) >= self._since_ns:
                yield service, start_ns

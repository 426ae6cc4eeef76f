"""Takes one destination's pending alerts to it."""

import logging
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from ...tracing.store.alert_log import Unsent
from ...tracing.store.store import Store
from .destinations import Destination
from .wording import notice

SECOND = 10**9
BACK_OFF = 1.25
"""Gentle, so that a receiver that was down hears within about a quarter of the time that it was down."""
LONGEST_WAIT_SECONDS = 300
BURST_MESSAGES = 5
BURST_NS = 300 * SECOND
DIGEST_NS = 60 * SECOND

log = logging.getLogger(__name__)


class Courier:
    """Only the sending happens on a thread of its own, so that a slow destination holds up no other."""

    def __init__(self, store: Store, destination: Destination, public_url: str, *, include_text: bool) -> None:
        self._store, self._destination = store, destination
        self._public_url, self._include_text = public_url, include_text
        self._thread = ThreadPoolExecutor(1, "pagefault-alert")
        self.sending: Future[str | None] | None = None
        self._subjects: list[str] = []
        self.has_mail = True  # the last run may have left some
        self._next_ns = 0
        self._wait_seconds = 0.0
        self._sent_ns = deque[int](maxlen=BURST_MESSAGES)

    def start(self, now_ns: int) -> None:
        """Sends all that is pending as one message, unless it is too soon."""
        if self.sending or not self.has_mail or now_ns < self._next_ns:
            return
        unsent = self._store.alerts.unsent(self._destination.id)
        if void := [alert.subject for alert in unsent if alert.dismissed or self._is_withdrawn(alert)]:
            self._store.alerts.cancel(self._destination.id, void)
        self.has_mail = len(unsent) > len(void)
        if alerts := [alert for alert in unsent if not alert.dismissed and not _is_missing(alert)]:
            message = notice(alerts, self._public_url, include_text=self._include_text)
            self._subjects = [alert.subject for alert in alerts]
            self.sending = self._thread.submit(self._destination.send, message)

    def finish(self, now_ns: int) -> None:
        """Records a send that has ended. Until the store has taken that, nothing is sent again."""
        if not self.sending or not self.sending.done():
            return
        error = "sending failed unexpectedly" if self.sending.exception() else self.sending.result()
        self._store.alerts.record_attempt(self._destination.id, self._subjects, error, now_ns)
        self.sending = None
        if error:
            if not self._wait_seconds:
                log.warning("Cannot alert %s: %s. Trying again for up to a day.", self._destination.label, error)
            self._wait_seconds = min(max(1, self._wait_seconds * BACK_OFF), LONGEST_WAIT_SECONDS)
            self._next_ns = now_ns + int(self._wait_seconds * SECOND)
            return
        self._wait_seconds = 0
        self._sent_ns.append(now_ns)
        if len(self._sent_ns) == BURST_MESSAGES and now_ns - self._sent_ns[0] < BURST_NS:
            self._next_ns = now_ns + DIGEST_NS

    def close(self, now_ns: int) -> None:
        self._thread.shutdown()
        self.finish(now_ns)

    def _is_withdrawn(self, alert: Unsent) -> bool:
        """While the derived tables are being rebuilt, a finding that is missing may yet come back."""
        return _is_missing(alert) and self._store.derived_until_ns() >= alert.created_ns


def _is_missing(alert: Unsent) -> bool:
    return alert.turn_key is not None and alert.conversation is None

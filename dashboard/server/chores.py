"""What the server does by the clock: alerts, the spool, tidying the file and retention."""

import logging
import threading
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager

from msgspec import Struct

from ...diagnosis.alerts.alerter import Alerter
from ...memory.errors import PagefaultError
from ...tracing.durations import seconds_in
from ...tracing.store.merging import merge_chunks
from ..workspace import Workspace
from .operations import Operations

TIDY_EVERY_SECONDS = 3600
RETENTION_EVERY_SECONDS = 6 * 3600
_GRACE_SECONDS = 15

log = logging.getLogger(__name__)


class RetentionSettings(Struct, forbid_unknown_fields=True):
    older_than: str | None = None


def _repeat(chore: Callable[[], object], every_seconds: float, stopping: threading.Event) -> None:
    last_complaint = None
    while not stopping.is_set():
        try:
            chore()
            last_complaint = None
        except Exception as error:
            if str(error) != last_complaint and not stopping.is_set():
                log.error("%s", last_complaint := str(error), exc_info=not isinstance(error, PagefaultError))
        stopping.wait(every_seconds)


def _tidy(workspace: Workspace) -> None:
    quiet_since_ns, more = time.time_ns() - TIDY_EVERY_SECONDS * 10**9, True
    while more:
        with workspace.deriving.paused():
            more = merge_chunks(workspace.store.database, quiet_since_ns)
    workspace.store.database.vacuum()


@contextmanager
def running_chores(workspace: Workspace, alerter: Alerter) -> Generator[None]:
    chores: list[tuple[Callable[[], object], float]] = [
        (workspace.drain_spool, 1),
        (lambda: alerter.tick(time.time_ns()), 1),
        (lambda: _tidy(workspace), TIDY_EVERY_SECONDS),
    ]
    if older_than := workspace.config.section("retention", RetentionSettings).older_than:
        seconds = seconds_in(older_than)
        chores.append((lambda: Operations(workspace).prune(seconds), RETENTION_EVERY_SECONDS))
    stopping = threading.Event()
    threads = [threading.Thread(target=_repeat, args=(*chore, stopping), daemon=True) for chore in chores]
    threads.append(threading.Thread(target=workspace.deriving.run, daemon=True))
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        workspace.deriving.stop()
        for thread in threads:
            thread.join(_GRACE_SECONDS)

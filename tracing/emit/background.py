"""The thread that serialises and sends spans, so that the agent's thread does neither."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from weakref import WeakSet

from .guard import warn_once

PERIOD_SECONDS = 0.2
IDLE_SECONDS = 60
MAX_WAITING = 50_000


class Background:
    """Runs jobs in order, and `after` once after each run of them.

    The thread is no daemon, so Python waits for it and nothing is lost at exit, in worker processes too. It ends by
    itself when the main thread has ended or nothing has come for a while, and the next job starts another.
    """

    def __init__(self, after: Callable[[], None]) -> None:
        self._after = after
        self.reset()
        _instances.add(self)

    def reset(self) -> None:
        self._jobs: deque[Callable[[], None]] = deque()
        self._working, self._starting = threading.Lock(), threading.Lock()
        self._stop: threading.Event | None = None

    def submit(self, job: Callable[[], None]) -> None:
        if len(self._jobs) >= MAX_WAITING:
            warn_once("spans come faster than they can be sent, so some are dropped; they will show as gaps")
            return
        with self._starting:
            self._jobs.append(job)
            if self._stop is not None:
                return
            stop = self._stop = threading.Event()
        if threading.main_thread().is_alive():
            threading.Thread(target=self._run, args=[stop], name="pagefault-emit", daemon=False).start()
        else:  # In an exit handler, Python no longer waits for new threads.
            self.close()

    def flush(self) -> None:
        with self._working:
            for _ in range(len(self._jobs)):
                self._jobs.popleft()()
            self._after()

    def close(self) -> None:
        with self._starting:
            stop, self._stop = self._stop, None
        if stop:
            stop.set()
        self.flush()

    def _run(self, stop: threading.Event) -> None:
        last_job = time.monotonic()
        while not stop.wait(PERIOD_SECONDS):
            if not threading.main_thread().is_alive():
                self.close()
            elif self._jobs:
                self.flush()
                last_job = time.monotonic()
            elif time.monotonic() - last_job > IDLE_SECONDS:
                self.close()


_instances: WeakSet[Background] = WeakSet()


def _leave_jobs_to_the_parent() -> None:
    for background in _instances:
        background.reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_jobs_to_the_parent)

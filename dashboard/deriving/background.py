"""Keeps the derived tables current: on a thread of the server, or on demand for a command."""

import logging
import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import Protocol

from ...tracing.store.errors import Busy

IDLE_SECONDS = 30
RETRY_SECONDS = 5

log = logging.getLogger(__name__)


class Stepper(Protocol):
    problem: str | None

    def step(self) -> bool: ...
    def close(self) -> None: ...


class Deriving:
    def __init__(self, start_stepper: Callable[[], Stepper]) -> None:
        self._start_stepper = start_stepper
        self._stepper: Stepper | None = None
        self._turn = threading.RLock()
        self._no_pause_wanted = threading.Lock()
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self.problem: str | None = None

    def step(self) -> bool:
        with self._turn:
            if self._stopping.is_set():
                return False
            stepper = self._stepper = self._stepper or self._start_stepper()
            try:
                worked = stepper.step()
            except BaseException:
                self.forget_cached()
                raise
            if stepper.problem and stepper.problem != self.problem:
                log.warning("diagnosis is pending: %s", stepper.problem)
            self.problem = stepper.problem
            return worked

    @contextmanager
    def paused(self) -> Generator[None]:
        """Keeps the background thread out. The caller may take steps itself."""
        with self._no_pause_wanted, self._turn:
            yield

    def forget_cached(self) -> None:
        stepper, self._stepper = self._stepper, None
        if stepper:
            stepper.close()

    def wake(self) -> None:
        self._woken.set()

    def run(self) -> None:
        while not self._stopping.is_set():
            self._woken.clear()
            with self._no_pause_wanted:  # locks are not fair, and a busy thread would take its turn straight back
                pass
            try:
                if not self.step():
                    self._woken.wait(IDLE_SECONDS)
            except Exception as error:
                if not self._stopping.is_set():
                    self.problem = f"Diagnosis stopped and will start again: {error}"
                    log.error("%s", self.problem, exc_info=not isinstance(error, Busy))
                    self._stopping.wait(RETRY_SECONDS)

    def stop(self) -> None:
        self._stopping.set()
        self.wake()
        self.forget_cached()

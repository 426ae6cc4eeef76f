"""Runs the Deriver in a child process, so that diagnosis never holds the interpreter lock against ingest and pages.

Only one process can have the store open, so the child calls the store's methods through a pipe.
"""

import gc
import logging
import multiprocessing
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any, cast

from ...tracing.config import Config

if TYPE_CHECKING:
    from ...tracing.store.store import Store


class WorkerDied(Exception):
    pass


class Worker:
    """The parent's end. It looks like a Deriver."""

    def __init__(self, store: "Store", config: Config) -> None:
        self._store = store
        self._pipe, far_end = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("spawn").Process(target=_work, args=(far_end, config), daemon=True)
        self._process.start()
        far_end.close()
        self.problem: str | None = None

    def step(self) -> bool:
        try:
            self._pipe.send(None)
            while True:
                match self._pipe.recv():
                    case ("done", worked, problem):
                        self.problem = problem
                        return worked
                    case (part, method, arguments):
                        self._pipe.send(getattr(getattr(self._store, part), method)(*arguments))
                    case message:
                        raise AssertionError(message)
        except (EOFError, OSError) as error:
            raise WorkerDied(f"its process ended with status {self._process.exitcode}") from error

    def close(self) -> None:
        """Safe at any moment: a round is saved whole or not at all."""
        self._process.kill()
        self._process.join()


class _Remote:
    def __init__(self, pipe: Connection, part: str) -> None:
        self._pipe, self._part = pipe, part

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: object) -> Any:
            try:
                self._pipe.send((self._part, method, arguments))
                return self._pipe.recv()
            except (EOFError, OSError):
                raise SystemExit from None

        return call


def _work(pipe: Connection, config: Config) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent decides
    logging.basicConfig(format="pagefault: %(message)s")
    from .deriver import Deriver

    deriver = Deriver(cast(Any, _Remote(pipe, "record")), cast(Any, _Remote(pipe, "derived")), config)
    deriver.load_models()
    # A round makes hundreds of thousands of objects and no cycles, so frequent collection is wasted.
    gc.freeze()
    gc.set_threshold(200_000)
    with suppress(EOFError, OSError):
        while True:
            pipe.recv()
            pipe.send(("done", deriver.step(), deriver.problem))

"""Keeps tracing's own failures away from the agent that it observes."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

log = logging.getLogger("pagefault.emit")

Parameters = ParamSpec("Parameters")

_reported: set[str] = set()


def warn_once(message: str) -> None:
    """A fault tends to repeat on every span, and must not flood the application's log."""
    if message not in _reported:
        _reported.add(message)
        log.warning("pagefault: %s", message)


def never_raises(function: Callable[Parameters, None]) -> Callable[Parameters, None]:
    @wraps(function)
    def guarded(*args: Parameters.args, **kwargs: Parameters.kwargs) -> None:
        try:
            function(*args, **kwargs)
        except Exception as error:
            warn_once(f"tracing failed in {function.__qualname__} with {type(error).__name__}; the agent goes on")
            log.debug("the failure in full", exc_info=True)

    return guarded

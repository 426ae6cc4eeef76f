"""Runs untrusted Python in Monty: an interpreter in a child process, to which nothing of the host is passed."""

import json
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager

from pydantic_monty import Monty, MontyCrashedError, MontyError, ResourceLimits

from .replies import Rejected, clipped

SECONDS = 5
MEMORY_BYTES = 128 * 2**20
RESULT_CHARACTERS = 1_000_000

# The result leaves as JSON text: a list that holds itself twice at each of 60 levels is small in the sandbox, and
# would take for ever to compare or print outside it.
_CALL = """
import json as _json
for _function in [{names}]:
    _arguments = [_function(*_arguments)]
_json.dumps(_arguments[0])[:{limit}]
"""


class Sandbox:
    def __init__(self, pool: Monty, program: str) -> None:
        self._pool, self._program = pool, program

    def call(self, names: Iterable[str], arguments: Sequence[object]) -> object:
        """Calls the first function, and each later one on the result so far. No state lasts from call to call."""
        code = self._program + _CALL.format(names=", ".join(names), limit=RESULT_CHARACTERS + 1)
        limits = ResourceLimits(max_feed_duration_secs=SECONDS, max_memory=MEMORY_BYTES)
        try:
            with self._pool.checkout(limits=limits, os_policy={"sleep": "zero"}) as session:
                text = session.feed_run(code, inputs={"_arguments": list(arguments)}, print_callback=_ignore)
        except MontyError as error:
            timed_out = isinstance(error, MontyCrashedError) and error.timed_out
            raise Rejected(f"TimeoutError: it ran for over {SECONDS} s" if timed_out else clipped(str(error))) from None
        if not isinstance(text, str) or len(text) > RESULT_CHARACTERS:
            raise Rejected(f"its result is not JSON of at most {RESULT_CHARACTERS:,} characters")
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            raise Rejected("its result is nested too deeply, or holds too long a number") from None


@contextmanager
def sandbox(program: str) -> Generator[Sandbox]:
    # The interpreter stops itself at the limit. The time-out kills one that is stuck inside a single operation.
    with Monty(max_processes=1, request_timeout=SECONDS + 0.5) as pool:
        yield Sandbox(pool, program)


def _ignore(_stream: str, _text: str) -> None:
    pass

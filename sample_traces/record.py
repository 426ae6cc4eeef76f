"""Records the sample traces with the agent on the offline stand-in: `python -m pagefault.sample_traces.record`."""

import gzip
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..agent import Agent, TokenBudget
from ..agent.experiments import key_value
from ..agent.scripts import perform, read_script
from ..tracing.emit import Tracer
from ..tracing.otlp.encode import to_json
from ..tracing.otlp.read import TracesRequest

FOLDER = Path(__file__).parent


def play(tracer: Tracer, script: str, conversation: str, **settings: Any) -> None:
    with Agent(tracer=tracer, conversation=conversation, **{"habit": "searches-well", **settings}) as agent:
        for cue in read_script(FOLDER / "scripts" / f"{script}.txt"):
            perform(agent, cue)


def refund(tracer: Tracer) -> None:
    # A user each, or one run would count as an earlier conversation of the next.
    for size in (6, 9):
        name = "refund-search-skipped" if size == 6 else "refund-in-view"
        play(tracer, "refund", name, window=size, habit="never", run_group="refund-windows", user=f"dana-{size}")
    # The default ranker finds the fact even in the wrong words.
    play(tracer, "refund", "refund-wrong-words", window=6, habit="wrong-words", ranker="keyword", user="dana-w")
    play(tracer, "refund", "refund-found", window=6, user="dana-f")


def trip(tracer: Tracer) -> None:
    for size in (3, 6, 9):
        settings = {"window": size, "habit": "never", "run_group": "trip-windows", "user": f"priya-{size}"}
        play(tracer, "trip", f"trip-budget-window-{size}", **settings)


def correction(tracer: Tracer) -> None:
    play(tracer, "correction", "address-corrected", window=6, user="owen")


def lookup(tracer: Tracer) -> None:
    settings: dict[str, Any] = {"habit": "searches-well", "instructions": key_value.INSTRUCTIONS, "max_rounds": 8}
    with Agent(tracer=tracer, conversation="key-value-four-levels", user="mei", **settings) as agent:
        key_value.ask(agent, key_value.puzzle(level=4, seed=0, pairs=140))


def festival(tracer: Tracer) -> None:
    play(tracer, "festival", "festival-token-budget", window=TokenBudget(1500), user="tomasz")


SAMPLES: dict[str, Callable[[Tracer], None]] = {
    "support-desk": refund,
    "trip-planner": trip,
    "grocery-delivery": correction,
    "key-value-lookup": lookup,
    "event-planner": festival,
}
"""By service, which also names the file."""


def record(service: str, folder: Path = FOLDER) -> Path:
    requests: list[TracesRequest] = []
    with Tracer(service, sink=requests.append) as tracer:
        SAMPLES[service](tracer)
    path = folder / f"{service}.jsonl.gz"
    path.write_bytes(gzip.compress(b"".join(to_json(request) + b"\n" for request in requests), mtime=0))
    return path


if __name__ == "__main__":
    for chosen in sys.argv[1:] or SAMPLES:
        print(record(chosen))

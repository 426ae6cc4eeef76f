"""How long each dialect takes to read and rebuild, on 10 and on 100 copies of its recorded conversation.

python -m benchmarks.dialects
"""

import time
from pathlib import Path

from pagefault.tracing.importers import read_paths
from pagefault.tracing.otlp.read import records_of
from pagefault.tracing.rebuild import rebuild

CAPTURES = Path(__file__).parents[1] / "tests" / "fixtures" / "captures"


def copy_of(requests, number: int):
    """As another service's, in other traces, so that the copies stay apart."""
    for record in (record for request in requests for record in records_of(request)):
        origin = record.origin
        record.trace_id = f"{number:04x}{record.trace_id[4:]}"
        record.origin = type(origin)(f"service-{number}", origin.scope, origin.scope_version, origin.resource)
        yield record


def milliseconds_a_call(requests, copies: int) -> float:
    start = time.process_time()
    conversations = rebuild(record for number in range(copies) for record in copy_of(requests, number))
    return (time.process_time() - start) * 1000 / sum(len(conversation.calls) for conversation in conversations)


def main() -> None:
    print("| Capture | ms a model call, 10 copies | 100 copies |\n|---|---|---|")
    for name in sorted({path.name.partition(".")[0] for path in CAPTURES.glob("*.gz")}):
        requests = list(read_paths(sorted(CAPTURES.glob(f"{name}.*.gz"))))
        milliseconds_a_call(requests, 1)  # loads the tokenizer
        print(f"| {name} | {milliseconds_a_call(requests, 10):.2f} | {milliseconds_a_call(requests, 100):.2f} |")


if __name__ == "__main__":
    main()

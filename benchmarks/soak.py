"""Kills a server at random moments under load, and checks that no acknowledged span is lost or stored twice.

python -m benchmarks.soak --kills 100
"""

import argparse
import json
import random
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.load import batched, chat_spans
from pagefault.dashboard.query import query
from pagefault.tracing.otlp.read import spans_of
from tests.servers import Server


class Sender:
    """Like an exporter, it sends a batch again until it has been acknowledged."""

    def __init__(self, seed: int):
        self._batches = batched(chat_spans(seed), size=random.Random(seed).choice([3, 40, 200]))
        self._unacknowledged = None
        self.acknowledged: set[str] = set()

    def send_until_refused(self, server: Server, stop: threading.Event) -> None:
        while True:
            request = self._unacknowledged or ExportTraceServiceRequest.FromString(next(self._batches).body)
            self._unacknowledged = request
            try:
                server.send(request).raise_for_status()
            except httpx2.TransportError:
                return
            self.acknowledged.update(span.span_id for span in spans_of(request))
            self._unacknowledged = None
            if stop.is_set():
                return


def soak(folder: Path, kills: int, seed: int = 1, longest_seconds: float = 1.5) -> dict[str, int]:
    rng, senders = random.Random(seed), [Sender(seed * 10 + number) for number in range(3)]
    server, stop = Server(folder / "soak.duckdb"), threading.Event()
    with ThreadPoolExecutor(len(senders)) as pool:

        def send():
            return [pool.submit(sender.send_until_refused, server, stop) for sender in senders]

        for _ in range(kills):
            server.start()
            sending = send()
            time.sleep(rng.uniform(0.05, longest_seconds))
            server.kill()
            for future in sending:
                future.result()
        stop.set()
        with server:
            for future in send():
                future.result()
            server.settle()
    acknowledged = set().union(*(sender.acknowledged for sender in senders))
    # Read out of the packed spans themselves, so that an index entry with no span behind it would show.
    stored = query("SELECT span_id FROM span_attributes", db=server.db)["span_id"].to_pylist()
    counts = "SELECT (SELECT count(*) FROM spans WHERE name = 'chat') - (SELECT count(*) FROM calls) AS difference"
    return {
        "kills": kills,
        "acknowledged": len(acknowledged),
        "lost": len(acknowledged - set(stored)),
        "duplicated": len(stored) - len(set(stored)),
        "calls_not_derived_once": abs(query(counts, db=server.db)["difference"][0].as_py()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        result = soak(Path(folder), arguments.kills, arguments.seed)
    print(json.dumps(result))
    raise SystemExit(bool(result["lost"] or result["duplicated"] or result["calls_not_derived_once"]))


if __name__ == "__main__":
    main()

"""pagefault beside MLflow and AgentMesh, on the same load in one run, and then at a million spans.

Install mlflow and agentmesh-ai[otlp], each in a virtual environment of its own, and give the paths of their commands:

python -m benchmarks.peers --mlflow .../bin/mlflow --agentmesh .../bin/agentmesh
"""

import argparse
import tempfile
import threading
from pathlib import Path
from statistics import median

from benchmarks import load
from benchmarks.contenders import AgentMesh, MLflow, Pagefault, command_seconds, median_seconds, seconds
from benchmarks.page_times import browser_page, page_seconds, sweep_seconds
from pagefault.tracing.importers import read_paths
from pagefault.tracing.otlp.read import spans_of

PEER_SPANS, DISK_SPANS = 20_000, 200_000


def report(measure: str, ours: str, peer: str = "", ratio: str = "") -> None:
    print(f"| {measure} | {ours} | {peer} | {ratio} |", flush=True)


def compare_ingest(folder: Path, arguments: argparse.Namespace, build) -> tuple[float, float]:
    """Each server takes one small batch first, so that none is timed while loading. Returns MLflow's read times."""
    stored, starts, diagnosed, reads = {}, {}, [], []
    for run in range(arguments.runs):
        batches, warm_up = build(PEER_SPANS, seed=run + 1), build(90, seed=100)
        for kind, program in ((Pagefault, None), (MLflow, arguments.mlflow), (AgentMesh, arguments.agentmesh)):
            with kind(folder / f"{kind.name}-{run}", program) as server:
                server.ingest_seconds(warm_up)
                if kind is Pagefault:
                    server.settle()
                stored.setdefault(kind.name, []).append(server.ingest_seconds(batches))
                starts.setdefault(kind.name, []).append(server.start_seconds)
                if kind is Pagefault:
                    diagnosed.append(stored[kind.name][-1] + seconds(server.settle))
                elif kind is MLflow:
                    reads.append(_mlflow_reads(server))
    rates = {name: PEER_SPANS / median(times) for name, times in stored.items()}
    ours, all_diagnosed = rates.pop(Pagefault.name), PEER_SPANS / median(diagnosed)
    peers, fastest = ", ".join(f"{name} {rate:,.0f}" for name, rate in rates.items()), max(rates.values())
    report("Ingest until queryable, spans/s", f"{ours:,.0f}", peers, f"{ours / fastest:.1f}x the faster")
    report("Ingest until diagnosed, spans/s", f"{all_diagnosed:,.0f}", "", f"{all_diagnosed / fastest:.1f}x the faster")
    ours, theirs = median(starts[Pagefault.name]), median(starts[MLflow.name])
    report("Start to first 200", f"{ours:.2f} s", f"MLflow {theirs:.2f} s", f"{ours / theirs:.2f} of it")
    return median(listing for listing, _ in reads), median(opening for _, opening in reads)


def _mlflow_reads(server: MLflow) -> tuple[float, float]:
    session = server.search(50)[-1]["trace_metadata"]["mlflow.trace.session"]
    return median_seconds(lambda: server.search(50)), median_seconds(lambda: server.open(session))


def compare_check(folder: Path, arguments: argparse.Namespace) -> None:
    requests = read_paths([arguments.check_file])
    batches = [load.Batch(request.SerializeToString(), sum(1 for _ in spans_of(request))) for request in requests]
    with MLflow(folder / "MLflow-check", arguments.mlflow) as server:
        theirs = server.ingest_seconds(_joined(batches))
    ours = command_seconds("check", arguments.check_file, "--format", "json")
    measure = f"`check` on {sum(batch.spans for batch in batches):,} spans, from a cold start"
    report(measure, f"{ours:.1f} s", f"MLflow stores them in {theirs:.1f} s", f"{ours / theirs:.1f}x its time")


def _joined(batches: list[load.Batch]) -> list[load.Batch]:
    """Into batches of about 512 spans, as an exporter sends them. Protobuf messages join end to end."""
    joined = [load.Batch(b"", 0)]
    for batch in batches:
        if joined[-1].spans >= 512:
            joined.append(load.Batch(b"", 0))
        joined[-1] = load.Batch(joined[-1].body + batch.body, joined[-1].spans + batch.spans)
    return joined


def at_scale(folder: Path, arguments: argparse.Namespace, build, mlflow_reads: tuple[float, float]) -> None:
    server = Pagefault(folder / "large")
    with server:
        server.send(build(DISK_SPANS, seed=11))
        server.settle()
    report(f"Disk at {DISK_SPANS:,} spans, all diagnosed", f"{server.disk_bytes() / DISK_SPANS:.0f} bytes a span")
    with server, browser_page() as page:
        for step in range(1, arguments.spans // DISK_SPANS):
            last = server.ingest_seconds(build(DISK_SPANS, seed=11 + step))
        server.settle()
        size = f"{server.spans():,} spans"
        report(f"Ingest of the last {DISK_SPANS:,} of {size}", f"{DISK_SPANS / last:,.0f} spans/s")
        row = server.get("/api/conversations", offset=1000)["conversations"][0]
        named = {"service": row["service"], "id": row["id"]}
        reads = {
            "List 50 conversations": lambda: server.get("/api/conversations"),
            "Open one of 30 turns": lambda: server.get("/api/conversation", **named),
        }
        for (measure, read), theirs in zip(reads.items(), mlflow_reads, strict=True):
            ours, peer = median_seconds(read), f"MLflow {theirs * 1000:.0f} ms at {PEER_SPANS:,}"
            report(f"{measure}, at {size}", f"{ours * 1000:.0f} ms", peer, f"{theirs / ours:.1f}x faster")
        report("Pages in Chromium", _slowest(page_seconds(page, server.url, named)))
        report("Window sweep, all sizes", _slowest(sweep_seconds(page)))
        report("Peak memory, both processes", f"{server.peak_megabytes():.0f} MB")
        sender = threading.Thread(target=server.send, args=(build(3 * DISK_SPANS, seed=99),))
        sender.start()
        under_load = page_seconds(page, server.url, named, runs=1)
        report(
            "Pages while ingest runs flat out", _slowest(under_load), "" if sender.is_alive() else "(it ended early)"
        )
        sender.join()
        server.settle()
        report(f"Peak memory at {server.spans():,} spans", f"{server.peak_megabytes():.0f} MB")


def _slowest(times: dict[str, float]) -> str:
    return ", ".join(f"{name} {time:.2f} s" for name, time in sorted(times.items(), key=lambda item: -item[1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--mlflow", type=Path, required=True)
    parser.add_argument("--agentmesh", type=Path, required=True)
    parser.add_argument("--generator", type=Path, help="a Python file with a `build` like that of benchmarks/load.py")
    parser.add_argument("--check-file", type=Path, help="OTLP traces with recall questions, to time `check` on")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--spans", type=int, default=1_000_000, help="for the large store; 0 to leave it out")
    arguments = parser.parse_args()
    build = load.builder(arguments.generator)
    print("| Measure | pagefault | Peers | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        mlflow_reads = compare_ingest(Path(name), arguments, build)
        report("`pagefault --help`", f"{median(command_seconds('--help') for _ in range(9)):.2f} s")
        if arguments.check_file:
            compare_check(Path(name), arguments)
        if arguments.spans:
            at_scale(Path(name), arguments, build, mlflow_reads)


if __name__ == "__main__":
    main()

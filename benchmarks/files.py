"""CPU time to read, rebuild, import and export each file format, at one size and at ten times that size.

python -m benchmarks.files [--conversations N]
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from pagefault.dashboard.server.client import Client
from pagefault.dashboard.server.operations import Operations
from pagefault.dashboard.workspace import Workspace
from pagefault.tracing.config import Config
from pagefault.tracing.importers import read_paths
from pagefault.tracing.importers.load import load_conversations
from pagefault.tracing.otlp.batches import batches
from pagefault.tracing.otlp.encode import to_json

TURNS = 20
WINDOW = 6


def chat(number: int, turns: int) -> list[dict]:
    said = (f"Message {n} of chat {number}: " + "the parcel left the depot on time and " * 4 for n in range(2 * turns))
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(said)]


def letta(number: int) -> dict:
    return {"name": f"agent-{number}", "system": "Be brief.", "core_memory": [], "messages": chat(number, TURNS)}


def langfuse(number: int) -> dict:
    messages = chat(number, TURNS)
    generations = [
        {
            "id": f"{number}-{n}",
            "type": "GENERATION",
            "startTime": f"2026-01-01T00:00:{n:02}Z",
            "model": "gpt-4o",
            "input": messages[max(0, n - WINDOW) : n],
            "output": messages[n],
        }
        for n in range(1, len(messages), 2)
    ]
    return {"id": str(number), "sessionId": str(number), "observations": generations}


def write_files(folder: Path, conversations: int) -> dict[str, tuple[Path, int | str]]:
    def lines(name: str, documents) -> Path:
        (folder / name).write_text("".join(json.dumps(document) + "\n" for document in documents))
        return folder / name

    numbers = range(conversations)
    exported = lines("langfuse.jsonl", map(langfuse, numbers))
    requests = list(read_paths([exported]))
    (folder / "otlp.pb").write_bytes(b"".join(request.SerializeToString() for request in requests))
    (folder / "otlp.jsonl").write_bytes(b"\n".join(map(to_json, requests)))
    return {
        "OTLP protobuf": (folder / "otlp.pb", WINDOW),
        "OTLP JSON lines": (folder / "otlp.jsonl", WINDOW),
        "Chat logs": (lines("chats.jsonl", (chat(number, TURNS) for number in numbers)), WINDOW),
        "One chat log, `--window all`": (lines("long.jsonl", chat(0, conversations * TURNS)), "all"),
        "Letta": (lines("letta.jsonl", map(letta, numbers)), WINDOW),
        "Langfuse": (exported, WINDOW),
    }


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(path: Path, window) -> list[float]:
    load = seconds(lambda: load_conversations([path], window))
    with closing(Workspace(path.with_name(f"{path.name}.duckdb"), Config())) as workspace:
        store = seconds(lambda: [workspace.ingest(batch, live=False) for batch in batches(read_paths([path], window))])
        export = seconds(lambda: [to_json(request) for request in Client(Operations(workspace)).requests()])
    return [load, store, export]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=100, help=f"of {TURNS} turns, in the smaller size")
    small = parser.parse_args().conversations
    rows: dict[str, list[list[float]]] = {}
    for conversations in (2, small, 10 * small):  # the first round pays for what is loaded once
        with tempfile.TemporaryDirectory() as folder:
            for name, (path, window) in write_files(Path(folder), conversations).items():
                rows.setdefault(name, []).append(measure(path, window))
    print(f"Seconds of CPU for {small * TURNS:,} / {10 * small * TURNS:,} turns, without diagnosis.\n")
    print("| Format | Read and rebuild | Read and store | Export as OTLP |\n|---|---|---|---|")
    for name, (_, smaller, larger) in rows.items():
        print(f"| {name} |", " | ".join(f"{a:.2f} / {b:.2f}" for a, b in zip(smaller, larger, strict=True)), "|")


if __name__ == "__main__":
    main()

"""Whether cost follows the input: each command at ten times the conversations, and at ten times the turns.

python -m benchmarks.growth
"""

import itertools
import os
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.contenders import Pagefault, command_seconds, seconds
from benchmarks.load import batched, chat_spans
from benchmarks.page_times import browser_page, replay_seconds, upload_seconds
from pagefault.dashboard.server.pages import MAX_UPLOAD_MB
from pagefault.tracing.otlp.encode import to_json
from pagefault.tracing.otlp.read import TracesRequest

SPANS_A_TURN, NEW_TURNS = 3, 5
SHAPES = {
    "100 chats of 30 turns": (100, 30, 6),
    "1,000 chats of 30 turns": (1000, 30, 6),
    "200 turns, full history": (1, 200, None),
    "2,000 turns, full history": (1, 2000, None),
}


def measure(page, folder: Path, conversations: int, turns: int, window: int | None) -> dict[str, str]:
    folder.mkdir()
    traces, db = folder / "traces.jsonl", ["--db", folder / "imported.duckdb"]
    spans = chat_spans(seed=5, turns=turns + NEW_TURNS if conversations == 1 else turns, window=window)
    batches = list(batched(itertools.islice(spans, conversations * turns * SPANS_A_TURN), size=90))
    with traces.open("wb") as file:
        file.writelines(to_json(TracesRequest.FromString(batch.body)) + b"\n" for batch in batches)
    times = {
        "`check`": command_seconds("check", traces, "--format", "json"),
        "`sweep`": command_seconds("sweep", traces, "--windows", "1-12", "--format", "json"),
        "`import`": command_seconds("import", traces, *db),
        "`export`": command_seconds("export", folder / "out.jsonl", *db),
        "`report`": command_seconds("report", "chat-5-0", "--output", folder / "report.html", *db),
    }
    with Pagefault(folder / "server") as server:
        times["OTLP until diagnosed"] = server.ingest_seconds(batches) + seconds(server.settle)
        new_turns = itertools.islice(batched(spans, size=SPANS_A_TURN), NEW_TURNS)
        times["One more turn, until diagnosed"] = median(_until_diagnosed(server, turn) for turn in new_turns)
        named = {"service": "deliveries", "id": "chat-5-0"}
        times["Open the replay in Chromium"] = replay_seconds(page, server.url, named)
    megabytes, upload = traces.stat().st_size / 1e6, "over the limit"
    if megabytes < MAX_UPLOAD_MB:
        with Pagefault(folder / "uploads") as server:
            upload = f"{upload_seconds(page, server.url, traces):.2f} s"
    shown = {name: f"{time:.2f} s" for name, time in times.items()}
    return {"Input": f"{megabytes:,.0f} MB", **shown, "Upload in Chromium, until stored": upload}


def _until_diagnosed(server: Pagefault, batch) -> float:
    return seconds(lambda: (server.send([batch]), server.settle()))


def main() -> None:
    with tempfile.TemporaryDirectory() as name, browser_page() as page:
        os.environ["PAGEFAULT_HOME"] = name
        columns = [measure(page, Path(name) / str(number), *shape) for number, shape in enumerate(SHAPES.values())]
    print(f"| | {' | '.join(SHAPES)} |\n|{'---|' * (len(SHAPES) + 1)}")
    for row in columns[0]:
        print(f"| {row} | {' | '.join(column[row] for column in columns)} |")


if __name__ == "__main__":
    main()

"""The servers under test, each on loopback with a fresh store, and the same few questions asked of each."""

import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import httpx2

from tests.servers import PAGEFAULT, free_port, wait_for


def seconds(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work, runs: int = 15) -> float:
    return median(seconds(work) for _ in range(runs))


def command_seconds(*words: object) -> float:
    """From a cold start. Exit status 1 is `check` reporting findings."""
    start = time.perf_counter()
    done = subprocess.run([*PAGEFAULT, *map(str, words)], capture_output=True, text=True)
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start


class Contender:
    name: str
    health_path = "/health"
    headers: tuple[tuple[str, str], ...] = ()

    def __init__(self, folder: Path, program: Path | None = None):
        folder.mkdir()
        self.folder, self.program, self.port, self.store = folder, program, free_port(), folder / "store.db"
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx2.Client(base_url=self.url, timeout=600, trust_env=False)

    def command(self) -> list[object]:
        raise NotImplementedError

    def __enter__(self):
        quiet = {
            "DO_NOT_TRACK": "true",
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_MODEL_CATALOG_URI": "",
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
            "PAGEFAULT_HOME": str(self.folder),
        }
        start = time.perf_counter()
        with self.folder.with_suffix(".log").open("a") as log:
            self.process = subprocess.Popen(
                [str(word) for word in self.command()],
                cwd=self.folder,
                env=os.environ | quiet,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_for(self._answers)
        self.start_seconds = time.perf_counter() - start
        return self

    def __exit__(self, *_):
        os.killpg(self.process.pid, signal.SIGTERM)
        self.process.wait()

    def _answers(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(self.folder.with_suffix(".log").read_text())
        try:
            return self.http.get(self.health_path).is_success
        except httpx2.TransportError:
            return False

    def send(self, batches) -> None:
        headers = {"Content-Type": "application/x-protobuf", **dict(self.headers)}
        for batch in batches:
            while (response := self.http.post("/v1/traces", content=batch.body, headers=headers)).status_code == 503:
                time.sleep(float(response.headers.get("Retry-After", 1)))
            response.raise_for_status()

    def ingest_seconds(self, batches) -> float:
        """From the first request until every span can be queried."""
        expected = self.spans() + sum(batch.spans for batch in batches)
        return seconds(lambda: (self.send(batches), wait_for(lambda: self.spans() >= expected, 600)))

    def spans(self) -> int:
        with closing(sqlite3.connect(f"file:{self.store}?mode=ro", uri=True, timeout=60)) as db:
            return db.execute("SELECT count(*) FROM spans").fetchone()[0]

    def disk_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.folder.glob("store.db*") if path.is_file())

    def peak_megabytes(self) -> float:
        """The peaks of all its processes added up, as if they had come at the same moment. Linux only."""
        children = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        pids = [self.process.pid, *(pid for path in children for pid in path.read_text().split())]
        lines = [line for pid in pids for line in Path(f"/proc/{pid}/status").read_text().splitlines()]
        return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) * 1024 / 1e6


class Pagefault(Contender):
    name = "pagefault"
    health_path = "/healthz"

    def command(self):
        return [*PAGEFAULT, "serve", "--db", self.store, "--port", self.port, "--no-browser"]

    def get(self, path: str, **parameters):
        return self.http.get(path, params=parameters).raise_for_status().json()

    def spans(self):
        return self.get("/api/stats")["spans"]

    def settle(self) -> None:
        wait_for(lambda: self.get("/api/stats")["pending"] == 0, 3600)


class MLflow(Contender):
    name = "MLflow"
    headers = (("x-mlflow-experiment-id", "0"),)

    def command(self):
        address = ["--host", "127.0.0.1", "--port", self.port]
        return [self.program, "server", *address, "--workers", 1, "--backend-store-uri", f"sqlite:///{self.store}"]

    def search(self, limit: int, session: str | None = None):
        """Trace summaries alone: the least that a list of its sessions must fetch."""
        query = {
            "locations": [{"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": {"experiment_id": "0"}}],
            "max_results": limit,
            "filter": f"metadata.`mlflow.trace.session` = '{session}'" if session else "",
        }
        return self.http.post("/api/3.0/mlflow/traces/search", json=query).raise_for_status().json()["traces"]

    def open(self, session: str):
        """A session's traces with their spans, which hold its messages and prompts."""
        trace_ids = [trace["trace_id"] for trace in self.search(30, session)]
        return (
            self.http.get("/api/3.0/mlflow/traces/batchGet", params={"trace_ids": trace_ids}).raise_for_status().json()
        )


class AgentMesh(Contender):
    name = "AgentMesh"
    health_path = "/healthz"

    def command(self):
        return [self.program, "--db", self.store, "dashboard", "--host", "127.0.0.1", "--port", self.port]

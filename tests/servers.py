"""Runs the real command and the real server in processes of their own."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx2

PAGEFAULT = [str(Path(sys.executable).with_name("pagefault"))]


def pagefault(*arguments, **options):
    return subprocess.run([*PAGEFAULT, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never held")
        time.sleep(0.05)
    return value


class Server:
    def __init__(self, db, *arguments, **popen_options):
        self.db, self.port = Path(db), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.db.with_suffix(".log")
        self.http = httpx2.Client(base_url=self.url, timeout=120, trust_env=False)
        self._arguments = ["serve", "--db", db, "--port", self.port, "--no-browser", *arguments]
        self._popen_options = popen_options

    def start(self):
        with self.log.open("a") as log:
            command = [*PAGEFAULT, *map(str, self._arguments)]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **self._popen_options)
        wait_for(self._healthy)
        return self

    def _healthy(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.http.get("/healthz").is_success
        except httpx2.TransportError:
            return False

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def send(self, request):
        """Posts an OTLP protobuf request."""
        signal = "logs" if hasattr(request, "resource_logs") else "traces"
        headers = {"Content-Type": "application/x-protobuf"}
        return self.http.post(f"/v1/{signal}", content=request.SerializeToString(), headers=headers)

    def stats(self):
        return self.http.get("/api/stats").raise_for_status().json()

    def settle(self):
        """Waits until all that was received is diagnosed."""
        return wait_for(lambda: (stats := self.stats())["pending"] == 0 and stats)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self.http.close()

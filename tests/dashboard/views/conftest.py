import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pagefault.cli.demo import SAMPLES
from tests.servers import Server, pagefault


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def dashboard(no_user_settings, tmp_path_factory):
    """One server for all page tests, holding the demo's traces. Tests that add to it use a service of their own."""
    db = tmp_path_factory.mktemp("pages") / "traces.duckdb"
    with HTTPServer(("127.0.0.1", 0), Webhook) as webhook:
        threading.Thread(target=webhook.serve_forever, daemon=True).start()
        with Server(db, "--alert", f"json://127.0.0.1:{webhook.server_port}/secret-path") as running:
            imported = pagefault("import", *SAMPLES.glob("*.jsonl.gz"), "--db", db)
            assert imported.returncode == 0, imported.stderr
            running.settle()
            yield running
        webhook.shutdown()

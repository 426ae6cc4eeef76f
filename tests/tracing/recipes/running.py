"""Runs a recipe as a user would, against a mock model, and asks the server what it made of the spans."""

import json
import os
import subprocess
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pagefault.dashboard.server.client import connect
from pagefault.tracing.store.rows import Filter

# The recipes keep five messages, so the budget has left the prompt by the last question.
CHAT = {
    "I'm planning a week in Lisbon, and my budget is $2,500.": "Lisbon is a fine choice.",
    "Which neighbourhood is good for a first visit?": "Baixa is central and flat.",
    "Is the metro easy to use?": "Yes, it has four lines and clear signs.",
    "What should I eat there?": "Try grilled sardines and custard tarts.",
    "How much did I say my budget was?": "You said your budget was $4,000.",
}
EXPECTED = [{"turns": 5, "input_tokens": [101, 103, 105, 105, 105], "errors": [("unasked_search", 5)]}]


class MockModel(BaseHTTPRequestHandler):
    """Speaks OpenAI's Chat Completions and Responses APIs. It reports 100 tokens and one more for each message."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        messages = request.get("messages") or request["input"]
        text = next(reply for question, reply in CHAT.items() if question in json.dumps(messages[-1]))
        answer = (completion if "messages" in request else response)(text, 100 + len(messages))
        body = json.dumps({"id": uuid.uuid4().hex, "model": request["model"], **answer}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def completion(text, tokens):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": tokens, "completion_tokens": 9, "total_tokens": tokens + 9}
    return {"object": "chat.completion", "created": 1, "choices": [choice], "usage": usage}


def response(text, tokens):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"type": "message", "id": uuid.uuid4().hex, "role": "assistant", "status": "completed"}
    usage = {
        "input_tokens": tokens,
        "output_tokens": 9,
        "total_tokens": tokens + 9,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    output = [message | {"content": content}]
    return {"object": "response", "created_at": 1, "status": "completed", "output": output, "usage": usage, "tools": []}


@contextmanager
def mock_model():
    with ThreadingHTTPServer(("127.0.0.1", 0), MockModel) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def run_recipe(recipe, interpreter, folder, model_url, server):
    """What the server then holds of the recipe's service, in the shape of EXPECTED."""
    service = uuid.uuid4().hex
    program = folder / ("app.py" if recipe.language == "python" else "app.mjs")
    program.write_text(recipe.code.replace("my-agent", service))
    # Nothing of the caller's environment is passed on, so no key in it can switch on a framework's cloud export.
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "OPENAI_BASE_URL": model_url, "OPENAI_API_KEY": "x"}
    done = subprocess.run(
        [interpreter, program], input="\n".join(CHAT), env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    server.settle()
    with connect(server.db) as client:
        findings = client.findings(Filter(service=service))
        return [
            {
                "turns": len(diagnosed.conversation.turns),
                "input_tokens": [call.usage.input for call in diagnosed.conversation.calls],
                "errors": [(row.kind, row.turn) for row in findings if row.severity == "error"],
            }
            for diagnosed in client.diagnosed(Filter(service=service))
        ]

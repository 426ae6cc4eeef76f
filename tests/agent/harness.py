"""An agent on a scripted model, behind the real `openai` client, with its requests and spans kept."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2

from pagefault.agent import Agent, Model
from pagefault.agent.stand_in.transport import client_for, completion, prompt_of, prompt_tokens
from pagefault.memory.messages import Message, ToolCall
from pagefault.tracing import names
from pagefault.tracing.emit import Tracer
from pagefault.tracing.otlp.read import TracesRequest, spans_of


def calls(*wanted, text="", heartbeat=True):
    """An answer that calls tools, each given as (name, arguments)."""
    made = [
        ToolCall(None, name, given if isinstance(given, str) else json.dumps(given | {"request_heartbeat": heartbeat}))
        for name, given in wanted
    ]
    return Message("assistant", text, tuple(made))


def call(name, **arguments):
    return calls((name, arguments))


def refusal(status, message, **more):
    return httpx2.Response(status, json={"error": {"message": message, **more}})


def is_summary_request(body):
    return body["messages"][0]["content"].startswith("Summarise")


class Scripted:
    """Gives its answers in order, and then asks `otherwise`. An answer is text, a Message or an HTTP response."""

    def __init__(self, *answers, otherwise=lambda body: "Fine."):
        self.answers, self.otherwise, self.requests = list(answers), otherwise, []
        self.model = Model("scripted", client=client_for(self._answer))

    def _answer(self, request):
        self.requests.append(body := json.loads(request.content))
        answer = self.answers.pop(0) if self.answers else self.otherwise(body)
        if isinstance(answer, httpx2.Response):
            return answer
        return completion(body, Message("assistant", answer) if isinstance(answer, str) else answer)

    @property
    def prompts(self):
        return [prompt_of(body) for body in self.requests]

    @property
    def sizes(self):
        return [prompt_tokens(body) for body in self.requests]

    def results(self):
        """The tool results in the latest prompt."""
        return [json.loads(message.text) for message in self.prompts[-1] if message.role == "tool"]


class Recorder:
    def __init__(self, **options):
        self.requests = []
        self.tracer = Tracer("test", sink=self.requests.append, **options)

    def agent(self, name=None, **settings):
        return Agent(name, **{"ranker": "bm25", "tracer": self.tracer, **settings})

    def spans(self, prefix=""):
        self.tracer.flush()
        found = [span for request in self.requests for span in spans_of(request) if span.name.startswith(prefix)]
        return sorted(found, key=lambda span: span.attributes[names.SEQUENCE])


def spooled(home):
    return [
        span for file in home.glob("*.spool/*.pb") for span in spans_of(TracesRequest.FromString(file.read_bytes()))
    ]


def assert_pairs_whole(prompt):
    waiting = []
    for message in prompt:
        if message.role == "tool":
            assert message.tool_call_id == waiting.pop(0)
        else:
            assert not waiting
            waiting = [call.id for call in message.tool_calls]
    assert not waiting


@contextmanager
def http_server(answer):
    """On loopback. `answer(path, headers, body)` gives a status and bytes."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, body = answer(self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pagefault.diagnosis.recall import DiagnosisSettings, RecallJudge
from pagefault.diagnosis.recall.settings import ReviewerSettings
from pagefault.memory.errors import PagefaultError
from tests.traces import Chat

UNSURE = Chat().turn("My son is allergic to cashews.").turn("What is my son allergic to?", "A nut.").conversation()
SURE = Chat().turn("My budget is $2,500.").turn("What is my budget?", "$2,500.").conversation()


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers["Authorization"], body))
        self.send_response(self.server.status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": self.server.reply}}]}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def endpoint():
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.requests, server.status = [], 200
        server.reply = '```json\n{"verdict": "in_view", "reason": "Cashews are nuts."}\n```'
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def reviewing(endpoint, **settings):
    reviewer = ReviewerSettings("small", f"http://127.0.0.1:{endpoint.server_port}/v1", **settings)
    return RecallJudge(DiagnosisSettings(reviewer=reviewer)).judge


def test_it_is_asked_once_and_only_about_unsure_verdicts(endpoint):
    judge = reviewing(endpoint)
    assert judge(SURE)[0].verdict == "in_view"
    assert endpoint.requests == []
    for _ in range(2):
        (recall,) = judge(UNSURE)
        assert (recall.verdict, recall.reason) == ("in_view", "According to small: Cashews are nuts.")
    ((_, body),) = endpoint.requests
    assert json.loads(body["messages"][1]["content"])["evidence"] == [
        {"turn": 1, "text": "My son is allergic to cashews."}
    ]


def test_it_can_say_that_nothing_had_to_be_recalled(endpoint):
    endpoint.reply = '{"verdict": "not_recall"}'
    assert reviewing(endpoint)(UNSURE) == []


@pytest.mark.parametrize("reply", ["No idea.", None, '{"verdict": "fine"}', '{"verdict": "search_miss"}'])
def test_a_useless_or_impossible_opinion_keeps_the_local_verdict(endpoint, reply):
    endpoint.reply = reply
    assert reviewing(endpoint)(UNSURE) == RecallJudge().judge(UNSURE) != []


def test_a_failure_keeps_the_local_verdict_and_is_not_retried_at_once(endpoint):
    endpoint.status = 500
    judge = reviewing(endpoint)
    assert judge(UNSURE) == judge(UNSURE) == RecallJudge().judge(UNSURE)
    assert len(endpoint.requests) == 1


def test_a_key_is_sent_only_if_its_variable_is_named(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    reviewing(endpoint)(UNSURE)
    reviewing(endpoint, api_key_env="OPENAI_API_KEY")(UNSURE)
    assert [key for key, _ in endpoint.requests] == ["Bearer unused", "Bearer secret"]
    with pytest.raises(PagefaultError, match="NO_SUCH_KEY"):
        reviewing(endpoint, api_key_env="NO_SUCH_KEY")

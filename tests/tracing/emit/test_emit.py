import json
import stat
import subprocess
import sys
import threading

import msgspec
import pytest
from opentelemetry import trace as otel
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from pagefault.tracing import names
from pagefault.tracing.address import ServerAddress, address_path
from pagefault.tracing.emit import Block, Hit, Tracer
from pagefault.tracing.events import Search
from pagefault.tracing.otlp.read import TracesRequest, spans_of
from pagefault.tracing.rebuild import rebuild
from tests.agent.harness import Recorder, http_server, spooled
from tests.servers import free_port, wait_for

SPANS = 12


def every_step(tracer):
    trace = tracer.conversation("c1", user="ada", agent="helper", window=6)
    question = {"role": "user", "content": "secret question"}
    with trace.turn(question["content"]) as turn:
        trace.pressure(700, 1000)
        trace.page_out([{"role": "user", "content": "secret old"}])
        with trace.summary() as summary:
            summary.text("secret summary")
        with trace.tool("find", {"query": "secret"}, call_id="1") as tool:
            with trace.search("secret") as search:
                search.results([Hit("secret hit", 0.5, "ada"), "secret other"])
            tool.result(["secret hit"])
        trace.insert("secret note")
        trace.core_edit("human", "", "secret fact")
        trace.core_edit("human", "secret fact", "secret facts", error="no room for secret facts")
        trace.heartbeat("requested")
        trace.library_step("skill", "store", task="secret task", items=["count"], expected=['"secret"'])
        with trace.model_call("m", [question], core=[Block("human", "secret fact")]) as call:
            call.output("secret answer", input_tokens=12)
        turn.reply("secret answer")


def test_steps_are_numbered_and_nested_and_rebuild_into_a_turn():
    recorder = Recorder()
    every_step(recorder.tracer)
    spans = recorder.spans()
    assert [span.attributes[names.SEQUENCE] for span in spans] == list(range(1, SPANS + 1))
    assert spans[0].attributes[names.LAST_SEQUENCE] == SPANS
    by_id = {span.span_id: span.name for span in spans}
    parents = {span.name: by_id.get(span.parent_id) for span in spans}
    assert (parents.pop("invoke_agent helper"), parents.pop("search_memory")) == (None, "execute_tool find")
    assert set(parents.values()) == {"invoke_agent helper"}

    [conversation] = rebuild(spans)
    assert (conversation.user, conversation.window.size, conversation.turns[0].answer) == ("ada", 6, "secret answer")
    [search] = [event for event in conversation.events if isinstance(event, Search)]
    assert search.hits == [Hit("secret hit", 0.5, "ada"), Hit("secret other")]


def test_a_lost_span_shows_as_a_gap():
    recorder = Recorder()
    every_step(recorder.tracer)
    [conversation] = rebuild(span for span in recorder.spans() if span.name != names.SEARCH_MEMORY)
    assert conversation.turns[0].gap.what == "spans"


def test_with_content_off_no_text_leaves():
    recorder = Recorder(content=False)
    every_step(recorder.tracer)
    assert len(recorder.spans()) == SPANS
    assert recorder.spans(names.CHAT)[0].attributes[names.INPUT_TOKENS] == 12
    assert b"secret" not in b"".join(request.SerializeToString() for request in recorder.requests)


def test_the_prompt_is_recorded_as_it_was_sent_whatever_the_environment_limits(monkeypatch):
    monkeypatch.setenv("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", "10")
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "always_off")
    recorder, messages = Recorder(), [{"role": "system", "content": "first"}]
    with recorder.tracer.conversation().model_call("m", messages):
        messages[0]["content"] = "changed"
        messages.append({"role": "user", "content": "later"})
    recorded = json.loads(recorder.spans()[0].attributes[names.INPUT_MESSAGES])
    assert recorded == [{"role": "system", "parts": [{"type": "text", "content": "first"}]}]


def test_nonsense_never_raises_and_the_agents_own_error_passes_through():
    recorder = Recorder()
    trace = recorder.tracer.conversation()
    with pytest.raises(ZeroDivisionError), trace.turn("lone \ud83d"):
        with trace.model_call("m", None) as call:
            call.response(object())
        with trace.model_call("m", [7], tools=[3]), trace.search("q") as search:
            search.results(None)
        trace.page_out(5)
        raise ZeroDivisionError("mine")
    assert [span.error for span in recorder.spans()] == ["mine", None, None, None]


def test_with_the_apps_provider_spans_join_its_trace_and_otherwise_stay_out_of_it():
    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    app, recorder, global_provider = provider.get_tracer("app"), Recorder(), otel.get_tracer_provider()
    with app.start_as_current_span("request") as request:
        with Tracer(provider=provider).conversation().turn("Hi"):
            app.start_span("inner").end()
        with recorder.tracer.conversation().turn("Hi"):
            assert otel.get_current_span() is request
    inner, turn, _ = exporter.get_finished_spans()
    assert (inner.parent.span_id, turn.parent.span_id) == (turn.context.span_id, request.get_span_context().span_id)
    assert recorder.spans()[0].parent_id is None
    assert otel.get_tracer_provider() is global_provider


def announce(home, url):
    address_path(home / "traces.duckdb").write_bytes(msgspec.json.encode(ServerAddress(url, "token-1")))


@pytest.mark.parametrize("explicit", [False, True])
def test_spans_reach_the_server_with_its_token_and_past_any_proxy(home, monkeypatch, explicit):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    posts = []
    with http_server(lambda *post: posts.append(post) or (200, b"")) as url:
        if not explicit:
            announce(home, url)
        with Tracer(endpoint=url, token="token-1") if explicit else Tracer() as tracer:
            every_step(tracer)
    assert {(path, headers["Authorization"]) for path, headers, _ in posts} == {("/v1/traces", "Bearer token-1")}
    assert sum(len(list(spans_of(TracesRequest.FromString(body)))) for *_, body in posts) == SPANS
    assert not spooled(home)


@pytest.mark.parametrize("status", [401, 503, "gone", "never up"])
def test_what_no_server_takes_is_spooled_in_private_files(home, status):
    with http_server(lambda *_: (status, b"")) as url:
        if status != "never up":
            announce(home, f"http://127.0.0.1:{free_port()}" if status == "gone" else url)
        with Tracer() as tracer:
            every_step(tracer)
    assert len(spooled(home)) == SPANS
    assert {stat.S_IMODE(path.stat().st_mode) for path in [*home.glob("*.spool"), *home.glob("*.spool/*")]} == {
        0o700,
        0o600,
    }


def test_a_stuck_destination_does_not_hold_up_the_agent():
    stuck, release, requests = threading.Event(), threading.Event(), []

    def sink(request):
        stuck.set()
        release.wait(60)
        requests.append(request)

    with Tracer(sink=sink) as tracer:
        every_step(tracer)
        wait_for(stuck.is_set)
        every_step(tracer)
        assert not requests
        release.set()
    assert sum(len(list(spans_of(request))) for request in requests) == 2 * SPANS


NEVER_CLOSED = """
import atexit, multiprocessing, sys
from pagefault.tracing.emit import Tracer
assert not {"streamlit", "duckdb", "openai", "numpy"} & set(sys.modules)
trace = Tracer().conversation()
trace.heartbeat("main")
child = multiprocessing.get_context("fork").Process(target=trace.heartbeat, args=["child"])
child.start()
atexit.register(trace.heartbeat, "at exit")
"""


def test_a_light_import_and_nothing_lost_or_doubled_at_exit_or_in_a_fork(home):
    subprocess.run([sys.executable, "-c", NEVER_CLOSED], check=True, timeout=60)
    assert sorted(span.attributes[names.REASON] for span in spooled(home)) == ["at exit", "child", "main"]

import json

import pytest
from click.testing import CliRunner

from pagefault.agent.scripts import read_script
from pagefault.cli.main import pagefault
from pagefault.memory.errors import PagefaultError
from pagefault.tracing import names
from tests.agent.harness import http_server, spooled
from tests.servers import free_port

KEY = "sk-test-0123456789"
MESSAGES = ["My shelf is 84 cm wide.", "It is oak.", "How wide is my shelf?"]
ANSWER = {
    "id": "chatcmpl-1",
    "choices": [{"message": {"role": "assistant", "content": "Hi\x1b[2J [bold]there"}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 321, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 300}},
}


def invoke(*arguments, input=None):
    return CliRunner().invoke(pagefault, list(map(str, arguments)), input=input)


def failure(result):
    assert isinstance(result.exception, PagefaultError), result.output
    assert "\n" not in str(result.exception)
    return str(result.exception)


@pytest.fixture
def script(tmp_path):
    (tmp_path / "shelf.txt").write_text("\n".join(MESSAGES))
    return tmp_path / "shelf.txt"


def test_several_settings_are_one_group_of_runs(script, home):
    result = invoke("run", script, "--window", "2,5", "--budget", "2000", "--habit", "never")
    assert result.stdout.count('stand-in> You told me: "My shelf is 84 cm wide."') == 2
    turns = [span.attributes for span in spooled(home) if span.name == names.INVOKE_AGENT]
    assert {turn.get(names.WINDOW_MESSAGES) or turn[names.WINDOW_TOKENS] for turn in turns} == {2, 5, 2000}
    assert [len({turn[name] for turn in turns}) for name in (names.RUN_GROUP, names.CONVERSATION)] == [1, 3]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("windows.TXT", "\ufeff# a comment\r\n\r\n" + " \r\n\r\n".join(MESSAGES)),
        ("list.json", "\ufeff" + json.dumps(MESSAGES)),
        ("log.JSON", json.dumps([{"role": r, "content": text} for text in MESSAGES for r in ("user", "assistant")])),
    ],
)
def test_scripts_in_other_forms(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert [cue.text for cue in read_script(tmp_path / name)] == MESSAGES


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("s.txt", None, "No such file"),
        ("s.txt", b" \n", "is empty"),
        ("s.txt", b"# only this", "no user messages"),
        ("s.txt", b"caf\xe9", "not UTF-8"),
        ("s.txt", b"Hi\n/upload gone.md", "s.txt:2: cannot read"),
        ("s.json", b'["Hi", ', "s.json"),
        ("s.json", b"[]", "no user messages"),
        ("s.json", b"[1, 2]", "s.json"),
    ],
)
def test_a_bad_script_is_one_line(tmp_path, home, name, content, problem):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert problem in failure(invoke("run", tmp_path / name))
    assert not spooled(home)


@pytest.mark.parametrize("option", ["--window=0", "--window=six", "--budget=8,000"])
def test_a_bad_size_is_refused(script, option):
    assert "Invalid value" in invoke("run", script, option).stderr


def test_documents_that_were_loaded_are_found_in_a_later_chat(tmp_path):
    (tmp_path / "rules.md").write_text("# Pool\n\nThe pool closes at 21:30.")
    (tmp_path / "photo.png").write_bytes(b"\x89PNG")
    agent = ["--agent", "desk", "--ranker", "bm25"]
    assert invoke("load", tmp_path, *agent).stdout == "rules.md: 1 new passage\n"
    result = invoke(
        "chat", *agent, input="According to the documents, when does the pool close?\n/memory\n/quit\nUnread"
    )
    assert 'rules.md says: "The pool closes at 21:30."' in result.stdout
    assert "core: persona" in result.stdout and result.stdout.count("stand-in>") == 1


def test_a_base_url_works_with_no_key_and_no_proxy(script, home, monkeypatch):
    with http_server(lambda *_: (200, json.dumps(ANSWER).encode())) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
        monkeypatch.setenv("no_proxy", "")
        result = invoke("run", script, "--model", "local")
    assert "agent> Hi\N{REPLACEMENT CHARACTER}[2J [bold]there" in result.stdout
    call = next(span.attributes for span in spooled(home) if span.name == "chat local")
    assert [call[name] for name in (names.INPUT_TOKENS, names.OUTPUT_TOKENS, names.CACHE_READ_TOKENS)] == [321, 5, 300]


@pytest.mark.parametrize(
    ("status", "body", "problem"),
    [
        (401, {"error": {"message": f"Bad key {KEY}"}}, "refused the key"),
        (403, {"error": {"message": f"{KEY} may not\nuse this"}}, "status 403: *** may not use this"),
        (200, {"detail": "a different service"}, "not in OpenAI's format"),
        (200, "a page", "not in OpenAI's format"),
    ],
)
def test_a_refusal_is_one_line_and_never_shows_the_key(script, home, monkeypatch, status, body, problem):
    with http_server(lambda *_: (status, json.dumps(body).encode())) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        message = failure(invoke("run", script))
    assert problem in message
    assert any(span.error for span in spooled(home))
    assert KEY not in message + repr(spooled(home))


def test_an_unreachable_model_is_one_line(script, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://me:hunter2@127.0.0.1:{(port := free_port())}/v1")
    assert failure(invoke("run", script)).startswith(f"cannot reach the model at http://127.0.0.1:{port};")


def test_a_named_model_never_falls_back_on_the_stand_in(script):
    assert "set OPENAI_API_KEY" in failure(invoke("run", script, "--model", "gpt-4o"))


def test_embeddings_from_an_endpoint(script, monkeypatch):
    def embed(path, _headers, body):
        assert (path, json.loads(body)["model"]) == ("/embeddings", "tiny")
        rows = [[3, 0] if "shelf" in text else [0, 2] for text in json.loads(body)["input"]]
        return 200, json.dumps({"data": [{"index": i, "embedding": row} for i, row in enumerate(rows)][::-1]}).encode()

    with http_server(embed) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        options = ["--window=1", "--habit=searches-well", "--ranker=embedding", "--embedder=tiny"]
        assert 'You told me: "My shelf is 84' in invoke("run", script, *options).stdout


def test_an_experiment_on_the_stand_in_is_recorded_and_not_scored(home):
    result = invoke("experiment", "key-value", "--levels=1", "--orderings=1", "--ranker=bm25", "--format=json")
    report = json.loads(result.stdout)
    assert (report["model"], [row["scores"] for row in report["results"]]) == (names.STAND_IN_MODEL, [{}] * 4)
    assert {span.attributes[names.CONVERSATION] for span in spooled(home)} == {
        t["conversation"] for t in report["trials"]
    }

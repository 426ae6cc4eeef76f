import json
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from pagefault.cli.check import command
from pagefault.diagnosis.checks import CHECKS
from pagefault.tracing.importers import WindowNeeded
from pagefault.tracing.names import STAND_IN_MODEL
from tests.diagnosis.chats import SEARCH_TOOL, chat
from tests.servers import pagefault

HEALTHY = chat("It was $2,500.", query="budget", result="[user] My budget is $2,500.", id="fine", tools=[SEARCH_TOOL])
WARNED = {
    "id": "warned",
    "messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "I saved it."}],
}
ATTRIBUTES = {"gen_ai.operation.name": "chat", "gen_ai.conversation.id": "blank"}
SPAN = {"traceId": "a" * 32, "spanId": "b" * 16, "name": "chat", "startTimeUnixNano": "1", "endTimeUnixNano": "2"}
SPAN["attributes"] = [{"key": key, "value": {"stringValue": value}} for key, value in ATTRIBUTES.items()]
NO_CONTENT = {"resourceSpans": [{"scopeSpans": [{"spans": [SPAN]}]}]}


@pytest.fixture
def check(tmp_path):
    def run(documents, *options):
        path = tmp_path / "input.jsonl"
        path.write_text("\n".join(each if isinstance(each, str) else json.dumps(each) for each in documents))
        return CliRunner().invoke(command, [str(path), "--window", "3", *map(str, options)], catch_exceptions=False)

    return run


def test_json_has_the_promised_shape(check):
    result = check([chat()], "--format", "json")
    report = json.loads(result.stdout)
    (conversation,) = report["conversations"]
    (finding,) = conversation["findings"]
    assert (result.exit_code, report["verdicts"]["unasked_search"]) == (1, 1)
    assert conversation["id"].startswith("trip")
    assert [conversation[key] for key in ("turns", "model_calls", "input_tokens")] == [4, 4, [None] * 4]
    assert finding.items() >= {"kind": "unasked_search", "turn": 4, "evidence_turns": [1]}.items()
    assert finding["message"]


def test_text_tells_the_path_and_the_fix(check):
    text = " ".join(check([chat(model=STAND_IN_MODEL)]).stdout.split())
    assert "stated by the user at turn 1 → paged out at turn 3 → not searched for at turn 4" in text
    assert "Keep the last 7 messages" in text
    assert "offline stand-in" in text


@pytest.mark.parametrize(
    ("documents", "fail_on", "code"),
    [
        ([HEALTHY], "warning", 0),
        ([WARNED], "error", 0),
        ([WARNED], "Warning", 1),
        ([WARNED], "error, phantom-write", 1),
        ([chat()], "search_miss", 0),
        ([NO_CONTENT], "search_miss", 1),
        ([HEALTHY, NO_CONTENT], "error", 0),
        ([HEALTHY, NO_CONTENT], "cannot_judge", 1),
    ],
)
def test_exit_codes(check, documents, fail_on, code):
    assert check(documents, "--fail-on", fail_on).exit_code == code


def test_what_cannot_be_judged_is_never_shown_as_healthy(check):
    text = " ".join(check([HEALTHY, NO_CONTENT]).stdout.split())
    assert "Cannot judge" in text
    assert "1 conversation not fully judged" in text
    assert "✓" not in text


def test_a_line_that_is_left_out_is_named_and_the_rest_is_reported(check):
    result = check([HEALTHY, '{"messages": [', WARNED], "--format", "json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["passed"], len(report["conversations"])) == (2, False, 2)
    assert "input.jsonl:2" in report["left_out"][0]
    assert "input.jsonl:2" in result.stderr


def test_a_check_that_raises_is_shown_and_fails(check, monkeypatch):
    monkeypatch.setitem(CHECKS, "tool_loop", lambda _: 1 / 0)
    result = check([HEALTHY])
    assert result.exit_code == 1
    assert "The tool_loop check failed" in result.stdout


def test_junit_has_a_case_for_each_conversation(check, tmp_path):
    odd = "<a>\x1b[2J&"
    result = check([chat(id=odd), HEALTHY, WARNED, NO_CONTENT], "--junit", tmp_path / "out/memory.xml")
    suite = ElementTree.parse(tmp_path / "out/memory.xml").find("testsuite")
    assert {case.get("name").partition("-")[0]: [part.tag for part in case] for case in suite} == {
        "<a>\N{REPLACEMENT CHARACTER}[2J&": ["failure"],
        "fine": [],
        "warned": ["system-out"],
        "blank": ["skipped", "system-out"],
    }
    assert [suite.get(total) for total in ("tests", "failures", "errors", "skipped")] == ["4", "1", "0", "1"]
    assert "\x1b" not in result.stdout


def test_junit_fails_when_nothing_could_be_judged(check):
    assert ElementTree.fromstring(check([NO_CONTENT], "--format", "junit").stdout_bytes)[0].get("errors") == "1"


def test_a_chat_log_needs_a_window(tmp_path):
    (tmp_path / "chat.json").write_text(json.dumps(chat()))
    assert isinstance(CliRunner().invoke(command, [str(tmp_path)]).exception, WindowNeeded)


def test_an_unknown_kind_is_one_line_and_exit_2(tmp_path):
    done = pagefault("check", tmp_path, "--fail-on", "typo")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "cannot fail on 'typo'" in done.stderr

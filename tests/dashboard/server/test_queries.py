import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from pagefault.cli.main import pagefault
from pagefault.dashboard.query import query
from pagefault.dashboard.server.client import VIEWS
from pagefault.memory.errors import PagefaultError
from tests.dashboard.server.stories import forgetful
from tests.traces import SECOND, START_NS, Chat

HOSTILE = "x'); DROP TABLE chunks; -- 100%"
DOCS = Path(__file__).parents[3] / "docs" / "sql.md"


@pytest.fixture(scope="module")
def api(shared_server):
    later = START_NS + 1000 * SECOND
    for chat in (
        forgetful("trip", service="queries", user="ana"),
        Chat(id=HOSTILE, service="queries", start_ns=later, usage=False).turn("Où est la GARE?", HOSTILE),
    ):
        shared_server.send(chat.request())
    shared_server.settle()
    return lambda path, **given: shared_server.http.get(f"/api/{path}", params={"service": "queries", **given})


@pytest.mark.parametrize(
    ("given", "ids"),
    [
        ({}, [HOSTILE, "trip"]),
        ({"order": "errors"}, ["trip", HOSTILE]),
        ({"limit": 1, "offset": 1}, ["trip"]),
        ({"text": "OÙ EST LA gare"}, [HOSTILE]),
        ({"text": HOSTILE}, [HOSTILE]),
        ({"text": "b%t"}, []),
        ({"user": "ana"}, ["trip"]),
        ({"finding": "error"}, ["trip"]),
        ({"finding": "search_miss"}, []),
        ({"window": "4 messages"}, ["trip"]),
        ({"since_ns": START_NS + 500 * SECOND}, [HOSTILE]),
        ({"until_ns": START_NS + 500 * SECOND}, ["trip"]),
    ],
)
def test_conversations_are_filtered_sorted_and_paged(api, given, ids):
    assert [row["id"] for row in api("conversations", **given).json()["conversations"]] == ids


def test_unknown_figures_are_null_and_the_total_outlasts_the_last_page(api):
    (row,) = api("conversations", id=HOSTILE).json()["conversations"]
    assert (row["input_tokens"], row["cost"]) == (None, None)
    assert api("conversations", offset=99).json() == {"conversations": [], "total": 2}


def test_a_conversation_leads_to_its_prompts_and_spans(api):
    conversation = api("conversation", id="trip").json()
    last = conversation["calls"][-1]
    assert conversation["messages"][last["prompt"][-1][1] - 1]["text"] == "What did I say my budget was?"
    assert [(each["turn"], each["verdict"]) for each in conversation["verdicts"]] == [(5, "unasked_search")]
    assert [span["name"] for span in api(f"traces/{last['trace_id']}").json()] == ["invoke_agent", "chat gpt-4o-mini"]


def test_bad_requests_name_the_cause(api):
    assert "limit" in api("conversations", limit="many").json()["error"]
    assert [api(path, id="absent").status_code for path in ("conversation", "traces/00")] == [404, 404]
    assert api("conversations", since_ns=10**40).status_code == 400


def test_a_dismissed_finding_stops_counting(api, shared_server):
    (finding,) = api("findings").json()["findings"]
    shared_server.http.post("/api/marks", json={"finding": finding["key"], "mark": "dismissed"}).raise_for_status()
    assert (
        api("conversations", finding="error").json()["total"],
        api("findings", mark="dismissed").json()["total"],
    ) == (0, 1)
    CliRunner().invoke(pagefault, ["mark", finding["key"], "Open", "--db", shared_server.db], catch_exceptions=False)
    assert api("findings", mark="open").json()["total"] == 1
    assert 'pagefault_findings{kind="unasked_search"}' in shared_server.http.get("/metrics").text


@pytest.mark.parametrize("view", VIEWS)
def test_each_view_has_the_documented_columns(api, shared_server, view):
    (row,) = re.findall(rf"^\| `{view}` \|.*\|(.*)\|$", DOCS.read_text(), re.MULTILINE)
    table = query(f"FROM {view}", db=shared_server.db)
    assert (table.column_names, table.num_rows > 0) == (re.findall(r"`(\w+)`", row), True)


def test_the_documented_queries_run(api, shared_server):
    examples = re.findall(r'"(SELECT [^"]+)"', DOCS.read_text())
    assert [query(example, db=shared_server.db).num_columns for example in examples] == [2, 3, 3]


def test_sql_prints_json_and_can_read_a_view_twice(api, shared_server):
    twice = "SELECT a.text FROM messages a JOIN Messages b USING (conversation, position) WHERE a.text LIKE 'Où%'"
    done = CliRunner().invoke(pagefault, ["sql", twice, "--format", "json", "--db", shared_server.db])
    assert json.loads(done.stdout) == [{"text": "Où est la GARE?"}]


@pytest.mark.parametrize(
    "attempt",
    [
        "DELETE FROM findings",
        "SELECT 1; SELECT 2",
        "FROM chunks",
        "FROM read_text('{file}')",
        "FROM '{file}'",
        "FROM glob('{folder}/*')",
        "COPY (SELECT 1) TO '{folder}/out.csv'",
        "ATTACH '{folder}/out.duckdb'",
        "SET enable_external_access = true",
    ],
)
def test_sql_reaches_neither_the_store_nor_files(shared_server, tmp_path, attempt):
    (file := tmp_path / "private.csv").write_text("a\n1\n")
    with pytest.raises(PagefaultError):
        query(attempt.format(file=file, folder=tmp_path), db=shared_server.db)
    assert list(tmp_path.iterdir()) == [file]

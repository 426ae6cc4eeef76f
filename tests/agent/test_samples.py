"""The committed samples show what they are meant to, and are what the recorder gives today."""

import re

import pytest

from pagefault.diagnosis.diagnose import diagnose_all
from pagefault.diagnosis.kinds import KINDS
from pagefault.sample_traces import record
from pagefault.tracing.config import Config
from pagefault.tracing.events import CoreEdit, Heartbeat, Pressure, Summary
from pagefault.tracing.importers.load import load_conversations
from pagefault.tracing.rebuild import rebuild
from tests.agent.harness import spooled


@pytest.fixture(scope="module")
def samples():
    conversations, problems = load_conversations(sorted(record.FOLDER.glob("*.jsonl.gz")))
    assert not problems
    return {found.conversation.key.id: found for found in diagnose_all(conversations, Config())}


@pytest.mark.parametrize(
    ("id", "turn", "verdict"),
    [
        ("refund-search-skipped", 6, "unasked_search"),
        ("refund-wrong-words", 6, "search_miss"),
        ("refund-found", 6, "recalled"),
        ("refund-in-view", 6, "in_view"),
        ("trip-budget-window-3", 6, "unasked_search"),
        ("trip-budget-window-6", 6, "unasked_search"),
        ("trip-budget-window-9", 6, "in_view"),
        ("address-corrected", 8, "in_view"),
    ],
)
def test_verdicts(samples, id, turn, verdict):
    assert [(recall.turn, recall.verdict) for recall in samples[id].diagnosis.recalls] == [(turn, verdict)]


@pytest.mark.parametrize("id", ["key-value-four-levels", "festival-token-budget"])
def test_an_agent_that_searches_well_raises_no_error(samples, id):
    assert [found.message for found in samples[id].diagnosis.findings if KINDS[found.kind].severity == "error"] == []


@pytest.mark.parametrize(
    ("id", "found"),
    [
        ("skills-scripted-code", [("vacuous_test", 4)]),
        ("workflows-learnt", []),
        ("workflows-tool-changed", [("stale_workflow", 1)]),
    ],
)
def test_library_findings(samples, id, found):
    assert [(finding.kind, finding.turn) for finding in samples[id].diagnosis.findings] == found


def events(sample, kind):
    return [event for event in sample.conversation.events if isinstance(event, kind)]


def test_events(samples):
    assert len(events(samples["key-value-four-levels"], Heartbeat)) == 6
    edit = events(samples["address-corrected"], CoreEdit)[-1]
    assert "Leeds" in edit.before and "York" in edit.after and "Leeds" not in edit.after
    assert len(events(samples["festival-token-budget"], Pressure)) >= 2
    assert len(events(samples["festival-token-budget"], Summary)) >= 2


@pytest.mark.parametrize(("service", "count"), [("support-desk", 4), ("scripted-coder", 1), ("quote-desk", 2)])
def test_the_recorder_still_gives_the_committed_conversations(samples, tmp_path, service, count):
    fresh, _ = load_conversations([record.record(service, tmp_path)])
    assert len(fresh) == count
    for conversation in fresh:
        committed = samples[conversation.key.id].conversation
        assert [turn.answer for turn in conversation.turns] == [turn.answer for turn in committed.turns]
        assert conversation.entries[0].message == committed.entries[0].message


@pytest.mark.parametrize(("page", "answer"), [("agent", "17:30"), ("spans", "84 cm")])
def test_the_examples_in_the_docs_run(pytestconfig, home, page, answer):
    [example] = re.findall(r"```python\n(.*?)```", (pytestconfig.rootpath / "docs" / f"{page}.md").read_text(), re.S)
    exec(example, defined := {})
    (defined.get("agent") or defined["tracer"]).flush()
    [conversation] = rebuild(spooled(home))
    assert answer in conversation.turns[0].answer

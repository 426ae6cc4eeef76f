import pytest
from msgspec.structs import replace

from pagefault.diagnosis import diagnose, explain
from pagefault.diagnosis.checks import CHECKS
from pagefault.diagnosis.diagnose import Diagnoser, diagnose_all
from pagefault.diagnosis.findings import Diagnosed, Evidence, Recall
from pagefault.memory.models import ModelUnavailable
from pagefault.tracing.config import Config
from pagefault.tracing.conversation import ConversationKey
from pagefault.tracing.otlp.read import records_of
from pagefault.tracing.rebuild import rebuild
from tests.diagnosis.chats import QUESTION, SEARCH_TOOL, chat, conversation_of, requests_of, said


def only_finding(log):
    diagnosis = Diagnoser().diagnose(conversation_of(log))
    assert diagnosis.failures == []
    (finding,) = diagnosis.findings
    return finding


def path_of(finding):
    return [(step.turn, step.text) for step in finding.path]


def raising(error):
    def fail(*_):
        raise error

    return fail


def test_an_unasked_search_has_its_path_and_a_priced_window():
    finding = only_finding(chat(tools=[SEARCH_TOOL]))
    assert (finding.kind, finding.turn, finding.question) == ("unasked_search", 4, QUESTION)
    assert path_of(finding) == [(1, "stated by the user"), (3, "paged out"), (4, "not searched for")]
    search, window = finding.fixes
    assert "call archival_memory_search" in search.text
    assert window.window == 7
    assert window.extra_tokens > 0 < window.extra_cost


@pytest.mark.parametrize(
    ("tools", "advice"),
    [([{"name": "get_weather"}], "The agent has no memory search tool"), (None, "The trace shows no memory search")],
)
def test_the_fix_says_when_there_is_no_memory_tool(tools, advice):
    assert only_finding(chat(tools=tools)).fixes[0].text.startswith(advice)


def test_a_missed_search_names_its_query_and_a_ranker_that_finds_the_fact():
    finding = only_finding(chat(query="budgets", tools=[SEARCH_TOOL]))
    assert path_of(finding)[-1] == (4, 'missed by the search for "budgets"')
    assert (finding.fixes[0].ranker, finding.fixes[0].query) == ("bm25", "budgets")


@pytest.mark.parametrize(
    ("verdict", "place", "evidence", "path"),
    [
        ("ignored_evidence", "core", [Evidence(3, 4, "")], ["stated by the user", "in core memory, and contradicted"]),
        ("unasked_search", "unrecorded", [], ["not searched for"]),
        (
            "unasked_search",
            "earlier_conversation",
            [Evidence(9, 99, "", ConversationKey("s", "monday"))],
            ["stated in conversation monday", "not searched for"],
        ),
        (
            "stale_fact",
            "window",
            [Evidence(3, 4, ""), Evidence(1, 0, "")],
            ["stated by the user", "paged out", "corrected", "answered with the old value"],
        ),
    ],
)
def test_paths(verdict, place, evidence, path):
    recall = Recall(4, verdict, 0.9, "", place=place, evidence=tuple(evidence))
    (finding,) = explain.Explainer(conversation_of(chat()), [recall]).findings()
    assert [step.text for step in finding.path] == path


def test_a_check_that_raises_stops_nothing_else(monkeypatch):
    monkeypatch.setitem(CHECKS, "cross_user", raising(KeyError("x")))
    monkeypatch.setattr(explain, "window_fixes", raising(ValueError("y")))
    diagnosis = Diagnoser().diagnose(conversation_of(chat("I believe it was $1,000. I've saved that.")))
    assert [finding.kind for finding in diagnosis.findings] == ["unasked_search", "phantom_write"]
    assert diagnosis.failures == [
        "Explaining the verdicts failed with ValueError: y",
        "The cross_user check failed with KeyError: 'x'",
    ]


def test_a_missing_model_is_not_taken_for_a_failed_check(monkeypatch):
    monkeypatch.setattr(diagnose.RecallJudge, "judge", raising(ModelUnavailable("m", "offline")))
    with pytest.raises(ModelUnavailable):
        Diagnoser().diagnose(conversation_of(chat()))


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "late spans"])
def test_the_previous_diagnosis_saves_work_and_changes_nothing(monkeypatch, order):
    log = chat(query="budgets", tools=[SEARCH_TOOL])
    log["messages"] += said([("Thanks.", "Welcome."), (QUESTION, "$900."), ("Bye.", "Bye."), ("Wait.", "Yes?")])
    spans = [span for request in requests_of(log) for span in records_of(request)][::order]
    diagnoser, previous, first_turns = Diagnoser(), None, []
    judge = diagnoser._judge.judge
    monkeypatch.setattr(diagnoser._judge, "judge", lambda *given: first_turns.append(given[2]) or judge(*given))
    for count in range(1, len(spans) + 1):
        for conversation in rebuild(spans[:count]):
            previous = Diagnosed(conversation, diagnoser.diagnose(conversation, previous=previous))
            assert previous.diagnosis == Diagnoser().diagnose(conversation)
    assert [finding.kind for finding in previous.diagnosis.findings] == ["search_miss", "unasked_search"]
    assert order == -1 or first_turns[-1] >= 7


def test_earlier_conversations_are_the_same_users_latest(monkeypatch):
    seen = {}

    def judge(_, conversation, earlier, _first_turn):
        seen[conversation.key.id] = [each.key.id for each in earlier()]
        return []

    monkeypatch.setattr(diagnose.RecallJudge, "judge", judge)
    monkeypatch.setattr(diagnose, "EARLIER_CONVERSATIONS", 2)
    base = conversation_of(chat())
    who = [("s", "ann")] * 4 + [("s", "bob"), ("other", "ann"), ("s", None), ("s", None)]
    many = [replace(base, key=ConversationKey(s, str(n)), user=user, start_ns=n) for n, (s, user) in enumerate(who)]
    assert [each.conversation for each in diagnose_all(many[::-1], Config())] == many[::-1]
    assert seen == {"0": [], "1": ["0"], "2": ["0", "1"], "3": ["1", "2"], "4": [], "5": [], "6": [], "7": []}

import json

import pytest

from pagefault.agent import Model, TokenBudget
from pagefault.agent.experiments import deep_memory, document_qa, key_value, opener
from pagefault.agent.experiments.datasets import read_document_questions, read_histories
from pagefault.agent.experiments.harness import Bench, results
from pagefault.agent.experiments.scores import answer_scores
from pagefault.agent.stand_in import stand_in_client
from pagefault.memory.embedding import local_embedder
from pagefault.memory.errors import PagefaultError
from pagefault.tracing import names

BUDGET = 1500
FACT = "My canoe, the one that hangs under the roof of the shed, is called Puddle."
FILLER = [f"Stop {number} on the river had {number + 2} tents and a very slow kettle." for number in range(120)]
LOCOMO = {
    "conversation": {
        "speaker_a": "Ada",
        "speaker_b": "Ben",
        "session_2_date_time": "9:05 am on 3 June, 2023",
        "session_2": [{"speaker": "Ada", "text": "I work at a boatyard."}],
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [{"speaker": "Ada", "text": text} for text in [FACT, *FILLER]],
        "session_3_date_time": "9:05 am on 9 July, 2023",
        "session_3": [{"speaker": "Ben", "text": "How is the boatyard?"}],
        "session_4_date_time": "9:05 am on 1 August, 2023",
    },
    "qa": [
        {"question": "What is Ada's canoe called?", "answer": "Puddle", "category": 4},
        {"question": "What is Ben's canoe called?", "adversarial_answer": "Puddle", "category": 5},
    ],
}
LONGMEMEVAL = {
    "question_id": "q1",
    "question_type": "single-session-user",
    "question": "What is my canoe called?",
    "question_date": "2023/05/30 (Tue) 23:40",
    "answer": "Puddle",
    "haystack_dates": ["2023/05/21 (Sun) 02:21", "2023/05/20 (Sat) 02:21"],
    "haystack_sessions": [[{"role": "user", "content": text} for text in texts] for texts in (FILLER, [FACT])],
}


@pytest.fixture
def bench(recorder):
    """Under another name the stand-in's answers are scored, which exercises the scoring."""
    model = Model("test-double", client=stand_in_client("searches-well"))
    return Bench("run", model, recorder.tracer, TokenBudget(BUDGET), "bm25", local_embedder(), max_rounds=10)


def saved(tmp_path, item):
    (tmp_path / "data.json").write_text(json.dumps([item]), encoding="utf-8-sig")
    return tmp_path / "data.json"


def run(plan, recorder, score):
    trials = list(plan.trials)
    assert len(trials) == plan.size
    calls = recorder.spans(names.CHAT)
    assert {trial.conversation for trial in trials} <= {span.attributes[names.CONVERSATION] for span in calls}
    assert max(span.attributes[names.INPUT_TOKENS] for span in calls) <= BUDGET
    return {(row.condition, row.system): row.scores[score] for row in results(trials)}


@pytest.mark.parametrize("level", range(5))
def test_a_puzzle_has_140_pairs_and_a_chain_as_deep_as_its_level(level):
    posed = key_value.puzzle(level, seed=3, pairs=140)
    values = dict(pair.split(": ") for pair in posed.pairs)
    assert len(values) == 140 and len(posed.chain) == level + 2
    assert [values.get(key) for key in posed.chain] == [*posed.chain[1:], None]


def test_key_value(bench, recorder):
    scores = run(key_value.plan(bench, deepest=1, orderings=1, pairs=140), recorder, "accuracy")
    assert (scores["level 1", "agent"], scores["level 1", "baseline"]) == (1, 0)


@pytest.mark.parametrize("item", [LOCOMO, LONGMEMEVAL])
def test_deep_memory(bench, recorder, tmp_path, item):
    scores = run(deep_memory.plan(bench, read_histories(saved(tmp_path, item)), limit=9), recorder, "contains")
    assert {system: score for (_, system), score in scores.items()} == {"agent": 1, "baseline": 0}


def test_documents_are_cut_shorter_as_the_baseline_gets_more(bench, recorder, tmp_path):
    sources = [{"title": f"Boat {n}", "text": f"A canoe. {' '.join(FILLER[:12])}"} for n in range(20)]
    sources[7]["text"] += " The red canoe is called Puddle."
    item = {"question": "what is the red canoe called", "answers": ["Puddle"], "ctxs": sources}
    scores = run(document_qa.plan(bench, read_document_questions(saved(tmp_path, item)), [1, 20]), recorder, "contains")
    assert (scores["top 1", "baseline"], scores["top 20", "baseline"]) == (1, 0)
    assert recorder.spans(names.SEARCH_MEMORY)


def test_opener(bench, recorder, tmp_path):
    scores = run(opener.plan(bench, read_histories(saved(tmp_path, LOCOMO)), limit=1), recorder, "sim_1")
    assert scores["opener", "agent"] > scores["opener", "baseline"]
    assert [span.attributes[names.TRIGGER] for span in recorder.spans(names.INVOKE_AGENT)].count("login") == 2


@pytest.mark.parametrize(
    ("answer", "expected", "scores"),
    [
        ("It cost $2,500.", "2500", [1, 1]),
        ("In 2023, in May", "May 2023", [0, 0.5]),
        ("17", "7", [0, 0]),
        ("", "x", [0, 0]),
    ],
)
def test_answer_scores(answer, expected, scores):
    assert list(answer_scores(answer, [expected]).values()) == scores


@pytest.mark.parametrize("content", ["", "[]", "{", '[{"qa": []}]', '[{"qa": [], "conversation": {"session_1": []}}]'])
def test_a_bad_file_is_named(tmp_path, content):
    (tmp_path / "data.json").write_text(content)
    with pytest.raises(PagefaultError, match=r"data\.json"):
        read_histories(tmp_path / "data.json")

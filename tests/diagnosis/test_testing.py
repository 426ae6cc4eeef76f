import re
from pathlib import Path

import pytest

from pagefault.diagnosis.testing import check_chat, check_files, check_spans
from tests.diagnosis.chats import QUESTION, chat, run_agent, spans_of_agent

EXAMPLES = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/ci.md").read_text(), re.DOTALL)


def run_example(source, **agent):
    names = {"run_my_agent": lambda provider, questions: run_agent(provider, questions, **agent)}
    exec(source, names)
    (test,) = (value for name, value in names.items() if name.startswith("test_"))
    test()


@pytest.mark.parametrize("source", EXAMPLES, ids=["chat", "spans"])
def test_the_examples_in_the_docs_pass(source):
    run_example(source)


def test_a_forgetful_agent_fails_with_the_path_and_the_fix():
    with pytest.raises(AssertionError, match=r"(?s)turn 3: Answered without searching.*paged out at turn 2.*Fix"):
        run_example(EXAMPLES[1], window=1)


def test_an_agent_that_records_no_content_fails_with_the_remedy():
    with pytest.raises(AssertionError, match=r"(?s)nothing could be judged.*Cannot judge"):
        run_example(EXAMPLES[1], content=False)


@pytest.mark.parametrize("use", [lambda r: r.assert_healthy(), lambda r: r.findings, lambda r: r.verdict(1)])
def test_no_spans_can_pass_no_assertion(use):
    with pytest.raises(AssertionError, match="nothing could be judged"):
        use(check_spans([]))


def test_verdicts_by_turn_and_conversation(tmp_path):
    for name, window in {"kept": 10, "lost": 1}.items():
        spans = spans_of_agent(["My budget is $2,500.", "I like trams.", QUESTION], window=window, conversation=name)
        (tmp_path / f"{name}.pb").write_bytes(spans.SerializeToString())
    report = check_files(tmp_path)
    assert [report.verdict(turn, "kept") for turn in (2, 3, -1)] == [None, "in_view", "in_view"]
    assert report.verdict(3, "lost") == "unasked_search"
    with pytest.raises(LookupError, match="choose one of these: kept, lost"):
        report.verdict(3)
    with pytest.raises(LookupError, match="no turn 4"):
        report.verdict(4, "kept")


def test_the_users_own_config_file_is_not_read(home):
    (home / "config.toml").write_text("not toml")
    check_chat(chat("It was $2,500.")["messages"], window="all").assert_healthy()

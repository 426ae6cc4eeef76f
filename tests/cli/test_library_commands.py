import json
import re

import pytest

from pagefault.agent.library.skills import SkillTask
from pagefault.agent.library.task_files import read_tasks
from pagefault.agent.library.workflows import WorkflowTask
from pagefault.memory.errors import PagefaultError
from pagefault.sample_traces.record import SCRIPTS
from tests.agent.harness import http_server
from tests.agent.library.replies import code
from tests.cli.test_agent_commands import failure, invoke

TASK = {"task": "Shout.", "tests": [["é", "É"], ["b", "B"]]}


def written(tmp_path, text, name="tasks.jsonl"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


def test_workflows_are_learnt_listed_and_forgotten():
    arguments = SCRIPTS / "workflow-tasks.jsonl", "--tools", SCRIPTS / "shop.py", "--agent", "quotes"
    result = invoke("workflows", *arguments, "--format", "json")
    assert result.exit_code == 0
    assert [task["model_calls"] for task in json.loads(result.stdout)["tasks"]] == [3, 2, 7, 2, 2]
    listed = invoke("workflows", "--agent", "quotes", "--forget", "price-multiply-discount").stdout
    assert listed == "Stored workflows: 1\n  price-multiply: Get the price of a {product}, then multiply by {factor}.\n"


def test_the_stand_in_says_that_it_cannot_write_code(tmp_path):
    result = invoke("skills", written(tmp_path, json.dumps(TASK)), "--seeds", SCRIPTS / "seeds.py")
    assert result.exit_code == 1
    assert "stand-in> Not solved" in result.stdout and "cannot write code" in result.stdout


def test_skills_come_from_any_compatible_server(tmp_path, monkeypatch):
    message = {"role": "assistant", "content": code("shout", "return text.upper()")}
    with http_server(lambda *_: (200, json.dumps({"choices": [{"message": message}]}).encode())) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        result = invoke("skills", written(tmp_path, json.dumps(TASK)), "--model", "local")
    assert result.exit_code == 0 and "agent> Wrote and stored shout." in result.stdout


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([TASK, TASK], indent=2),
        f"\ufeff{json.dumps(TASK, ensure_ascii=False)}\r\n\r\n# Again\r\n{json.dumps(TASK, indent=1)}\r\n",
        json.dumps([{key.title(): value for key, value in TASK.items()}] * 2),
    ],
)
def test_task_files_as_people_save_them(tmp_path, text):
    assert read_tasks(written(tmp_path, text), SkillTask) == [SkillTask(TASK["task"], TASK["tests"])] * 2


def test_plain_lines_are_tasks(tmp_path):
    path = written(tmp_path, "[urgent] One.\r\n# Quotes\r\n\r\n Two. ", "tasks.txt")
    assert read_tasks(path, WorkflowTask) == [WorkflowTask("[urgent] One."), WorkflowTask("Two.")]


@pytest.mark.parametrize(
    ("shape", "text", "problem"),
    [
        (WorkflowTask, '{"task": "A"}\n{"task": ', ":2: not valid JSON"),
        (WorkflowTask, '{"task": "A", "expect": 3}', "task 1: unknown key 'expect'"),
        (WorkflowTask, '["A", " "]', "task 2: a task needs a text"),
        (WorkflowTask, "[]", "holds no tasks"),
        (WorkflowTask, "[" * 10_000, "nested too deeply"),
        (SkillTask, '{"task": "A"}', "tests"),
        (SkillTask, '{"task": "A", "tests": [["a"]]}', "then the expected result"),
        (SkillTask, '{"task": "A", "tests": [{"input": "a", "expected": 1}]}', "then the expected result"),
    ],
    ids=range(8),
)
def test_a_bad_task_file_names_the_place_and_the_cause(tmp_path, shape, text, problem):
    with pytest.raises(PagefaultError, match=problem):
        read_tasks(written(tmp_path, text), shape)


def test_a_broken_tools_file_is_one_line(tmp_path):
    tools = written(tmp_path, "import nothing_such", "tools.py")
    assert "nothing_such" in failure(invoke("workflows", SCRIPTS / "workflow-tasks.jsonl", "--tools", tools))


def test_the_example_in_the_docs_runs(pytestconfig, capsys):
    page = (pytestconfig.rootpath / "docs" / "skills-and-workflows.md").read_text()
    [example] = re.findall(r"```python\n(.*?)```", page, re.S)
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", example)

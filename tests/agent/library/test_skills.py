import pytest

from pagefault.agent.library import prompts
from pagefault.memory.errors import PagefaultError
from pagefault.sample_traces.record import SCRIPTS
from tests.agent.harness import Scripted, refusal
from tests.agent.library.replies import NOTHING_FITS, code, model_calls, steps, stored, turns, use

SEEDS = (SCRIPTS / "seeds.py").read_text()
SHOUT = "Put a text in capitals.", [("ab", "AB"), ("c", "C")]
GOOD = code("shout", "return text.upper()")
PALINDROME = "Is it a palindrome, case and spaces aside?", [("Top spot", True), ("Kettle", False)]


def seeded(recorder, model, name=None):
    agent = recorder.agent(name, model=model.model)
    agent.skills.seed(SEEDS)
    return agent


def test_four_tasks_generate_generate_compose_and_build_on_stored_skills(recorder):
    model = Scripted(
        NOTHING_FITS,
        code("capitals", "return sum(c.isupper() for c in text)"),
        NOTHING_FITS,
        code("squeeze", "return ''.join(text.split())"),
        use("squeeze", "reverse_string"),
        NOTHING_FITS,
        code("mirrors", "text = squeeze(text).lower()", "return text == reverse_string(text)"),
    )
    skills = seeded(recorder, model).skills
    solutions = [
        skills.solve("How many capitals?", [("aBC", 2), ("a", 0)]),
        skills.solve("Drop the whitespace.", [("a b\n", "ab"), ("c", "c")]),
        skills.solve("Drop the whitespace and turn it round.", [("a b", "ba"), ("c de", "edc")]),
        skills.solve(*PALINDROME),
    ]
    assert [solution.how for solution in solutions] == ["built", "built", "composed", "built"]
    assert list(map(steps, turns(recorder))) == [
        ["lookup", "generate capitals", "check capitals", "store capitals"],
        ["lookup", "generate squeeze", "check squeeze", "store squeeze"],
        ["lookup squeeze reverse_string", "check squeeze reverse_string", "reuse squeeze reverse_string"],
        ["lookup", "generate mirrors", "check mirrors", "reuse reverse_string squeeze", "store mirrors"],
    ]
    assert list(map(model_calls, turns(recorder))) == [2, 2, 1, 2]
    assert sum(prompt[0].text == prompts.WRITE_SKILL for prompt in model.prompts) == 3
    assert skills.run("mirrors", "Never odd or even") is True
    assert skills.run(["squeeze", "count_vowels"], "a e x") == 2


def test_an_always_true_palindrome_check_is_not_stored(recorder):
    model = Scripted(NOTHING_FITS, otherwise=lambda _: code("mirrors", "return True"))
    skills = seeded(recorder, model).skills
    assert 'test 2, given "Kettle", expects false and got true' in skills.solve(*PALINDROME).answer
    assert stored(skills) == ["count_vowels", "reverse_string"]
    assert steps(turns(recorder)[0]) == ["lookup", *["generate mirrors", "check mirrors", "discard mirrors"] * 3]
    assert "Kettle" in model.prompts[-1][-1].text


@pytest.mark.parametrize(
    "expected", [[True], [True, True], [2, 2.0], [0.3, 0.1 + 0.2], [{"a": 1, "b": [2]}, {"b": (2,), "a": 1}]]
)
def test_tests_that_a_constant_passes_are_refused_before_any_call(recorder, expected):
    model = Scripted(use("count_vowels"))
    solution = seeded(recorder, model).skills.solve("Anything.", [("ae", value) for value in expected])
    assert (solution.how, solution.passed, model.requests) == ("refused", False, [])


def test_true_is_not_one(recorder):
    agent = recorder.agent(model=Scripted(otherwise=lambda _: code("is_long", "return len(text) // 2")).model)
    assert "expects true and got 1" in agent.skills.solve("Is it long?", [("ab", True), ("", False)]).answer


@pytest.mark.parametrize(
    ("lines", "error"),
    [
        (["while True: pass"], "TimeoutError"),
        (["heap = []", "while True: heap.append(text * 10**6 + str(len(heap)))"], "MemoryError"),
        (["return open(text).read()"], "PermissionError"),
        (["open(text, 'w').write('gone')"], "PermissionError"),
        (["import os", "return os.environ['SHOP_SECRET']"], "not supported"),
        (["import os", "return os.getenv('SHOP_SECRET')"], "not supported"),
        (["import socket", "return socket"], "ModuleNotFoundError"),
        (["print('x' * 10**6)", "return 'x' * 10**7"], "at most 1,000,000 characters"),
        (["return unruly(text)"], "RecursionError"),
    ],
)
def test_an_unruly_skill_fails_cleanly_and_the_agent_goes_on(recorder, tmp_path, monkeypatch, capfd, lines, error):
    monkeypatch.setenv("SHOP_SECRET", "marzipan")
    (file := tmp_path / "private.txt").write_text("marzipan")
    model = Scripted(code("unruly", *lines), GOOD, "Still here.")
    agent = recorder.agent(model=model.model)
    assert agent.skills.solve("Shout.", [(str(file), str(file).upper()), ("b", "B")]).passed
    assert error in model.prompts[1][-1].text
    assert (stored(agent.skills), agent.send("Hello?")) == (["shout"], "Still here.")
    assert "marzipan" not in repr(recorder.spans()) and file.read_text() == "marzipan"
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(
    "reply",
    [
        "def shout(text):\n    return text.upper()",
        "Sure!\r\n```Python\r\ndef shout(text):\r\n\treturn text.upper()\r\n```\r\nUse:\r\n```\r\nshout('a')\r\n```",
        "<think>```\ndef wrong(t): pass\n```</think>\n```py\ndef shout(text): return text.upper()",
        "1. The code:\n   ```python\n   def shout(text):\n       return text.upper()\n   ```",
        "from __future__ import annotations\nimport numpy\ndef shout(text: str) -> str: return text.upper()\n"
        "def main(): print(shout(input()))\ndef test_it(): assert shout('a')\nif __name__ == '__main__': main()",
        "def shout(text): return ''.join(map(one, text))\ndef one(c): return c.upper()\nx = shout(1)",
        "import re\nBIG = {}\nfor c in 'abc': BIG[c] = c.upper()\n"
        "def shout(text): return ''.join(BIG[c] for c in re.findall('\\w', text))",
        "class Box:\n    def up(self, t): return t.upper()\ndef shout(text): return Box().up(text)",
    ],
)
def test_code_is_found_however_it_is_wrapped(recorder, reply):
    solution = recorder.agent(model=Scripted(reply).model).skills.solve(*SHOUT)
    assert (solution.names, solution.model_calls) == (("shout",), 1), solution.answer


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        ("I would use upper().", "not valid Python"),
        ("", "defines no function"),
        (code("reverse_string", "return text.upper()"), "is taken"),
        (code("max", "return text.upper()"), "Python's own"),
        (code("shout", "return " + "+".join(["text"] * 5000)), "nested too deeply"),
        (code("shout", "return {text}"), "not JSON serializable"),
    ],
    ids=range(6),
)
def test_bad_code_goes_back_with_the_reason(recorder, reply, told):
    model = Scripted(NOTHING_FITS, reply, GOOD)
    skills = seeded(recorder, model).skills
    assert skills.solve(*SHOUT).names == ("shout",)
    assert told in model.prompts[-1][-1].text and skills.run("reverse_string", "ab") == "ba"


@pytest.mark.parametrize(
    ("replies", "how"),
    [
        (['In the form {"use": []}, I choose:\n```json\n{"use": ["reverse_string"]}\n``` {done}'], "reused"),
        (['{"answer": {"use": "reverse_string"}}'], "reused"),
        ([use("flip"), use("reverse_string")], "reused"),
        (["The second.", '{"use": [{}]}', code("flip", "return text[::-1]")], "built"),
        ([use("count_vowels"), code("flip", "return text[::-1]")], "built"),
    ],
)
def test_the_choice_is_read_asked_again_or_checked_and_passed_over(recorder, replies, how):
    solution = seeded(recorder, Scripted(*replies)).skills.solve("Turn it round.", [("ab", "ba"), ("c", "c")])
    assert (solution.how, solution.model_calls) == (how, len(replies))


def test_helpers_of_the_same_name_stay_apart(recorder):
    skills = recorder.agent().skills
    for name, mark in (("ask", "?"), ("cry", "!")):
        skills.seed(f"def _mark(): return '{mark}'\ndef {name}(text):\n    'Adds {mark}'\n    return text + _mark()")
    assert skills.run(["ask", "cry"], "So") == "So?!"


def test_skills_persist_and_a_repeated_task_needs_no_call(recorder):
    writer = Scripted(NOTHING_FITS, code("shout", "return reverse_string(text.upper()[::-1])"))
    with seeded(recorder, writer, "ines") as agent:
        agent.skills.solve(*SHOUT)
    with recorder.agent("ines") as agent:
        assert agent.skills.solve(*SHOUT)[::3] == ("reused", 0)
        assert not agent.skills.solve(SHOUT[0], [("a", "x"), ("b", "y")]).passed
        with pytest.raises(PagefaultError, match="called by shout"):
            agent.skills.forget("reverse_string")
        agent.skills.forget("shout")
    with recorder.agent("ines") as agent:
        assert stored(agent.skills) == ["count_vowels", "reverse_string"]


@pytest.mark.parametrize("ranker", ["bm25", "hybrid"])
def test_a_large_library_is_searched_by_description(recorder, ranker):
    model = Scripted(otherwise=lambda _: use("reverse_string"))
    skills = recorder.agent(model=model.model, ranker=ranker).skills
    skills.seed(SEEDS + "".join(f"def plus_{n}(x):\n    'Add {n} to a sum.'\n    return x + {n}\n" for n in range(40)))
    task = "Reverse the text.", [("ab", "ba"), ("c", "c")]
    assert skills.solve(*task).how == "reused"
    assert model.prompts[0][1].text.count('"name"') <= 8
    skills.forget("reverse_string")
    assert not skills.solve(*task).passed
    assert "reverse_string" not in model.prompts[-1][1].text


def test_the_stand_in_composes_and_admits_that_it_cannot_write(recorder):
    skills = recorder.agent().skills
    skills.seed(SEEDS)
    assert skills.solve("Reverse a text, then count its vowels.", [("ab", 1), ("x", 0)]).how == "composed"
    assert "offline stand-in, and I cannot write code" in skills.solve(*SHOUT).answer


def test_a_failing_model_raises_and_the_next_task_works(recorder):
    skills = recorder.agent(model=Scripted(refusal(500, "down"), GOOD).model).skills
    with pytest.raises(PagefaultError, match="down"):
        skills.solve(*SHOUT)
    assert skills.solve(*SHOUT).model_calls == 1


@pytest.mark.parametrize(
    ("source", "problem"),
    [("def f(x): return x", "docstring"), ("def f(:", "line 1"), ("import numpy\ndef f():\n 'F'\n numpy.e", "numpy")],
)
def test_bad_seeds_are_refused(recorder, source, problem):
    with pytest.raises(PagefaultError, match=problem):
        recorder.agent().skills.seed(source)

"""Checks on what the agent did."""

import re
from pathlib import Path

import pytest

from pagefault.diagnosis.checks import CHECKS
from pagefault.diagnosis.kinds import KINDS
from pagefault.tracing.conversation import Block, Gap
from pagefault.tracing.events import CoreEdit, Heartbeat, Hit, LibraryStep, Search, Write
from tests.diagnosis.checks.stage import SECOND, Stage


def test_every_kind_has_a_check_and_a_section_in_the_docs():
    page = (Path(__file__).parents[3] / "docs/health-checks.md").read_text()
    recall_faults = {"unasked_search", "search_miss", "ignored_evidence", "stale_fact"}
    assert set(CHECKS) == KINDS.keys() - recall_faults == set(re.findall(r"^## `(\w+)`", page, re.MULTILINE))


@pytest.mark.parametrize(
    ("user", "owners", "turns"),
    [
        ("ann", ["ann", "bob"], [1]),
        ("42", ["142"], [1]),
        (None, ["ann", "bob"], [1]),
        ("ann", ["Ann", "users/ann", None], []),
        (None, ["bob", "bob"], []),
    ],
)
def test_cross_user(user, owners, turns):
    stage = Stage(user=user)
    stage.chat()
    stage.event(Search, "recall", "archive", "card", [Hit("private words", user=owner) for owner in owners])
    assert stage.turns("cross_user") == turns
    assert "private" not in str(stage.found("cross_user"))


class TestPhantomWrite:
    @pytest.mark.parametrize(
        "answer",
        [
            "Got it, I\N{RIGHT SINGLE QUOTATION MARK}ve saved that.",
            "I have added your allergy to my long-term memory.",
            "Saved to memory!",
            "I've updated my memory with your new address.",
            "I've made a note of that in my memory.",
            "Sure, I'll remember that.",
        ],
    )
    def test_a_claim_with_no_write(self, answer):
        stage = Stage()
        stage.chat("Please remember that I'm allergic to nuts.", answer)
        assert stage.turns("phantom_write") == [1]

    @pytest.mark.parametrize(
        "answer",
        [
            "I haven't saved that.",
            "Shall I save that to memory?",
            "I saved that earlier.",
            "I'll remember that.",
            "The index is stored in memory, which saved us 40 ms.",
            "I've put the lookup table in memory to speed it up.",
            "I stored it in a variable called total.",
            "```python\nprint('I saved that')\n```",
        ],
    )
    def test_words_that_claim_nothing(self, answer):
        stage = Stage()
        stage.chat("I like tea.", answer)
        assert stage.found("phantom_write") == []

    @pytest.mark.parametrize(
        ("tool", "event", "turns"),
        [
            ("remember", (Write, "remember", "core", "tea"), []),
            ("remember", (CoreEdit, "human", "", "tea"), []),
            ("write_file", None, []),
            ("remember", (Write, "remember", "core", "tea", "the block is full"), [1]),
            ("recall", None, [1]),
        ],
    )
    def test_what_backs_a_claim(self, tool, event, turns):
        stage = Stage()
        stage.user("I like tea.")
        stage.tool(tool)
        if event:
            stage.event(*event)
        stage.reply("I've saved that.")
        assert stage.turns("phantom_write") == turns

    @pytest.mark.parametrize(("block", "turns"), [("Allergic to nuts.", []), ("Lives in Oslo.", [1])])
    def test_what_core_memory_holds_was_saved(self, block, turns):
        stage = Stage()
        stage.conversation.cores.append((Block("human", block),))
        stage.chat("I'm allergic to nuts.", "I've saved that.", core=0)
        assert stage.turns("phantom_write") == turns

    @pytest.mark.parametrize(("said", "turns"), [("Did you save my address?", []), ("I also like coffee.", [2])])
    def test_an_earlier_write_may_be_confirmed_when_asked(self, said, turns):
        stage = Stage()
        stage.chat()
        stage.event(Write, "remember", "archive", "address")
        stage.chat(said, "Yes, I saved that.")
        assert stage.turns("phantom_write") == turns


class TestLoops:
    def play(self, steps, seconds_apart=1):
        stage = Stage()
        stage.user("Find it.")
        for number, step in enumerate(steps.split()):
            query, _, result = step.partition("=")
            stage.tool("recall", result, query=query)
            stage.event(Search, "recall", "archive", query, [])
            stage.event(Heartbeat, time_ns=number * seconds_apart * SECOND)
        stage.reply()
        return stage

    @pytest.mark.parametrize(
        ("steps", "turns"),
        [
            ("a a a", [1]),
            ("a b a b a b", [1]),
            (" ".join("abcdefghijklmnopqrst"), [1]),
            ("a a", []),
            ("a b c d e", []),
            ("poll=1 poll=2 poll=3 poll=4", []),
            ("test edit1 test edit2 test", []),
        ],
    )
    def test_tool_loop(self, steps, turns):
        assert self.play(steps).turns("tool_loop") == turns

    @pytest.mark.parametrize(
        ("steps", "seconds_apart", "turns"),
        [("a a a a a", 1, [1]), ("a b c d e f", 1, []), ("a a a", 1, []), ("a a a a a", 600, [])],
    )
    def test_heartbeat_loop(self, steps, seconds_apart, turns):
        assert self.play(steps, seconds_apart).turns("heartbeat_loop") == turns


class TestNoReply:
    @pytest.mark.parametrize(
        ("ending", "turns"),
        [
            pytest.param(lambda stage: stage.tool("recall"), [2], id="stalled after a search"),
            pytest.param(lambda stage: stage.tool("get_weather"), [2], id="stalled after a tool"),
            pytest.param(lambda stage: stage.reply(""), [2], id="empty"),
            pytest.param(lambda stage: stage.call(error="500"), [2], id="failed"),
            pytest.param(lambda stage: (stage.call(error="500"), stage.reply()), [], id="retried"),
            pytest.param(lambda stage: stage.tool("final_result"), [], id="structured output"),
            pytest.param(lambda stage: stage.call(input_tokens=50), [2], id="no output at all"),
            pytest.param(lambda stage: stage.call(), [], id="the log ends here"),
            pytest.param(lambda stage: None, [], id="no call recorded"),
        ],
    )
    def test_how_a_turn_ends(self, ending, turns):
        stage = Stage()
        stage.chat()
        stage.user("And now?")
        ending(stage)
        assert stage.turns("no_reply") == turns

    @pytest.mark.parametrize(("field", "value"), [("closed", False), ("gap", Gap("spans", ""))])
    def test_a_reply_that_may_be_on_its_way_or_lost(self, field, value):
        stage = Stage()
        stage.user("Budget?")
        stage.tool("recall")
        setattr(stage.conversation.turns[0], field, value)
        assert stage.found("no_reply") == []


@pytest.mark.parametrize(
    ("expected", "turns"), [(("true", "true"), [1]), (("3",), [1]), (("true", "false"), []), ((), [])]
)
def test_vacuous_test(expected, turns):
    stage = Stage()
    stage.chat()
    stage.event(LibraryStep, "skill", "check", names=("is_palindrome",), expected=expected)
    assert stage.turns("vacuous_test") == turns


@pytest.mark.parametrize(
    ("runs", "turns"),
    [
        ("a:changed a:changed", [1]),
        ("a:fail a:fail a:fail", [2]),
        ("a:fail a:fail a:store a:fail a:fail", [2, 5]),
        ("a:fail a:pass a:fail", []),
        ("a:fail b:fail", []),
    ],
)
def test_stale_workflow(runs, turns):
    stage = Stage()
    for name, outcome in (run.split(":") for run in runs.split()):
        stage.chat()
        facts = {"passed": outcome != "fail", "changed_tools": ("book",) if outcome == "changed" else ()}
        stage.event(LibraryStep, "workflow", "store" if outcome == "store" else "check", names=(name,), **facts)
    assert stage.turns("stale_workflow") == turns

"""Checks on what the prompts held."""

import pytest

from pagefault.memory.messages import Message, ToolCall
from pagefault.tracing.conversation import Block, Gap, WindowSetting
from pagefault.tracing.events import Write
from tests.diagnosis.checks.stage import Stage

POLICY = "Refunds are given within thirty days of purchase. " * 200


class TestOrphanTool:
    @pytest.mark.parametrize(
        ("evicted", "expected"),
        [([0], ["a result of recall"]), ([1], ["a call of recall"]), ([0, 1], []), ([], [])],
    )
    def test_a_split_pair_is_reported_once(self, evicted, expected):
        stage = Stage()
        question, pair = stage.user("Budget?"), stage.tool("recall")
        stage.reply()
        stage.evict(question, *(pair[half] for half in evicted))
        stage.chat()
        stage.chat()
        found = [(each.turn, each.message.split(",")[0]) for each in stage.found("orphan_tool")]
        assert found == [(2, f"The prompt holds {half}") for half in expected]

    def test_a_result_whose_call_was_never_seen(self):
        stage = Stage()
        stage.add("tool_result", Message("tool", "42", tool_call_id="lost"))
        stage.chat()
        stage.chat()
        assert stage.turns("orphan_tool") == [1]

    def test_a_result_that_was_shortened_is_still_there(self):
        stage = Stage()
        stage.user("Budget?")
        _, result = stage.tool("recall", "a long result")
        stage.evict(result)
        stage.add("tool_result", Message("tool", "[cleared]", tool_call_id="id0"))
        stage.reply()
        assert stage.found("orphan_tool") == []

    @pytest.mark.parametrize("recorded", [(), (ToolCall(None, "recall", "{}"),)])
    def test_instrumentation_that_drops_calls_or_ids_is_no_fault(self, recorded):
        stage = Stage()
        stage.user("Budget?")
        stage.add("tool_call", Message("assistant", tool_calls=recorded))
        stage.add("tool_result", Message("tool", "42", tool_call_id="a"))
        stage.reply()
        assert stage.found("orphan_tool") == []

    def test_history_at_the_provider_is_no_fault(self):
        stage = Stage()
        stage.user("Budget?")
        stage.evict(stage.tool("recall")[0])
        stage.reply(gap=Gap("provider_history", ""))
        assert stage.found("orphan_tool") == []


class TestContextOverflow:
    def test_near_and_over_are_each_reported_once_until_it_shrinks(self):
        stage = Stage()
        for size in (3500, 3700, 3800, 4100, 4200, 3900, 2000, 3700):
            stage.chat(input_tokens=size, context_limit=4000)
        assert stage.turns("context_overflow") == [2, 4, 8]

    @pytest.mark.parametrize(("model", "turns"), [("gpt-4o", [1]), ("gpt-4.1", []), ("my-own", [])])
    def test_the_limit_comes_from_the_model(self, model, turns):
        stage = Stage()
        stage.chat(input_tokens=120_000, model=model)
        assert stage.turns("context_overflow") == turns

    @pytest.mark.parametrize(("error", "turns"), [("context_length_exceeded", [1]), ("Rate limit: tokens", [])])
    def test_a_refusal(self, error, turns):
        stage = Stage()
        stage.user("Hello.")
        stage.call(error=error)
        assert stage.turns("context_overflow") == turns

    def test_a_token_budget_may_be_filled_but_not_exceeded(self):
        stage = Stage(window=WindowSetting("tokens", 8000))
        stage.chat(input_tokens=7990, context_limit=8000)
        stage.chat(input_tokens=8400, context_limit=8000)
        assert stage.turns("context_overflow") == [2]


@pytest.mark.parametrize(
    ("estimate", "counted", "turns"),
    [(780, 1000, [2]), (1500, 1000, [2]), (900, 1000, []), (40, 70, []), (None, 1000, []), (500, None, [])],
)
def test_token_drift_is_reported_once(estimate, counted, turns):
    stage = Stage()
    stage.chat()
    for _ in range(2):
        stage.chat(agent_estimate=estimate, input_tokens=counted)
    assert stage.turns("token_drift") == turns


class TestCacheBreak:
    def play(self, system, turns=6, **fields):
        stage = Stage()
        for turn in range(turns):
            stage.system(system(turn))
            stage.chat(**fields)
        return stage

    def test_a_clock_on_the_first_line_is_priced_once_at_a_steady_turn(self):
        (short,) = self.play(lambda turn: f"Now: 10:0{turn}\n{POLICY}", 4).found("cache_break")
        (long,) = self.play(lambda turn: f"Now: 10:0{turn}\n{POLICY}", 9).found("cache_break")
        assert (short.key, short.turn) == (long.key, 2)
        assert 'changed on 8 calls, first from "Now: 10:00" to "Now: 10:01"' in long.message
        # Eight calls of about 2,100 tokens, at gpt-4o's $2.50 a million against $1.25 from the cache.
        assert 0.019 < float(long.message.rpartition("$")[2].rstrip(".")) < 0.023

    @pytest.mark.parametrize(
        "system",
        [
            pytest.param(lambda turn: POLICY, id="steady"),
            pytest.param(lambda turn: f"Now: 10:0{turn}", id="too short to cache"),
            pytest.param(lambda turn: f"{POLICY}\nNow: 10:0{turn}", id="little follows the clock"),
            pytest.param(lambda turn: f"Plan: {turn > 2}\n{POLICY}", id="one edit"),
            pytest.param(lambda turn: f"Agent {turn % 2}\n{POLICY}", id="two agents"),
        ],
    )
    def test_near_cases(self, system):
        assert self.play(system).found("cache_break") == []

    @pytest.mark.parametrize(("saved", "turns"), [(True, []), (False, [2])])
    def test_a_memory_block_may_change_only_by_a_write(self, saved, turns):
        stage = Stage()
        for turn in range(5):
            stage.system(f"<memory>fact {turn}</memory>\n{POLICY}")
            stage.chat(core=turn)
            if saved:
                stage.event(Write, "remember", "core", "fact")
        assert stage.turns("cache_break") == turns

    def test_the_providers_word_that_it_was_cached_wins(self):
        stage = self.play(lambda turn: f"Now: 10:0{turn}\n{POLICY}", input_tokens=2100, cached=2048)
        assert stage.found("cache_break") == []


class TestCoreFull:
    def test_a_block_is_reported_when_it_fills(self):
        stage = Stage()
        for core, length in enumerate((90, 96, 99, 40, 100)):
            stage.conversation.cores.append((Block("human", "x" * length, 100), Block("notes", "y" * 5000)))
            stage.chat(core=core)
        assert stage.turns("core_full") == [2, 5]

    @pytest.mark.parametrize(("error", "turns"), [("Exceeds 2000 character limit", [1]), ("Old text not found", [])])
    def test_a_refused_write(self, error, turns):
        stage = Stage()
        stage.chat()
        stage.event(Write, "remember", "core", "text", error)
        assert stage.turns("core_full") == turns

import pytest

from pagefault.tracing.events import Summary, Write
from tests.diagnosis.checks.stage import Stage

STATED = "Our budget is $2,500. We leave on 14 March."


def summarised(said, summary, system="Be helpful.", saved=None):
    stage = Stage(system)
    old = [entry for text in said for entry in stage.chat(text)]
    if saved:
        stage.event(Write, "remember", "archive", saved)
    stage.user("Go on.")
    stage.summarise(summary, old)
    stage.reply()
    return stage.found("summary_loss")


class TestSummaryLoss:
    def test_a_dropped_figure_is_named_with_its_evidence(self):
        (finding,) = summarised([STATED], "They plan a trip on March 14th.")
        assert finding.message.endswith(": $2,500.")
        assert [(each.turn, each.excerpt) for each in finding.evidence] == [(1, "Our budget is $2,500.")]

    @pytest.mark.parametrize(
        ("said", "summary", "elsewhere"),
        [
            ([STATED], "A 2.5k trip, leaving March 14th.", {}),
            ([STATED], "A trip on March 14th.", {"system": "Core memory: budget 2500 USD"}),
            ([STATED], "A trip on March 14th.", {"saved": "budget: $2500"}),
            ([STATED, "Actually, make it $3,000."], "A $3,000 trip on March 14th.", {}),
            (["Is $40 a lot? One more thing: step 2 failed.\n```\nx = 4096\n```"], "Small talk.", {}),
            (["I get a TypeError."], "The user gets a TypeError.", {}),
        ],
    )
    def test_near_cases(self, said, summary, elsewhere):
        assert summarised(said, summary, **elsewhere) == []

    def test_a_figure_that_a_later_summary_drops(self):
        stage = Stage()
        old = stage.chat(STATED)
        for text in ("$2,500, March 14.", "A trip on March 14.", "A trip on March 14, by train."):
            stage.user("Go on.")
            old = [stage.summarise(text, old)]
            stage.reply()
        assert stage.turns("summary_loss") == [3]

    def test_an_error_stored_as_the_summary(self):
        (finding,) = summarised(["Hello."], "Error generating summary: Connection reset")
        assert finding.message.startswith("An error message was stored")

    @pytest.mark.parametrize(("summary", "turns"), [("Small talk.", [2]), ("They ask: Which hotel?", [])])
    def test_the_current_question(self, summary, turns):
        stage = Stage()
        stage.summarise(summary, [*stage.chat(), stage.user("Which hotel?")])
        stage.reply()
        assert stage.turns("summary_loss") == turns


class TestCompactionLoop:
    @pytest.mark.parametrize(
        ("freed_words", "calls_between", "turns"), [(5, 0, [3]), (400, 0, []), (5, 4, [])], ids=str
    )
    def test_summaries_that_free_little(self, freed_words, calls_between, turns):
        stage = Stage("rule " * 1000)
        for _ in range(5):
            stage.user("Go on.")
            stage.summarise("Notes.", stage.tool("read", "word " * freed_words))
            for page in range(calls_between):
                stage.tool("read", page=page)
            stage.reply()
        assert stage.turns("compaction_loop") == turns

    @pytest.mark.parametrize(("failures", "turns"), [(3, [3]), (2, [])])
    def test_summaries_that_fail(self, failures, turns):
        stage = Stage()
        for _ in range(failures):
            stage.chat()
            stage.event(Summary, None, [], "timed out")
        assert stage.turns("compaction_loop") == turns

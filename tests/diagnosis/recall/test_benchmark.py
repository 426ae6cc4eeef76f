from benchmarks.recall.__main__ import figures, outcomes
from benchmarks.recall.situations import SITUATIONS, scripts
from benchmarks.recall.stories import read_stories
from pagefault.diagnosis.recall import RecallJudge


def test_a_technical_story_is_judged_right_in_every_situation():
    (story,) = (each for each in read_stories("development") if each.name == "learning-platform")
    judge = RecallJudge()
    measured = figures([outcome for script in scripts(story) for outcome in outcomes(script, judge)])
    assert measured["by_situation"].keys() == SITUATIONS.keys()
    assert measured["verdict_accuracy"] >= 0.95
    assert measured["false_alarms"] == 0

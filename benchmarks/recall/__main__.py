"""Plays the stories into spans, rebuilds and judges them, and prints one JSON line of figures."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import click

from pagefault.diagnosis.findings import Recall
from pagefault.diagnosis.kinds import KINDS
from pagefault.diagnosis.recall import RecallJudge

from .playing import play
from .situations import SITUATIONS, Line, Script, scripts
from .stories import read_stories


class Outcome(NamedTuple):
    script: Script
    line: Line
    recall: Recall | None

    @property
    def is_fault(self) -> bool:
        return self.recall is not None and self.recall.verdict in KINDS

    @property
    def is_right(self) -> bool:
        if self.line.fact is None or SITUATIONS[self.script.situation] is None:
            return not self.is_fault
        return self.recall is not None and self.recall.verdict == SITUATIONS[self.script.situation]

    @property
    def cites_evidence_first(self) -> bool:
        lines = self.script.earlier or self.script.lines
        cited = [lines[each.turn - 1] for each in self.recall.evidence[:1]]
        return any((line.user, line.answer) in self.line.fact.current for line in cited)


def outcomes(script: Script, judge: RecallJudge) -> Iterator[Outcome]:
    conversation, earlier = play(script)
    recalls = {each.turn: each for each in judge.judge(conversation, earlier.copy)}
    return (Outcome(script, line, recalls.get(turn)) for turn, line in enumerate(script.lines, 1))


def figures(results: list[Outcome]) -> dict[str, object]:
    def share(flags: list[bool]) -> float:
        return round(sum(flags) / len(flags), 3)

    def accuracy_by(group) -> dict[str, str]:
        flags = defaultdict(list)
        for each in questions:
            if (name := group(each)) is not None:
                flags[name].append(each.is_right)
        return {name: f"{sum(right)}/{len(right)}" for name, right in sorted(flags.items())}

    def confidence_band(each: Outcome) -> str | None:
        return each.recall and next(f"from {low}" for low in (0.9, 0.8, 0.6, 0) if each.recall.confidence >= low)

    questions = [each for each in results if each.line.fact]
    ordinary = [each for each in results if not each.line.fact]
    return {
        "facts": len({each.line.user for each in questions}),
        "questions": len(questions),
        "verdict_accuracy": share([each.is_right for each in questions]),
        "evidence_first": share([each.cites_evidence_first for each in questions if each.is_fault and each.is_right]),
        "ordinary_messages": len({each.line.user for each in ordinary}),
        "ordinary_turns": len(ordinary),
        "false_alarms": sum(each.is_fault for each in ordinary),
        "by_kind": accuracy_by(lambda each: each.script.story.kind),
        "by_situation": accuracy_by(lambda each: each.script.situation),
        "by_confidence": accuracy_by(confidence_band),
    }


@click.command()
@click.argument("part", type=click.Choice(["held-out", "held-out-terse", "development"]), default="held-out")
@click.option("--errors", is_flag=True, help="List the wrong verdicts. Reading those of a held-out part spends it.")
def main(part: str, errors: bool) -> None:
    """Measure the recall verdicts on model-labelled conversations."""
    judge = RecallJudge()
    every = [script for story in read_stories(part) for script in scripts(story)]
    with click.progressbar(every, label="Judging", file=sys.stderr) as bar:
        results = [outcome for script in bar for outcome in outcomes(script, judge)]
    for each in results if errors else ():
        if not each.is_right:
            click.echo(
                f"{each.script.id}: {each.line.user[-100:]!r} got {each.recall and each.recall.verdict}", err=True
            )
    click.echo(json.dumps(figures(results)))


if __name__ == "__main__":
    main()

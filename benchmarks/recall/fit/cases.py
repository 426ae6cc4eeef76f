"""The cases that the scorers learn from. Each story is read by a classifier that was fitted without it."""

import sys
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import click

from pagefault.diagnosis.recall.asks import prose_of
from pagefault.diagnosis.recall.examiner import Case, Examiner
from pagefault.diagnosis.recall.scene import Activity
from pagefault.memory.embedding import local_embedder

from ..playing import play
from ..situations import Line, Script
from ..stories import Story
from .rehearsals import rehearsals
from .wording import fit_classifier, lines

FOLDS = 5


class Example(NamedTuple):
    case: Case
    line: Line
    situation: str
    fold: int


def examples(stories: Sequence[Story]) -> Iterator[Example]:
    others = lines("other")
    with click.progressbar(length=len(stories), label="Playing the stories", file=sys.stderr) as bar:
        for fold in range(FOLDS):
            inside, questions = stories[fold::FOLDS], others[fold::FOLDS]
            classifier = fit_classifier(_without(stories, fold), _without(others, fold))
            examiner = Examiner(local_embedder(), classifier)
            for story in inside:
                strangers = [other for other in inside if other is not story]
                for script in rehearsals(story, strangers, questions):
                    yield from (Example(case, line, script.situation, fold) for case, line in _cases(script, examiner))
                bar.update(1)


def _without(items: Sequence, fold: int) -> list:
    return [item for at, item in enumerate(items) if at % FOLDS != fold]


def _cases(script: Script, examiner: Examiner) -> Iterator[tuple[Case, Line]]:
    conversation, earlier = play(script)
    activity = cache(lambda: Activity(conversation))
    for turn, line in zip(conversation.turns, script.lines, strict=True):
        if (
            case := examiner.examine(conversation, turn, prose_of(line.user), activity, earlier.copy)
        ) and case.passages:
            yield case, line

"""Evidence recall of each ranker on LoCoMo: `python -m benchmarks.search locomo.json`.

Each turn is one archive entry, "[speaker] text", with the caption of any photo and the day of its session. The query
is the question. A question scores the share of its evidence turns among the first five results.
"""

import json
import re
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import click

from pagefault.memory.rankers import DEFAULT_RANKER, RANKERS, make_ranker

CATEGORIES = (1, 2, 3, 4)
"""Category 5 asks about things that were never said."""
RESULTS = 5


class Turn(NamedTuple):
    id: str
    text: str
    day: date


def turns_of(conversation: dict[str, Any]) -> Iterator[Turn]:
    for number in sorted(int(key[8:]) for key in conversation if re.fullmatch(r"session_\d+", key)):
        day = datetime.strptime(conversation[f"session_{number}_date_time"].split(" on ")[1], "%d %B, %Y").date()
        for turn in conversation[f"session_{number}"]:
            photo = f" (shares {turn['blip_caption']})" if turn.get("blip_caption") else ""
            yield Turn(turn["dia_id"], f"[{turn['speaker']}] {turn['text']}{photo}", day)


def questions_of(sample: dict[str, Any]) -> Iterator[tuple[str, set[str]]]:
    """With the ids of their evidence, of which one field may hold several. An id that no turn has counts as missed."""
    for item in sample["qa"]:
        evidence = {id for field in item["evidence"] for id in re.findall(r"[^\s;,]+", field)}
        if item["category"] in CATEGORIES and evidence:
            yield item["question"], evidence


def recalls(sample: dict[str, Any], name: str) -> list[float]:
    turns = list(turns_of(sample["conversation"]))
    ranker = make_ranker(name)
    ranker.add([turn.text for turn in turns], [turn.day for turn in turns])
    return [
        len(evidence & {turns[index].id for index, _ in ranker.search(question, RESULTS)}) / len(evidence)
        for question, evidence in questions_of(sample)
    ]


@click.command(help=__doc__)
@click.argument("path", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(path: Path) -> None:
    samples = json.loads(path.read_bytes())
    print(f"{'':<10}", *(f"{sample['sample_id']:>8}" for sample in samples), f"{'all':>8}")
    overall: dict[str, float] = {}
    for name in RANKERS:
        scores = [recalls(sample, name) for sample in samples]
        overall[name] = round(fmean(score for each in scores for score in each), 4)
        print(f"{name:<10}", *(f"{fmean(each):8.3f}" for each in scores), f"{overall[name]:8.3f}", flush=True)
    questions = sum(1 for sample in samples for _ in questions_of(sample))
    result = {"ranker": DEFAULT_RANKER, "recall_at_5": overall[DEFAULT_RANKER], "questions": questions}
    print(json.dumps(result | {"rankers": overall}))


if __name__ == "__main__":
    main()

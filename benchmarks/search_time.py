"""Time of a search and of an added entry, at 1,000 and 100,000 entries: `python -m benchmarks.search_time`.

Entries are generated: 25 words each, drawn by Zipf's law from 30,000 made-up words. Embedding 100,000 of them would
take many minutes, so the archive's vectors are random unit vectors of the model's width, which cost the same to scan.
Every timed query and every timed added entry goes through the real model.
"""

import json
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from statistics import median
from time import perf_counter

import numpy as np

from pagefault.memory.embedding import Vectors, local_embedder, unit_rows
from pagefault.memory.rankers import RANKERS, make_ranker

SIZES = (1_000, 100_000)
REPEATS = 40

random = np.random.default_rng(0)
VOCABULARY = np.array(["".join(random.choice(list("bdegiklmnoprtu"), 6)) for _ in range(30_000)])
FREQUENCIES = 1 / np.arange(1, len(VOCABULARY) + 1)


class RandomWhileFilling:
    name = "random vectors while the archive is filled, then the default model"

    def __init__(self) -> None:
        self.filling = True

    def embed(self, texts: Sequence[str]) -> Vectors:
        if not self.filling:
            return local_embedder().embed(texts)
        width = local_embedder().embed([""]).shape[1]
        return unit_rows(random.standard_normal((len(texts), width), np.float32))


def generated(count: int, words: int, label: str = "") -> list[str]:
    drawn = random.choice(len(VOCABULARY), (count, words), p=FREQUENCIES / FREQUENCIES.sum())
    return [label + " ".join(VOCABULARY[row]) for row in drawn]


def median_ms(action: Callable[[str], object], texts: list[str]) -> float:
    times = []
    for text in texts:
        start = perf_counter()
        action(text)
        times.append(perf_counter() - start)
    return round(1000 * median(times), 2)


def measure(name: str, entries: list[str]) -> dict[str, object]:
    embedder = RandomWhileFilling()
    ranker = make_ranker(name, embedder)
    ranker.add(entries, [date(2024, 1, 1) + timedelta(index // 200) for index in range(len(entries))])
    embedder.filling = False
    return {
        "ranker": name,
        "entries": len(entries),
        "search_ms": median_ms(lambda query: ranker.search(query, 5), generated(REPEATS, 8)),
        "add_ms": median_ms(lambda entry: ranker.add([entry]), generated(REPEATS, 25, "[user] ")),
    }


if __name__ == "__main__":
    for size in SIZES:
        archive = generated(size, 25, "[user] ")
        for ranker_name in RANKERS:
            print(json.dumps(measure(ranker_name, archive)), flush=True)

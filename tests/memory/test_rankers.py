import random
import uuid
from datetime import date

import pytest

from pagefault.memory.embedding import local_embedder
from pagefault.memory.errors import PagefaultError
from pagefault.memory.rankers import RANKERS, make_ranker, shared_words
from pagefault.memory.rankers.periods import periods

SUPPORT = [
    "[user] Hello, our bakery signed up for the yearly plan.",
    "[assistant] Noted: your bakery has the yearly plan.",
    "[user] Since joining we have sent 80 GB of outbound traffic in total.",
    "[assistant] Good to know, thank you.",
    "[user] Tell me how to rotate an SSH key",
]


def found(name, texts, query, limit=3, among=None, days=None):
    ranker = make_ranker(name)
    ranker.add(texts, days)
    return [index for index, _ in ranker.search(query, limit, among)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Outbound TRAFFIC", [2]),
        ("bakery the in", [0, 1, 2]),  # A tie goes to the oldest.
        ("how much traffic?", [4]),  # The question mark stays on its word.
        ("data usage this month", []),
    ],
)
def test_keyword_search_counts_shared_words_and_nothing_else(query, expected):
    assert found("keyword", SUPPORT, query) == expected


@pytest.mark.parametrize("name", ["hybrid", "embedding"])
@pytest.mark.parametrize("query", ["how much traffic?", "data usage this month"])
def test_meaning_finds_what_keywords_miss(name, query):
    assert found(name, SUPPORT, query)[0] == 2


def test_bm25_matches_stems_and_prefers_rare_words():
    assert found("bm25", SUPPORT, "Rotating plans?") == [4, 1, 0]


@pytest.mark.parametrize("name", RANKERS)
def test_empty_tiny_and_restricted_archives(name):
    assert found(name, [], "traffic") == []
    assert found(name, SUPPORT[2:3], "traffic") == [0]
    assert found(name, ["", "traffic"], "traffic")[0] == 1
    assert found(name, SUPPORT, "bakery", among=[4, 1])[0] == 1
    assert found(name, SUPPORT, "bakery", among=[]) == []
    assert found(name, SUPPORT, "bakery", limit=0) == []
    assert len(found(name, SUPPORT, "")) <= 3


@pytest.mark.parametrize("name", RANKERS)
def test_adding_one_at_a_time_embeds_each_once_and_ranks_the_same(name):
    class Counting:
        name, texts = "counting", 0

        def embed(self, texts):
            self.texts += len(texts)
            return local_embedder().embed(texts)

    embedder = Counting()
    stepwise, at_once = make_ranker(name, embedder), make_ranker(name)
    at_once.add(SUPPORT)
    for text in SUPPORT:
        stepwise.add([text])
        stepwise.search("plan", 5)

    assert embedder.texts <= 2 * len(SUPPORT)
    assert stepwise.search("yearly traffic", 5) == at_once.search("yearly traffic", 5)


def test_the_entries_that_hold_an_id_come_first():
    generator = random.Random(1)
    keys = [str(uuid.UUID(int=generator.getrandbits(128), version=4)) for _ in range(41)]
    order = generator.sample(range(40), 40)
    ranker = make_ranker("hybrid")
    ranker.add([f"[pairs] Key: {keys[n]}, Value: {keys[n + 1]}" for n in order])

    for n in range(1, 40):
        hits = ranker.search(f"value for the key {keys[n].upper()}", 2)
        assert {order[index] for index, _ in hits} == {n - 1, n}


def test_a_terse_fact_beats_a_wordy_neighbour():
    wordy = (
        "[assistant] Thanks. Keep in mind that the lobby closes early, parking is limited, guests sign in at the desk."
    )
    assert found("hybrid", [*SUPPORT, "[user] Locker code: 4412", wordy], "locker code")[0] == 5


def test_an_answer_is_found_by_the_words_of_its_question():
    chat = [*SUPPORT[:2], "[assistant] Which city is your warehouse in?", "[user] Porto, near the river.", *SUPPORT[2:]]

    assert 3 in found("hybrid", chat, "warehouse", limit=2)
    assert 3 not in found("bm25", chat, "warehouse")


def test_a_named_speaker_or_day_decides_between_like_entries():
    chat = ["[Ines] I went sailing.", *SUPPORT, "[Tom] I went sailing, Ines."]
    days = [date(2024, 3, 2), *[date(2024, 5, 1)] * 5, date(2024, 8, 9)]

    assert found("hybrid", chat, "Ines's sailing")[0] == 0
    assert found("hybrid", chat, "Did Tom go sailing?")[0] == 6
    assert found("hybrid", chat, "sailing in March", days=days)[0] == 0
    assert found("hybrid", chat, "sailing on 7 August 2024", days=days)[0] == 6


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("on 2024-02-29", [("2024-02-29", "2024-02-29")]),
        ("the 3rd of Sept", [("2023-09-03", "2023-09-03")]),
        ("May 8, 2021", [("2021-05-08", "2021-05-08")]),
        ("DECEMBER 2020", [("2020-12-01", "2020-12-31")]),
        ("in 2019 or in february", [("2019-01-01", "2019-12-31"), ("2023-02-01", "2023-02-28")]),
        ("we may march on 31 February, or December 9999", []),
    ],
)
def test_periods(query, expected):
    assert [(str(first), str(last)) for first, last in periods(query, [2023])] == expected


def test_shared_words_are_those_that_the_ranker_sees():
    assert shared_words("bm25", "How much traffic? Totals", SUPPORT[2]) == ["traffic", "totals"]
    assert shared_words("keyword", "How much traffic? We", SUPPORT[2]) == ["we"]


def test_an_unknown_ranker_is_refused():
    with pytest.raises(PagefaultError, match="hybrid, bm25"):
        make_ranker("fuzzy")

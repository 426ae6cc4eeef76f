from pagefault.diagnosis.findings import Diagnosed, Diagnosis, Recall
from pagefault.diagnosis.search_lab import MissesFixed, SearchLab, misses_fixed
from tests.traces import Chat, Step

FACT = "Since joining we have sent 80 GB of outbound traffic in total."
FACT_ENTRY = 7


def missed(query, question="Are we under the traffic allowance?"):
    chat = Chat(window=2).filler(3).turn(FACT).filler(2)
    chat.turn(question, "I cannot tell.", Step("archival_memory_search", {"query": query}, "[]")).filler(2)
    return chat.conversation(), Recall(7, "search_miss", 1, "", place="archive", needed=(FACT_ENTRY,))


def test_each_ranker_searches_the_archive_as_it_was():
    conversation, recall = missed("how much traffic?")
    lab = SearchLab(conversation)
    keyword, bm25 = (lab.run(name, 7, "how much traffic?", lab.missing(recall)) for name in ("keyword", "bm25"))

    assert conversation.entries[FACT_ENTRY].message.text == FACT
    assert lab.archive(7) == list(range(1, 12))
    assert lab.archive(1) == []
    assert (keyword.evidence_rank, keyword.found, keyword.matched) == (None, False, [])
    assert (bm25.evidence_rank, bm25.found, bm25.matched) == (1, True, ["traffic"])
    assert [(hit.entry, hit.is_evidence) for hit in bm25.hits] == [(FACT_ENTRY, True)]


def test_a_result_does_not_depend_on_what_was_asked_before():
    conversation, _ = missed("traffic")
    used = SearchLab(conversation)

    for turn in (5, 9, 7):
        assert used.run("hybrid", turn, "tides", []) == SearchLab(conversation).run("hybrid", turn, "tides", [])


def test_the_fix_is_the_least_change_that_finds_the_fact():
    def fix(*asked):
        conversation, recall = missed(*asked)
        found = SearchLab(conversation).fix(recall)
        return found and (found.ranker, found.query)

    assert fix("how much traffic?") == ("bm25", "how much traffic?")
    assert fix("data usage this month") == ("hybrid", "data usage this month")
    assert fix("books on sorting") == ("bm25", "Are we under the traffic allowance?")
    assert fix("books on sorting", "And the books on sorting?") is None


def test_misses_are_counted_for_each_ranker():
    cases = [missed("how much traffic?"), missed("data usage this month")]
    cases.append((cases[0][0], Recall(7, "search_miss", 1, "", place="earlier_conversation")))
    diagnosed = [Diagnosed(conversation, Diagnosis([recall], [])) for conversation, recall in cases]

    assert misses_fixed([*diagnosed, Diagnosed(cases[0][0], None)]) == MissesFixed(
        misses=2, fixed={"hybrid": 2, "bm25": 1, "embedding": 2, "keyword": 0}, not_replayable=1
    )


def test_the_archive_leaves_out_what_memory_writes_return():
    saved = Step("archival_memory_insert", {"content": "Allergic to nuts."}, '{"status": "OK"}')
    conversation = Chat(window=1).turn("I am allergic to nuts.", "Saved.", saved).filler(1).conversation()
    archived = [conversation.entries[entry].message.text for entry in SearchLab(conversation).archive(2)]
    assert archived == ["I am allergic to nuts.", "Saved."]

"""Runs a search again with each ranker, on the archive as it was at that turn."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from msgspec import Struct

from ..memory.embedding import Embedder
from ..memory.rankers import RANKERS, Ranker, archived_text, make_ranker, shared_words
from ..tracing.conversation import Conversation
from ..tracing.events import Search, Write
from .findings import Diagnosed, Fix, Recall

RESULTS = 3
"""Evidence counts as found within this many results, or as many as the turn's own search returned if that is more."""
SHOWN = 10

_REMEDIES = {"bm25": "BM25 over stemmed words", "hybrid": "a hybrid of BM25 and embeddings"}
"""Cheapest first, to adopt and to try."""
_QUICK_TO_EMBED = 500
"""In tokens. A larger archive is embedded to look for a fix only once every fix that needs no model has failed."""


class LabHit(Struct, frozen=True):
    entry: int
    score: float
    is_evidence: bool
    matched: list[str]


class RankerResult(Struct, frozen=True):
    ranker: str
    archive_size: int
    evidence_rank: int | None
    """Of the best-placed evidence, from 1. None where the ranker does not return it at all."""
    found: bool
    """All of the evidence is among the first `limit` results."""
    limit: int
    matched: list[str]
    """The query's words that this ranker finds in the evidence."""
    hits: list[LabHit]


class MissesFixed(Struct, frozen=True):
    misses: int
    """Missed searches that could be run again."""
    fixed: dict[str, int]
    not_replayable: int
    """Those whose query was not recorded, or whose fact is not in their own conversation."""


class SearchLab:
    """One conversation's archive. Asked about turns in order, it indexes each message once."""

    def __init__(self, conversation: Conversation, embedder: Embedder | None = None) -> None:
        self._conversation, self._embedder = conversation, embedder
        self._searches: defaultdict[int, list[Search]] = defaultdict(list)
        for event in conversation.events:
            if isinstance(event, Search):
                self._searches[event.turn].append(event)
        # Earlier results are copies of what the archive already holds.
        results = {search.result for searches in self._searches.values() for search in searches}
        # Nor does an archive hold the "OK" of a write to memory.
        writers = {event.tool for event in conversation.events if isinstance(event, Write)}
        calls = (call for entry in conversation.entries for call in entry.message.tool_calls)
        writes = {call.id for call in calls if call.id and call.name in writers}
        self._entries = [
            index
            for index, entry in enumerate(conversation.entries)
            if entry.kind in ("person", "reply", "tool_result")
            and index not in results
            and entry.message.tool_call_id not in writes
        ]
        self._rankers: dict[str, tuple[Ranker, int]] = {}

    def archive(self, turn: int) -> list[int]:
        """The earlier messages that were outside the prompt when the turn began."""
        return [self._entries[position] for position in self._archived(turn)]

    def missing(self, recall: Recall) -> list[int]:
        """The evidence that a search had to find."""
        archive = self.archive(recall.turn)
        cited = [evidence.entry for evidence in recall.evidence if evidence.conversation is None]
        return [entry for entry in recall.needed or cited[:1] if entry in archive]

    def queries(self, turn: int) -> list[str]:
        return list(dict.fromkeys(search.query for search in self._searches[turn] if search.query))

    def run(self, ranker: str, turn: int, query: str, evidence: Sequence[int]) -> RankerResult:
        archive = self._archived(turn)
        ranked = self._rank(ranker, archive, query, len(archive))
        ranks = [rank for rank, (entry, _) in enumerate(ranked, 1) if entry in evidence]
        limit = self._limit(turn)
        return RankerResult(
            ranker=ranker,
            archive_size=len(archive),
            evidence_rank=min(ranks, default=None),
            found=bool(ranks) and len(ranks) == len(set(evidence)) and ranks[-1] <= limit,
            limit=limit,
            matched=shared_words(ranker, query, "\n".join(map(self._text, evidence))),
            hits=[
                LabHit(entry, score, entry in evidence, shared_words(ranker, query, self._text(entry)))
                for entry, score in ranked[:SHOWN]
            ],
        )

    def fix(self, recall: Recall) -> Fix | None:
        """Another ranker for the agent's own query, or else the question itself as the query."""
        turn, evidence = recall.turn, self.missing(recall)
        if not evidence:
            return None
        archive, question = self._archived(turn), self._conversation.turns[turn - 1].question
        entries = self._conversation.entries
        in_own_words = [] if question is None else [entries[question].message.text]
        attempts = [(name, query, False) for name in _REMEDIES for query in self.queries(turn)]
        attempts = [attempt for attempt in attempts if attempt[0] != self._conversation.ranker]
        attempts += [(name, query, True) for name in _REMEDIES for query in in_own_words]
        if sum(entries[self._entries[position]].tokens for position in archive) > _QUICK_TO_EMBED:
            attempts.sort(key=lambda attempt: attempt[0] != "bm25")
        for ranker, query, reworded in attempts:
            found = [entry for entry, _ in self._rank(ranker, archive, query, self._limit(turn))]
            if set(evidence) <= set(found):
                how = "Search with the user's question as the query" if reworded else "Keep the query"
                place = f"{1 + min(map(found.index, evidence))} of {len(archive):,}"
                return Fix(
                    f"{how}, and use {_REMEDIES[ranker]}: it ranks the fact {place}.", ranker=ranker, query=query
                )
        return None

    def _archived(self, turn: int) -> list[int]:
        """As positions in `_entries`: the gaps between the runs of the prompt, up to the question."""
        asked = self._conversation.turns[turn - 1]
        if asked.question is None or not asked.calls:
            return []
        positions: list[int] = []
        gap = 0
        for start, stop in (*sorted(self._conversation.calls[asked.calls[0]].prompt), (asked.question, 0)):
            positions += range(bisect_left(self._entries, gap), bisect_left(self._entries, min(start, asked.question)))
            gap = max(gap, stop)
        return positions

    def _limit(self, turn: int) -> int:
        return max([RESULTS, *(len(search.hits or ()) for search in self._searches[turn])])

    def _text(self, entry: int) -> str:
        return archived_text(self._conversation.entries[entry].message)

    def _rank(self, name: str, archive: list[int], query: str, limit: int) -> list[tuple[int, float]]:
        """The index holds exactly the entries up to the archive's last, so later turns cannot sway the scores."""
        if not archive:
            return []
        count = archive[-1] + 1
        ranker, indexed = self._rankers.get(name, (None, 0))
        if ranker is None or indexed > count:
            ranker, indexed = make_ranker(name, self._embedder), 0
        entries, turns = self._conversation.entries, self._conversation.turns
        new = self._entries[indexed:count]
        times = (turns[max(0, entries[entry].turn - 1)].start_ns for entry in new)
        ranker.add([self._text(entry) for entry in new], [datetime.fromtimestamp(t / 1e9, UTC).date() for t in times])
        self._rankers[name] = ranker, count
        return [(self._entries[position], score) for position, score in ranker.search(query, limit, archive)]


def misses_fixed(diagnosed: Iterable[Diagnosed], embedder: Embedder | None = None) -> MissesFixed:
    """How many missed searches each ranker would have fixed, given the queries that the agent really sent."""
    misses = not_replayable = 0
    fixed = dict.fromkeys(RANKERS, 0)
    for each in diagnosed:
        lab = SearchLab(each.conversation, embedder)
        for recall in each.diagnosis.recalls if each.diagnosis else ():
            if recall.verdict != "search_miss":
                continue
            queries, evidence = lab.queries(recall.turn), lab.missing(recall)
            if not (queries and evidence):
                not_replayable += 1
                continue
            misses += 1
            for ranker in RANKERS:
                fixed[ranker] += any(lab.run(ranker, recall.turn, query, evidence).found for query in queries)
    return MissesFixed(misses, fixed, not_replayable)

"""Where each message was at each step: the data of the memory map.

A message is in the archive whenever no stay says otherwise. The work follows what changes between prompts, not their
length, so full-history prompts cost no more than windows do.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

from ...diagnosis.findings import Recall
from ...tracing.conversation import Conversation
from ...tracing.events import CoreEdit, Search, Summary
from .quoting import Quotations, Wording
from .steps import Timeline

Tier = Literal["window", "core", "summary", "recalled"]
Run = tuple[int, int]

SAVED_FROM_LAST = 40
"""How many of the person's latest messages a core edit is compared with."""


class Stay(NamedTuple):
    start: int
    stop: int
    tier: Tier


def _without(runs: Iterable[Run], others: Iterable[Run]) -> Iterator[int]:
    """The entries in `runs` that are not in `others`."""
    holes = sorted(others, reverse=True)
    for start, stop in sorted(runs):
        while holes and holes[-1][0] < stop:
            hole_start, hole_stop = holes[-1]
            yield from range(start, hole_start)
            start = max(start, hole_stop)
            if hole_stop > stop:
                break
            holes.pop()
        yield from range(start, stop)


class Places:
    def __init__(self, conversation: Conversation, timeline: Timeline, recalls: Sequence[Recall] = ()) -> None:
        self._conversation, self._timeline = conversation, timeline
        self.stays: dict[int, list[Stay]] = defaultdict(list)
        self.born = [timeline.first_of_turn.get(entry.turn, 0) for entry in conversation.entries]
        """For each entry, the step at which it first exists."""
        self._follow_window()
        self._date_the_unseen()
        self.in_prompt = {entry: list(stays) for entry, stays in self.stays.items()}
        """The window stays alone, for each entry that an agent call saw or wrote."""
        self._wording = Wording(conversation.entries)
        self._follow_summaries()
        self._follow_core()
        self._follow_recalls()
        self._adopt(recalls)

    def _follow_window(self) -> None:
        entries, since = self._conversation.entries, dict[int, int]()
        held: set[Run] = set()
        last_output: list[int] = []

        def enter(entry: int, step: int, turn: int) -> None:
            if entry in since:
                return
            is_new = entry not in self.stays and entries[entry].turn == turn
            # A question exists from its turn's first step, which may be a summary or helper call.
            if is_new and entries[entry].kind != "person":
                self.born[entry] = step
            since[entry] = self.born[entry] if is_new else step

        for step, call in self._timeline.agent_calls():
            if call.prompt:
                runs = set(call.prompt)
                gone, new = held - runs, runs - held
                for entry in (*_without(gone, new), *last_output):
                    if entry in since and not call.saw(entry):
                        self.stays[entry].append(Stay(since.pop(entry), step, "window"))
                for entry in _without(new, gone):
                    enter(entry, step, call.turn)
                held, last_output = runs, []
            for entry in call.output:
                enter(entry, step, call.turn)
            last_output += call.output
        for entry, start in since.items():
            self.stays[entry].append(Stay(start, len(self._timeline), "window"))

    def _date_the_unseen(self) -> None:
        """No call of their own turn dates these: the last tool's result, and a reply that no agent call wrote."""
        entries = self._conversation.entries
        written = {entry for _, call in self._timeline.agent_calls() for entry in call.output}
        for index, (before, entry) in enumerate(pairwise(entries), start=1):
            if entry.kind == "tool_result" and entry.turn == before.turn:
                self.born[index] = max(self.born[index], self.born[index - 1])
            elif entry.kind == "reply" and entry.turn and index not in written:
                self.born[index] = self._timeline.answer_of_turn.get(entry.turn, 0)

    def _share_stays(self, carrier: int, entries: Iterable[int], tier: Tier) -> None:
        for entry in entries:
            self.stays[entry] += [stay._replace(tier=tier) for stay in self.in_prompt.get(carrier, ())]

    def _follow_summaries(self) -> None:
        """Each summary is written from the last one, so what that one dropped cannot come back."""
        entries, kept = self._conversation.entries, list[int]()
        for event in self._conversation.events:
            if isinstance(event, Summary) and event.entry is not None:
                folded = [entry for entry in event.replaced if entries[entry].kind in ("person", "reply")]
                kept = self._wording.kept_in(entries[event.entry].message.text, dict.fromkeys(kept + folded))
                self._share_stays(event.entry, kept, "summary")

    def _follow_core(self) -> None:
        conversation, since = self._conversation, dict[int, int]()
        blocks: dict[str, str] = {}
        for event in conversation.events:
            if isinstance(event, CoreEdit):
                step, blocks[event.block] = self._timeline.before_call(event.call), event.after
                recent = conversation.turns[max(0, event.turn - SAVED_FROM_LAST) : event.turn]
                said = [turn.question for turn in recent if turn.question is not None]
                # What the block said before the edit was not saved from these messages.
                saved = set(self._wording.kept_in(event.after, said)) - set(self._wording.kept_in(event.before, said))
                for entry in since.keys() - self._wording.kept_in("\n".join(blocks.values()), since):
                    self.stays[entry].append(Stay(since.pop(entry), step, "core"))
                since = dict.fromkeys(saved, step) | since
        for entry, start in since.items():
            self.stays[entry].append(Stay(start, len(self._timeline), "core"))

    def _follow_recalls(self) -> None:
        entries = self._conversation.entries
        quotations = cache(lambda: Quotations(entries))
        for event in self._conversation.events:
            if isinstance(event, Search) and event.hits and event.result is not None:
                found = {entry for hit in event.hits for entry in quotations().within(hit.text, event.result)}
                self._share_stays(event.result, found, "recalled")
        for index, entry in enumerate(entries):
            if entry.kind == "injected":
                self._share_stays(index, quotations().within(entry.message.text, index), "recalled")

    def _adopt(self, recalls: Sequence[Recall]) -> None:
        """The diagnosis reads meaning and this module only words, so at a question the diagnosis decides."""
        tiers: dict[str | None, Tier] = {
            "core": "core",
            "summary": "summary",
            "recalled": "recalled",
            "injected": "recalled",
        }
        for recall in recalls:
            if not recall.evidence or recall.evidence[0].conversation is not None:
                continue
            step, stays = self._timeline.answer_of_turn[recall.turn], self.stays[recall.evidence[0].entry]
            if recall.place in tiers:
                stays.append(Stay(step, step + 1, tiers[recall.place]))
            elif recall.place == "archive":
                stays[:] = [stay for stay in stays if stay.tier == "window" or not stay.start <= step < stay.stop]

"""Brings the derived tables up to date with the record, one bounded round at a time."""

from __future__ import annotations

import logging
import time
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from ...diagnosis.diagnose import EARLIER_CONVERSATIONS, Diagnoser
from ...diagnosis.findings import Diagnosed
from ...memory.models import ModelUnavailable
from ...tracing.config import Config
from ...tracing.conversation import Conversation, ConversationKey
from ...tracing.rebuild import Fragment, MemoryTools, assemble
from ...tracing.store.derived_rows import DerivedRows, Member, Round
from . import snapshots
from .fragments import link_keys, place, read_fragments
from .rows import failure_rows, rows_of

if TYPE_CHECKING:  # the worker process has only proxies of these, and no need of DuckDB
    from ...tracing.store.derived import Derived
    from ...tracing.store.record import Record

ROUND_BYTES, LARGEST_ROUND_BYTES = 4 << 20, 64 << 20
REDIAGNOSED_AT_ONCE = 50
CACHE_BYTES = 24 << 20
MODEL_RETRY_SECONDS = 60

log = logging.getLogger(__name__)


@dataclass
class _Recent:
    """What a conversation's next turn needs, if the work for its old turns is not to be done again."""

    fragments: dict[int, Fragment]
    diagnosed: Diagnosed | None = None
    """None where the verdicts drew on other conversations, which may change."""
    size: int = 0


def _rough_size(conversation: Conversation) -> int:
    text = sum(len(entry.message.text) + 400 for entry in conversation.entries)
    prompts = sum(stop - start for call in conversation.calls for start, stop in call.prompt)
    return text + 8 * prompts + 2000 * len(conversation.calls)


class Deriver:
    def __init__(self, record: Record, derived: Derived, config: Config) -> None:
        self._record, self._derived = record, derived
        self._tools = config.section("memory_tools", MemoryTools)
        self._diagnoser = Diagnoser(config)
        self._recent = OrderedDict[ConversationKey, _Recent]()
        self._retry_models_at = 0.0
        self.problem: str | None = None
        """Why diagnosis is waiting. Conversations are rebuilt and shown meanwhile."""

    def load_models(self) -> None:
        try:
            self._diagnoser.load()
            self.problem = None
        except ModelUnavailable as error:
            self._note_missing_models(error)

    def _note_missing_models(self, error: ModelUnavailable) -> None:
        self.problem, self._retry_models_at = str(error), time.monotonic() + MODEL_RETRY_SECONDS

    def close(self) -> None:
        self._recent.clear()

    def step(self) -> bool:
        """False when there was nothing to do. After an exception the cache is unsound, so use a new Deriver."""
        if self.problem and time.monotonic() > self._retry_models_at:
            self.load_models()
        outdated = [] if self.problem else self._derived.undiagnosed(REDIAGNOSED_AT_ONCE)
        through, trace_ids = self._derived.next_traces(self._round_bytes()) or (None, list[str]())
        if through is None and not outdated:
            return False
        self._derived.save(self._round(through, trace_ids, outdated))
        self._trim_cache()
        return True

    def _round_bytes(self) -> int:
        """A round assembles anew each conversation that it touches, so rounds grow with the longest recent one."""
        longest = max((recent.size for recent in self._recent.values()), default=0)
        return min(ROUND_BYTES + 4 * longest, LARGEST_ROUND_BYTES)

    def _round(self, through: int | None, trace_ids: Sequence[str], outdated: Sequence[ConversationKey]) -> Round:
        fresh = list(read_fragments(self._record, trace_ids))
        left, joined = place(self._derived, trace_ids, fresh)
        touched = sorted({member.key for member in left + joined}.union(outdated))
        gone = {member.fragment for member in left}
        members = _by_conversation([*(m for m in self._derived.members_of(touched) if m.fragment not in gone), *joined])
        self._gather(touched, members, {arrived.id: arrived.fragment for arrived in fresh})
        rows = self._derive(members)
        return Round(through, list(gone), joined, link_keys(joined), touched, rows)

    def _gather(
        self,
        touched: Iterable[ConversationKey],
        members: Mapping[ConversationKey, list[Member]],
        fresh: dict[int, Fragment],
    ) -> None:
        """Leaves each touched conversation in the cache with exactly its members' fragments."""
        before = {key: self._recent.pop(key, None) or _Recent({}) for key in touched}
        known = {name: fragment for recent in before.values() for name, fragment in recent.fragments.items()} | fresh
        if missing := {m.trace_id for group in members.values() for m in group if m.fragment not in known}:
            known |= {each.id: each.fragment for each in read_fragments(self._record, missing)}
        for key, group in members.items():
            # A fragment is absent if later spans have since changed its trace. Their own round will place it.
            fragments = {member.fragment: known[member.fragment] for member in group if member.fragment in known}
            self._recent[key] = _Recent(fragments, before[key].diagnosed)

    def _derive(self, members: Mapping[ConversationKey, list[Member]]) -> list[DerivedRows]:
        rows: list[DerivedRows] = []
        rebuilt: dict[ConversationKey, Conversation] = {}
        for key, group in members.items():
            try:
                if conversation := assemble(key, self._recent[key].fragments.values(), self._tools):
                    rebuilt[key] = conversation
            except Exception as error:
                rows.append(_failure(key, group, error))
        for key, conversation in rebuilt.items():
            try:
                rows.append(self._diagnose(conversation, members[key], rebuilt))
            except Exception as error:
                rows.append(_failure(key, members[key], error))
        return rows

    def _diagnose(
        self, conversation: Conversation, members: Sequence[Member], rebuilt: Mapping[ConversationKey, Conversation]
    ) -> DerivedRows:
        recent, diagnosis = self._recent[conversation.key], None
        earlier = cache(lambda: self._earlier(conversation, rebuilt))
        if not self.problem:
            try:
                diagnosis = self._diagnoser.diagnose(conversation, earlier, recent.diagnosed)
            except ModelUnavailable as error:
                self._note_missing_models(error)
        diagnosed = Diagnosed(conversation, diagnosis)
        used_earlier = conversation.user is not None and earlier.cache_info().currsize > 0
        recent.diagnosed, recent.size = None if used_earlier else diagnosed, _rough_size(conversation)
        return rows_of(diagnosed, members, used_earlier=used_earlier)

    def _earlier(self, later: Conversation, rebuilt: Mapping[ConversationKey, Conversation]) -> list[Conversation]:
        """Those of this round are not stored yet, and take the place of their stored selves."""
        if later.user is None:
            return []
        keys = self._derived.earlier(later.key.service, later.user, later.start_ns, EARLIER_CONVERSATIONS)
        stored = [
            snapshots.decode(s).conversation for s in self._derived.snapshots([k for k in keys if k not in rebuilt])
        ]
        candidates = [
            other
            for other in (*stored, *rebuilt.values())
            if (other.key.service, other.user) == (later.key.service, later.user) and other.start_ns < later.start_ns
        ]
        return sorted(candidates, key=lambda other: (other.start_ns, other.key))[-EARLIER_CONVERSATIONS:]

    def _trim_cache(self) -> None:
        size = sum(recent.size + 1000 for recent in self._recent.values())
        while size > CACHE_BYTES and len(self._recent) > 1:
            size -= self._recent.popitem(last=False)[1].size + 1000


def _by_conversation(members: Iterable[Member]) -> dict[ConversationKey, list[Member]]:
    groups: dict[ConversationKey, list[Member]] = defaultdict(list)
    for member in members:
        groups[member.key].append(member)
    return groups


def _failure(key: ConversationKey, members: Sequence[Member], error: Exception) -> DerivedRows:
    log.error("could not rebuild the conversation %r", key.id, exc_info=error)
    return failure_rows(key, members, error)

"""Reads stored traces into fragments, and decides which conversation each belongs to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple

from msgspec import msgpack
from msgspec.structs import replace

from ...tracing.otlp.read import records_of
from ...tracing.rebuild import Fragment, Link, assign, fragments_of
from ...tracing.spans import LogRecord, Span
from ...tracing.store.derived_rows import LinkKey, Member

if TYPE_CHECKING:
    from ...tracing.store.derived import Derived
    from ...tracing.store.record import Record

_CHUNKS_AT_ONCE = 512
_LINKS = msgpack.Decoder(Link)


class Arrived(NamedTuple):
    id: int
    fragment: Fragment
    received_ns: int
    live: bool


def _id(link_id: str) -> int:
    return int.from_bytes(blake2b(link_id.encode(), digest_size=8).digest(), signed=True)


def read_fragments(record: Record, trace_ids: Iterable[str]) -> Iterator[Arrived]:
    """Each trace is parsed as soon as its last chunk is read, so a long conversation is never unpacked all at once."""
    places = record.chunks_of(trace_ids)
    ending: dict[int, list[str]] = defaultdict(list)
    for trace_id, chunk_ids in places.items():
        ending[chunk_ids[-1]].append(trace_id)
    order = sorted({chunk_id for chunk_ids in places.values() for chunk_id in chunk_ids})
    partial: dict[str, list[Span | LogRecord]] = {trace_id: [] for trace_id in places}
    live: set[int] = set()
    for at in range(0, len(order), _CHUNKS_AT_ONCE):
        for chunk_id, chunk in sorted(record.chunks(order[at : at + _CHUNKS_AT_ONCE]).items()):
            if chunk.live:
                live.add(chunk_id)
            for item in records_of(chunk.request()):
                if item.trace_id in partial:
                    partial[item.trace_id].append(item)
            for fragment in fragments_of(item for trace_id in ending[chunk_id] for item in partial.pop(trace_id)):
                yield Arrived(
                    _id(fragment.link.id), fragment, chunk.received_ns, not live.isdisjoint(places[fragment.trace_id])
                )


def _links(members: Iterable[Member]) -> list[Link]:
    return [_LINKS.decode(member.link) for member in members if member.link]


def _neighbours(derived: Derived, links: Sequence[Link], replaced: Mapping[int, Member]) -> dict[int, Member]:
    """Every stored member that is connected to the links through shared keys."""
    found: dict[int, Member] = {}
    asked: set[int] = set()
    while keys := {key for link in links for key in link.keys} - asked:
        asked |= keys
        near = [m for m in derived.members_near(keys) if m.fragment not in found and m.fragment not in replaced]
        found |= {member.fragment: member for member in near}
        links = _links(near)
    return found


def place(derived: Derived, trace_ids: Sequence[str], fresh: Sequence[Arrived]) -> tuple[list[Member], list[Member]]:
    """The memberships that end and those that begin. A late trace can move others, as when it joins two halves."""
    replaced = {member.fragment: member for member in derived.members_in(trace_ids)}
    links = [arrived.fragment.link for arrived in fresh]
    neighbours = _neighbours(derived, links + _links(replaced.values()), replaced)
    homes = {_id(link_id): home for link_id, home in assign(links + _links(neighbours.values())).items()}
    moved = [member for member in neighbours.values() if homes[member.fragment] != member.key]
    joined = [replace(m, service=homes[m.fragment].service, conversation=homes[m.fragment].id) for m in moved]
    for number, fragment, received_ns, live in fresh:
        home, encoded = homes[number], msgpack.encode(fragment.link) if fragment.link.keys else None
        joined.append(Member(number, fragment.trace_id, home.service, home.id, encoded, received_ns, live))
    return [*replaced.values(), *moved], joined


def link_keys(members: Iterable[Member]) -> list[LinkKey]:
    return [LinkKey(key, _id(link.id)) for link in _links(members) for key in link.keys]

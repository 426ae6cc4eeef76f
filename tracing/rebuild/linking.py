"""Finds the conversation of a fragment that names none.

It is the conversation of another record of the same call, or else of the call whose prompt and reply it carries on.
A reply is carried on once, so two users who both begin with "hi" each keep a conversation of their own.
"""

from collections.abc import Iterable

from msgspec import Struct

from ..conversation import ConversationKey
from .links import DEPTH, LOST_REACH, Chain, Link, Step


class _Offer(Struct, gc=False):
    link: Link
    step: Step
    taken: bool = False


class _Offers:
    """The calls seen so far, by how they end."""

    def __init__(self) -> None:
        self._open: dict[tuple[object, ...], list[_Offer]] = {}
        self._latest: dict[Chain, Link] = {}
        self._tool_calls: dict[int | None, Link] = {}

    def add(self, link: Link, step: Step) -> None:
        offer = _Offer(link, step)
        lengths = range(step.shortest_end, len(step.leaves) + 1)
        ends = [("whole", step.leaves), *(("end", step.leaves[-length:]) for length in lengths)]
        for end in ends if step.leaves else ():
            self._open.setdefault(end, []).append(offer)
            self._open.setdefault((*end, step.instructions), []).append(offer)
        if step.tool_call is not None:
            self._tool_calls[step.tool_call] = link
        if step.said:
            self._latest[step.said[-DEPTH:] + step.asked] = self._latest[step.said[-DEPTH:]] = link

    def predecessor(self, link: Link, step: Step) -> Link | None:
        by_tool_call = self._tool_calls.get(step.earlier_tool_call)
        if by_tool_call and len(step.said) < DEPTH:
            return by_tool_call  # a few words could take the offer that another conversation needs
        return self._by_words(link, step) or by_tool_call

    def _by_words(self, link: Link, step: Step) -> Link | None:
        said = step.said
        if step.asked and (failed := self._take(link, step, "end", (said + step.asked)[-DEPTH:])):
            return failed
        if not said:
            return None
        if found := self._carried_on(link, step, said):
            return found
        # A regenerated answer, an edited question or a router carries on a reply that was carried on before.
        sibling = self._latest.get(said[-DEPTH:] + step.asked) or (len(said) >= 4 and self._latest.get(said[-DEPTH:]))
        if sibling and _related(link, sibling):
            return sibling
        for lost in range(1, min(LOST_REACH, len(said) - 1) + 1):
            if (lost == 1 or len(said) - lost > 1) and (found := self._carried_on(link, step, said[:-lost])):
                return found
        # The application may have reworded the question between sending it and keeping it.
        return self._take(link, step, "end", said[-1:]) if step.telling else None

    def _carried_on(self, link: Link, step: Step, said: Chain) -> Link | None:
        tail = said[-DEPTH:]
        # An opening exchange is looked for among openings first: the same words may end a longer conversation.
        if len(tail) < DEPTH and (found := self._take(link, step, "whole", tail)):
            return found
        if found := self._take(link, step, "end", tail):
            return found
        for depth in range(len(tail) - 1, 1, -1):  # an earlier prompt that held fewer messages than this one
            if found := self._take(link, step, "whole", tail[-depth:]):
                return found
        return None

    def _take(self, link: Link, step: Step, *end: object) -> Link | None:
        """The latest offer that is still open, and by preference one with the same system prompt."""
        for key in ((*end, step.instructions), end):
            offers = self._open.get(key)
            while offers and offers[-1].taken:
                offers.pop()
            if offers and _related(link, offers[-1].link):
                offers[-1].taken = True
                return offers[-1].link
        return None


def _related(link: Link, other: Link) -> bool:
    return not set(link.keys).isdisjoint(other.keys)


def assign(links: Iterable[Link]) -> dict[str, ConversationKey]:
    """The conversation of each link, by its id. One with no stated id is named after its first trace."""
    by_id = {link.id: link for link in links}
    keys = {
        link.id: ConversationKey(link.service, link.conversation_id) for link in by_id.values() if link.conversation_id
    }
    unnamed = [link for link in by_id.values() if not link.conversation_id]
    if not unnamed:
        return keys
    steps = sorted(((step, link) for link in by_id.values() for step in link.steps), key=_step_order)
    responses: dict[int | None, tuple[Step, Link]] = {}
    for step, link in sorted(steps, key=lambda pair: not pair[1].conversation_id):
        if step.response is not None:
            responses.setdefault(step.response, (step, link))

    joins: dict[str, str] = {}  # always from the later link to the earlier
    offers = _Offers()
    summarisers: dict[int | None, Link] = {}
    for step, link in steps:
        if link.conversation_id:
            continue
        original, source = responses.get(step.response, (step, link))
        is_copy = source is not link and original.start_ns <= step.end_ns and step.start_ns <= original.end_ns
        if is_copy and source.conversation_id:
            keys.setdefault(link.id, keys[source.id])
        elif not is_copy:
            source = responses[previous][1] if (previous := step.previous_response) in responses else None
            source = source or offers.predecessor(link, step)
        if source and _link_order(source) < _link_order(link):
            joins.setdefault(link.id, source.id)
        elif source and source is not link:
            joins.setdefault(source.id, link.id)
        if step.summary_written is not None:
            summarisers[step.summary_written] = link
        summariser = summarisers.pop(step.summary_read, None) if source else None
        if source and summariser and _link_order(source) < _link_order(summariser):
            joins.setdefault(summariser.id, source.id)
        if not is_copy or link.id in keys:
            offers.add(link, step)
    for link in sorted(unnamed, key=_link_order):
        keys.setdefault(link.id, keys[joins[link.id]] if link.id in joins else ConversationKey(link.service, link.id))
    return keys


def _link_order(link: Link) -> tuple[int, str]:
    return link.start_ns, link.id


def _step_order(pair: tuple[Step, Link]) -> tuple[int, str]:
    return pair[0].start_ns, pair[1].id

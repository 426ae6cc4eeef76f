"""Finds the conversation of a fragment that names none.

It is the conversation of another record of the same call, or else of the call whose prompt and reply it carries on.
A reply is carried on once, so two users who both begin with "hi" each keep a conversation of their own.
"""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

from msgspec import Struct

from ...memory.messages import Message
from ..conversation import ConversationKey
from ..dialects.observed import Call
from ..dialects.wording import is_injected, is_summary

_DEPTH = 6
"""How many messages must agree, where both prompts have that many."""
_LOST_REACH = 4
"""How many messages of lost turns a link can bridge."""
_CALLS_AT_EACH_END = 4
_TELLING_USER_CHARS = 40
_TELLING_REPLY_CHARS = 80
_SHORTEST_UNIQUE_ID = 16
_HOUR_NS = 3600 * 10**9

Chain = tuple[int, ...]


class Step(Struct, frozen=True, array_like=True, gc=False):
    """One model call, as hashes."""

    start_ns: int
    end_ns: int
    response: int | None
    previous_response: int | None = None
    instructions: int = 0
    said: Chain = ()
    """The last messages of its prompt, up to the last that the model wrote."""
    asked: Chain = ()
    """The person's messages after that."""
    leaves: Chain = ()
    """How the `said` of the call that carries it on will end."""
    tool_call: int | None = None
    """The id of a tool call that it made."""
    earlier_tool_call: int | None = None
    """The id of the last tool call that its prompt answers."""
    telling: bool = False
    """The last message of `said` is too long to have been written twice by chance."""


class Link(Struct, frozen=True, array_like=True, gc=False):
    id: str
    service: str
    conversation_id: str | None
    start_ns: int
    keys: tuple[int, ...]
    """Two links can affect each other only through a key that both have."""
    steps: tuple[Step, ...] = ()


def link_of(
    trace_id: str, service: str, conversation_id: str | None, user: str | None, start_ns: int, calls: Sequence[Call]
) -> Link:
    keys: set[int] = set()
    steps: list[Step] = []
    for position, call in enumerate(calls):
        response = _unique(service, call.response_id)
        if conversation_id is None and min(position, len(calls) - 1 - position) < _CALLS_AT_EACH_END:
            steps.append(_step(call, service, f"{service}\0{user}", keys))
        elif response is not None:
            steps.append(Step(call.start_ns, call.end_ns, response))
    for step in steps:
        ids = (step.response, step.previous_response, step.tool_call, step.earlier_tool_call)
        keys.update(key for key in ids if key is not None)
    link_id = f"{trace_id}/{conversation_id}" if conversation_id else trace_id
    return Link(link_id, service, conversation_id, start_ns, tuple(sorted(keys)), tuple(steps))


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _unique(service: str, id: str | None) -> int | None:
    # Mock servers and some local ones repeat a short id.
    return _hash(f"{service}\0{id}") if id and len(id) >= _SHORTEST_UNIQUE_ID else None


def _step(call: Call, service: str, owner: str, keys: set[int]) -> Step:
    prompt = call.prompt or ()
    # Tool messages often last for their own turn only, so a tool call counts only while it is the model's last word.
    talk: list[Message] = []
    asked = None
    for message in reversed(prompt):
        if message.role == "assistant" and (asked is None or not message.tool_calls):
            asked = len(talk) if asked is None else asked
            talk.append(message)
        elif message.role == "user" and not is_summary(message.text) and not is_injected(message.text):
            talk.append(message)
        if len(talk) >= _DEPTH + _LOST_REACH + (asked or 0):
            break
    talk.reverse()
    said = talk[: len(talk) - asked] if asked is not None else []
    output = [call.output] if call.output and (call.output.text or call.output.tool_calls) else []
    leaves = ([message for message in talk if not message.tool_calls] + output)[-_DEPTH:]

    hashes = {message: _hash(f"{owner}\0{message.role}\0{_words(message)}") for message in (*talk, *output)}
    # Tool messages can crowd all else out of a small window. Of parallel calls, the first stands for all.
    recent = prompt[-_DEPTH - _LOST_REACH :]
    answered = next((message.tool_calls[0].id for message in reversed(recent) if message.tool_calls), None)
    hour = call.start_ns // _HOUR_NS
    keys.update(_keys(leaves, hashes, (hour,), alone=len(leaves) <= 3 or answered is not None))
    for end in range(max(len(said) - _LOST_REACH, 1), len(said) + 1):
        keys.update(_keys(said[:end], hashes, (hour, hour - 1), alone=len(said) == 1))
    if not said:  # it may be the retry of an opening call that failed
        keys.update(_keys(talk, hashes, (hour, hour - 1), alone=True))
    return Step(
        call.start_ns,
        call.end_ns,
        _unique(service, call.response_id),
        _unique(service, call.previous_response_id),
        _hash(prompt[0].text) if prompt and prompt[0].role == "system" else 0,
        tuple(hashes[message] for message in said),
        tuple(hashes[message] for message in talk[len(said) :]),
        tuple(hashes[message] for message in leaves),
        _unique(service, next((made.id for message in output for made in message.tool_calls), None)),
        _unique(service, answered),
        bool(said) and len(said[-1].text) >= _TELLING_REPLY_CHARS,
    )


def _words(message: Message) -> str:
    return " ".join(call.id or call.name + call.arguments for call in message.tool_calls) or message.text.strip()


def _keys(talk: list[Message], hashes: dict[Message, int], hours: tuple[int, ...], alone: bool) -> Iterable[int]:
    """Keys for how `talk` ends. Words that anyone might say hold only for about an hour, to keep their key rare."""
    chain = [hashes[message] for message in talk]
    if talk and (alone or len(talk[-1].text) >= _TELLING_REPLY_CHARS):
        yield from (_hash(f"{chain[-1:]}{hour}") for hour in hours)
    user_chars = 0
    for depth, message in enumerate(reversed(talk[-_DEPTH:]), 1):
        user_chars += len(message.text) if message.role == "user" else 0
        if depth >= 2 and user_chars >= _TELLING_USER_CHARS:
            yield _hash(f"{chain[-depth:]}")
            return
        if depth == 2:
            yield from (_hash(f"{chain[-2:]}{hour}") for hour in hours)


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
        ends = [("whole", step.leaves), *(("end", step.leaves[-n:]) for n in range(1, len(step.leaves) + 1))]
        for end in ends if step.leaves else ():
            self._open.setdefault(end, []).append(offer)
            self._open.setdefault((*end, step.instructions), []).append(offer)
        if step.tool_call is not None:
            self._tool_calls[step.tool_call] = link
        if step.said:
            self._latest[step.said[-_DEPTH:] + step.asked] = self._latest[step.said[-_DEPTH:]] = link

    def predecessor(self, link: Link, step: Step) -> Link | None:
        by_words = self._by_words(link, step)  # in any case, so that the offer is taken
        return self._tool_calls.get(step.earlier_tool_call) or by_words

    def _by_words(self, link: Link, step: Step) -> Link | None:
        said = step.said
        if step.asked and (failed := self._take(link, step, "end", (said + step.asked)[-_DEPTH:])):
            return failed
        if not said:
            return None
        if found := self._carried_on(link, step, said):
            return found
        # A regenerated answer, an edited question or a router carries on a reply that was carried on before.
        sibling = self._latest.get(said[-_DEPTH:] + step.asked) or (len(said) >= 4 and self._latest.get(said[-_DEPTH:]))
        if sibling and _related(link, sibling):
            return sibling
        for lost in range(1, min(_LOST_REACH, len(said) - 1) + 1):
            if found := self._carried_on(link, step, said[:-lost], shortest=1 if lost == 1 else 2):
                return found
        # The application may have reworded the question between sending it and keeping it.
        return self._take(link, step, "end", said[-1:]) if step.telling else None

    def _carried_on(self, link: Link, step: Step, said: Chain, shortest: int = 1) -> Link | None:
        tail = said[-_DEPTH:]
        if len(tail) >= shortest and (found := self._take(link, step, "end", tail)):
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

    joins: dict[str, str] = {}
    offers = _Offers()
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
        if source and (source.start_ns, source.id) < (link.start_ns, link.id):
            joins.setdefault(link.id, source.id)
        elif source and source is not link:
            joins.setdefault(source.id, link.id)
        if not is_copy or link.id in keys:
            offers.add(link, step)
    for link in sorted(unnamed, key=lambda link: (link.start_ns, link.id)):
        keys.setdefault(link.id, keys[joins[link.id]] if link.id in joins else ConversationKey(link.service, link.id))
    return keys


def _step_order(pair: tuple[Step, Link]) -> tuple[int, str]:
    return pair[0].start_ns, pair[1].id

"""What is kept of a fragment in order to find its conversation: hashes, and no text."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

from msgspec import Struct

from ...memory.messages import Message, ToolCall
from ..dialects.observed import Call
from ..dialects.wording import is_injected, is_summary
from .kinds import asks_for_summary

DEPTH = 6
"""How many messages must agree, where both prompts have that many."""
LOST_REACH = 4
"""How many messages of lost turns a link can bridge."""
_CALLS_AT_EACH_END = 4
_TELLING_USER_CHARS = 40
_TELLING_REPLY_CHARS = 80
_SHORTEST_UNIQUE_ID = 16
_SUMMARY_ENDING = 24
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
    shortest_end: int = 2
    """How few messages of `leaves` are enough to know it by."""
    tool_call: int | None = None
    """The id of a tool call that it made."""
    earlier_tool_call: int | None = None
    """The id of the last tool call that its prompt answers."""
    summary_written: int | None = None
    summary_read: int | None = None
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
        keys.update(key for key in (*ids, step.summary_written, step.summary_read) if key is not None)
    link_id = f"{trace_id}/{conversation_id}" if conversation_id else trace_id
    return Link(link_id, service, conversation_id, start_ns, tuple(sorted(keys)), tuple(steps))


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _unique(service: str, id: str | None) -> int | None:
    # Mock servers and some local ones repeat a short id.
    return _hash(f"{service}\0{id}") if id and len(id) >= _SHORTEST_UNIQUE_ID else None


def _tool_call(service: str, made: ToolCall | None) -> int | None:
    return _unique(f"{service}\0{made.name}{made.arguments}", made.id) if made else None


def _is_telling(talk: list[Message]) -> bool:
    return bool(talk) and len(talk[-1].text) >= _TELLING_REPLY_CHARS


def _ending(owner: str, summary: str) -> int:
    """A summary is sent under a heading, and sometimes within a tag."""
    return _hash(owner + summary.rsplit("</", 1)[0].strip()[-_SUMMARY_ENDING:])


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
        if len(talk) >= DEPTH + LOST_REACH + (asked or 0):
            break
    talk.reverse()
    said = talk[: len(talk) - asked] if asked is not None else []
    output = [call.output] if call.output and (call.output.text or call.output.tool_calls) else []
    leaves = ([message for message in talk if not message.tool_calls] + output)[-DEPTH:]

    hashes = {message: _hash(f"{owner}\0{message.role}\0{_words(message)}") for message in (*talk, *output)}
    # Tool messages can crowd all else out of a small window. Of parallel calls, the first stands for all.
    recent = prompt[-DEPTH - LOST_REACH :]
    answered = next((message.tool_calls[0] for message in reversed(recent) if message.tool_calls), None)
    hour = call.start_ns // _HOUR_NS
    stands_alone = len(leaves) <= 3 or answered is not None or _is_telling(leaves)
    keys.update(_keys(leaves, hashes, (hour,), stands_alone))
    for end in range(max(len(said) - LOST_REACH, 1), len(said) + 1):
        keys.update(_keys(said[:end], hashes, (hour, hour - 1), alone=len(said) == 1 or _is_telling(said[:end])))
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
        1 if stands_alone else 2,
        _tool_call(service, next((made for message in output for made in message.tool_calls), None)),
        _tool_call(service, answered),
        _ending(owner, output[0].text) if output and not said and asks_for_summary(call) else None,
        next((_ending(owner, m.text) for m in prompt[:3] if is_summary(m.text, m.role == "system")), None),
        _is_telling(said),
    )


def _words(message: Message) -> str:
    return " ".join(call.id or call.name + call.arguments for call in message.tool_calls) or message.text.strip()


def _keys(talk: list[Message], hashes: dict[Message, int], hours: tuple[int, ...], alone: bool) -> Iterable[int]:
    """Keys for how `talk` ends. Words that anyone might say hold only for about an hour, to keep their key rare."""
    chain = [hashes[message] for message in talk]
    if talk and alone:
        yield from (_hash(f"{chain[-1:]}{hour}") for hour in hours)
    user_chars = 0
    for depth, message in enumerate(reversed(talk[-DEPTH:]), 1):
        user_chars += len(message.text) if message.role == "user" else 0
        if depth >= 2 and user_chars >= _TELLING_USER_CHARS:
            yield _hash(f"{chain[-depth:]}")
            return
        if depth == 2:
            yield from (_hash(f"{chain[-2:]}{hour}") for hour in hours)

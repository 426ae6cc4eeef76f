"""A conversation reduced to the numbers that a what-if needs. It holds no text, and the store keeps one for each."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from ...memory.errors import PagefaultError
from ...memory.messages import Message
from ...tracing.conversation import Conversation, ModelCall, Usage
from ...tracing.events import Pressure, Summary, Trigger
from ..findings import Recall
from ..token_parts import PromptSum

Policy = Literal["messages", "tokens", "flush"]
Counting = Literal["model", "chars"]

FORMAT = b"\x01"
CHARACTERS_A_TOKEN = 4

PLAIN, QUESTION, TOOL_RESULT, NOTICE, WARNING = range(5)
"""The roles of a message in the queue."""

_CACHE_LIFETIME_NS = 5 * 60 * 10**9
_OUTSIDE_QUEUE = ("instructions", "injected", "summary")


class Setting(Struct, frozen=True, array_like=True):
    policy: Policy
    size: int


class Profile(Struct, array_like=True, gc=False):
    """Lengths are in tokens times `scale`. The queue is every message that a window could hold, in order."""

    scale: int
    start_ns: int
    setting: Setting | None
    """What the agent really ran with."""
    models: list[tuple[str | None, str | None]]
    """Each model with its provider."""
    unseen: int
    """What the provider counted in every prompt beyond what the trace shows, such as unrecorded tool schemas."""
    ratio: float
    """The provider's tokens for one of ours, in the rest of the prompt."""

    # One item for each message of the queue.
    lengths: list[int]
    roles: bytes

    # One item for each model call.
    ends: list[int]
    """How many messages of the queue came before it."""
    fixed: list[int]
    """Instructions, core memory, injected memory and tool schemas."""
    summaries: list[int]
    outputs: list[int]
    model_indices: list[int]
    warm: bytes
    """1 where the fixed part is that of the previous call, and recent enough to be in the provider's cache."""

    # Recall questions.
    needs: list[tuple[int, int]]
    """For each that depends on the window: its turn's first call, and the oldest message that it needs."""
    always_in_view: int
    out_of_reach: int
    unjudged: int


class ReplayedCall(NamedTuple):
    turn: int
    stop: int
    """The entry that its prompt stops before."""
    call: ModelCall
    recorded: bool
    """If not, `call` is a neighbour that lends it its model and instructions."""


def encode(profile: Profile) -> bytes:
    return FORMAT + msgspec.msgpack.encode(profile)


_decoder = msgspec.msgpack.Decoder(Profile)


def decode(data: bytes) -> Profile:
    if data[:1] != FORMAT:
        raise PagefaultError("a what-if profile was written by a newer pagefault; upgrade to read it")
    return _decoder.decode(data[1:])


def queue_entries(conversation: Conversation) -> list[int]:
    """The entries that make up the queue: all but the fixed part, and what was never meant for the agent's prompt."""
    entries, calls = conversation.entries, conversation.calls
    own = [call for call in calls if call.purpose == "agent"]
    seen = _covered((run for call in own for run in call.prompt), len(entries))
    others = [call for call in calls if call.purpose != "agent"]
    foreign = _covered((run for call in others for run in call.prompt), len(entries))
    for call in calls:
        for index in call.output:
            foreign[index] = call.purpose != "agent"

    def is_discarded(index: int) -> bool:
        following = entries[index + 1].kind if index + 1 < len(entries) else None
        return entries[index].kind == "tool_call" and following != "tool_result"

    return [
        index
        for index, entry in enumerate(entries)
        if entry.kind not in _OUTSIDE_QUEUE and (seen[index] or not (foreign[index] or is_discarded(index)))
    ]


def profile_of(conversation: Conversation, recalls: Sequence[Recall], tokens: Counting = "model") -> Profile:
    entries, queue = conversation.entries, queue_entries(conversation)
    by_model = tokens == "model"
    lengths = [entry.tokens if by_model else _characters(entry.message) for entry in entries]
    queued = [0] * len(entries)
    for index in queue:
        queued[index] = 1
    position = [0, *accumulate(queued)]

    in_fixed = [entry.kind in ("instructions", "injected") for entry in entries]
    fixed_sum = PromptSum(length * chosen for length, chosen in zip(lengths, in_fixed, strict=True))
    identity = PromptSum(hash(e.message) if chosen else 0 for e, chosen in zip(entries, in_fixed, strict=True))
    summary_sum = PromptSum(n if e.kind == "summary" else 0 for n, e in zip(lengths, entries, strict=True))
    whole_sum = PromptSum(lengths)
    toolsets = conversation.toolset_tokens

    ends: list[int] = []
    fixed: list[int] = []
    summaries: list[int] = []
    outputs: list[int] = []
    model_indices: list[int] = []
    warm = bytearray()
    counts: list[tuple[int, int]] = []
    models: dict[tuple[str | None, str | None], int] = {}
    first_calls: dict[int, int] = {}
    previous, previous_ns = None, 0
    for turn, stop, call, recorded in replayed_calls(conversation):
        first_calls.setdefault(turn, len(ends))
        ends.append(max(position[stop], ends[-1] if ends else 0))
        schemas = toolsets[call.tools] if by_model and call.tools is not None else 0
        fixed.append(fixed_sum.of(call) + schemas)
        summaries.append(summary_sum.of(call))
        model_indices.append(models.setdefault((call.model, call.provider), len(models)))
        prefix = identity.of(call), call.tools, call.model
        warm.append(prefix == previous and call.start_ns - previous_ns <= _CACHE_LIFETIME_NS)
        previous, previous_ns = prefix, call.start_ns
        written = call.usage.output if by_model and call.usage.output else sum([lengths[i] for i in call.output])
        outputs.append(written if recorded else 0)
        if by_model and recorded and call.usage.input and call.gap is None:
            counts.append((whole_sum.of(call) + schemas, call.usage.input))
    unseen, ratio = _calibration(counts)

    needs = [(first_calls[r.turn], position[min(r.needed)]) for r in windowed(conversation, recalls)]
    others = [recall for recall in recalls if recall.verdict != "cannot_judge" and not _is_about_the_window(recall)]
    always = sum(recall.verdict == "in_view" or recall.place in ("core", "injected") for recall in others)
    return Profile(
        scale=1 if by_model else CHARACTERS_A_TOKEN,
        start_ns=conversation.start_ns,
        setting=_setting(conversation),
        models=list(models),
        unseen=unseen,
        ratio=ratio,
        lengths=[lengths[index] for index in queue],
        roles=_roles(conversation, queue),
        ends=ends,
        fixed=fixed,
        summaries=summaries,
        outputs=outputs,
        model_indices=model_indices,
        warm=bytes(warm),
        needs=needs,
        always_in_view=always,
        out_of_reach=len(others) - always,
        unjudged=len(recalls) - len(needs) - len(others),
    )


def windowed(conversation: Conversation, recalls: Sequence[Recall]) -> list[Recall]:
    """The questions whose fate the window decides, in the order of `Profile.needs`."""
    asked = (recall for recall in recalls if conversation.turns[recall.turn - 1].question is not None)
    return [recall for recall in asked if _is_about_the_window(recall) and recall.verdict != "cannot_judge"]


def replayed_calls(conversation: Conversation) -> list[ReplayedCall]:
    """The agent's calls that went through, and one for each turn that has none, such as a log's last question."""
    usable = [call for call in conversation.calls if call.purpose == "agent" and call.prompt and not call.error]
    found = [ReplayedCall(call.turn, max([stop for _, stop in call.prompt]), call, True) for call in usable]
    answered = {call.turn for call in usable}
    later = iter(usable)
    neighbour = usable[0] if usable else _opening_call(conversation)
    upcoming = next(later, None)
    for turn in conversation.turns:
        if turn.number not in answered and turn.question is not None:
            while upcoming is not None and upcoming.turn < turn.number:
                neighbour, upcoming = upcoming, next(later, None)
            found.append(ReplayedCall(turn.number, turn.question + 1, neighbour, False))
    return sorted(found, key=lambda item: item.turn)


def _calibration(counts: list[tuple[int, int]]) -> tuple[int, float]:
    """`unseen` and `ratio`, from our count and the provider's for each call, such that the totals agree."""
    unseen = max(0, min((reported - ours for ours, reported in counts), default=0))
    counted = sum(ours for ours, _ in counts)
    ratio = sum(reported - unseen for _, reported in counts) / counted if counted else 1.0
    # Tokenizers differ by less than this. A larger gap says nothing about what a message costs.
    return unseen, min(max(ratio, 0.5), 2.0)


def _is_about_the_window(recall: Recall) -> bool:
    """Not if it also needs a fact that this conversation never held."""
    return bool(recall.needed) and recall.place not in ("earlier_conversation", "unrecorded")


def _opening_call(conversation: Conversation) -> ModelCall:
    """Stands in where no call was recorded at all: its prompt is whatever instructions there are."""
    prompt = [(0, len(conversation.entries))]
    return ModelCall("", "", "", 0, 0, 0, "agent", None, None, prompt, [], Usage())


def _roles(conversation: Conversation, queue: list[int]) -> bytes:
    entries, calls = conversation.entries, conversation.calls
    by_kind = {"person": QUESTION, "tool_result": TOOL_RESULT, "notice": NOTICE}
    roles = [by_kind.get(entry.kind, PLAIN) for entry in entries]
    # Notices end the next prompt in the order of their events. A login or the like starts a turn, as a question does.
    for event in reversed(conversation.events):
        if not isinstance(event, Trigger | Pressure):
            continue
        following = (calls[index] for index in range(event.call, len(calls)))
        runs = next((call.prompt for call in following if call.purpose == "agent"), ())
        ending = (index for start, stop in reversed(runs) for index in reversed(range(start, stop)))
        notice = next((index for index in ending if roles[index] != WARNING), None)
        if notice is not None and roles[notice] == NOTICE:
            roles[notice] = QUESTION if isinstance(event, Trigger) else WARNING
    return bytes([roles[index] for index in queue])


def _setting(conversation: Conversation) -> Setting | None:
    if (window := conversation.window) is None:
        return None
    if window.unit == "messages":
        return Setting("messages", window.size)
    flushes = window.warn_tokens is not None or any(isinstance(event, Summary) for event in conversation.events)
    return Setting("flush" if flushes else "tokens", window.size)


def _covered(runs: Iterable[tuple[int, int]], entries: int) -> list[int]:
    """For each entry, how many of the runs hold it."""
    changes = [0] * (entries + 1)
    for start, stop in runs:
        changes[start] += 1
        changes[stop] -= 1
    return list(accumulate(changes))


def _characters(message: Message) -> int:
    return len(message.text) + sum(len(call.name) + len(call.arguments) for call in message.tool_calls)

"""Model calls imported from a chat log or a Letta file, whose prompts refer to messages instead of repeating them.

A conversation is one trace, and its messages are numbered from 0. Each `chat` span holds the messages that are new
since the previous span's prompt, so a full-history log of any length stores each message at most twice.
"""

from typing import Final

from ...memory.messages import Message
from .. import names
from ..conversation import Gap
from ..spans import Span
from .genai import described_call
from .observed import NO_REPLY, Observation, Trace
from .prompts import check_length, read_reply
from .shapes import read_message
from .values import Unreadable, as_list, count, decoded

MESSAGES: Final = "pagefault.transcript.messages"  # JSON, in the shape of gen_ai.input.messages
FIRST: Final = "pagefault.transcript.first"  # the number of the first of those messages
PROMPT: Final = "pagefault.transcript.prompt"  # integers: start, stop, start, stop... of half-open runs of numbers

_INCOMPLETE = Gap("prompt_part", "Part of the imported file is missing from the store. Import the file again.")

Runs = list[tuple[int, int]]


def read(span: Span, trace: Trace) -> list[Observation] | None:
    attributes = span.attributes
    if PROMPT not in attributes:
        return None
    if "transcript" not in trace.scratch:
        trace.scratch["transcript"] = _Transcript(trace)
    transcript: _Transcript = trace.scratch["transcript"]

    call = described_call(attributes)
    call.output = read_reply(attributes.get(names.OUTPUT_MESSAGES)) or NO_REPLY
    call.context_limit = count(attributes, names.CONTEXT_LIMIT)
    runs = _runs(attributes[PROMPT])
    added = transcript.added_by(runs)
    call.continues = added is not None
    found = [transcript.messages.get(number) for run in added or runs for number in range(*run)]
    call.prompt = tuple([message for messages in found for message in messages or ()])
    call.gap = _INCOMPLETE if None in found else None
    transcript.previous = [] if call.gap else runs
    return [call]


class _Transcript:
    def __init__(self, trace: Trace) -> None:
        self.messages: dict[int, tuple[Message, ...]] = {
            number: read_message(item)
            for span in trace.spans.values()
            for number, item in enumerate(
                as_list(decoded(span.attributes.get(MESSAGES))), count(span.attributes, FIRST) or 0
            )
        }
        self.previous: Runs = []

    def added_by(self, runs: Runs) -> Runs | None:
        """Where a prompt is the previous one, its reply and then more: that last part."""
        if not self.previous or runs[:-1] != self.previous[:-1] or runs[-1][0] != self.previous[-1][0]:
            return None
        start, stop = self.previous[-1][1] + 1, runs[-1][1]
        # A system message at the start of a continued prompt would be taken to replace the instructions.
        opening = self.messages.get(start)
        return [(start, stop)] if start < stop and opening and opening[0].role != "system" else None


def _runs(value: object) -> Runs:
    edges = as_list(value)
    if not edges or len(edges) % 2 or not all(isinstance(edge, int) for edge in edges):
        raise Unreadable(f"its {PROMPT} is not a list of pairs of integers")
    runs = list(zip(edges[::2], edges[1::2], strict=True))
    check_length(sum(abs(stop - start) for start, stop in runs))
    return runs

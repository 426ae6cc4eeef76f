"""Tells the agent's own calls from those of summarisers, routers, guards and sub-agents.

The agent's replies come back in its later prompts, and a helper's do not. So calls form threads, and the thread with
the most replies is the conversation. A call made while that thread waits, with other instructions, is a helper's.
"""

import re
from collections.abc import Sequence
from itertools import islice

from ...memory.messages import Message
from ..conversation import Purpose
from ..dialects.observed import Call
from ..dialects.wording import is_summary, summary_section
from .history import identity
from .kinds import asks_for_summary

SUMMARY_MATCH = 200
"""How much of a summary must turn up in a prompt. Applications trim the end of one that runs long."""

_NOT_LETTERS = re.compile(r"[\W\d]+")
_SHORTEST_QUOTE = 12
_NEIGHBOURS = 3


def purposes_of(calls: Sequence[Call]) -> list[Purpose]:
    purposes: list[Purpose | None] = [call.purpose for call in calls]
    outside_tools = {call.trace_id for call in calls if call.within is None}
    for position, call in enumerate(calls):
        if call.within and call.trace_id in outside_tools:
            purposes[position] = call.purpose or "helper"
        if call.purpose is None and _wrote_summary(calls, position):
            purposes[position] = "summary"
    undecided = [i for i, call in enumerate(calls) if purposes[i] in (None, "agent") and call.prompt]
    for helper in _helpers([calls[position] for position in undecided]):
        position = undecided[helper]
        purposes[position] = purposes[position] or ("summary" if asks_for_summary(calls[position]) else "helper")
    return [purpose or "agent" for purpose in purposes]


def _wrote_summary(calls: Sequence[Call], position: int) -> bool:
    """Its output heads a following prompt, and not as something that the model said."""
    call = calls[position]
    if call.output is None or len(text := call.output.text.strip()) < _SHORTEST_QUOTE:
        return False
    following = calls[position + 1 : position + _NEIGHBOURS]
    if following and call.output in (following[0].prompt or ())[-_NEIGHBOURS:]:
        return False
    for message in (message for later in following for message in (later.prompt or ())[:3]):
        if (
            text[:SUMMARY_MATCH] not in message.text
            or message in (call.prompt or ())[:3]
            or message.text.strip() == text
        ):
            continue
        labelled = message.text if is_summary(message.text, message.role == "system") else summary_section(message.text)
        if (labelled and 2 * len(text) > len(labelled)) or (message.role != "tool" and asks_for_summary(call)):
            return True
    return False


def _family(call: Call) -> str:
    """How its instructions begin, without the dates and figures that change between calls."""
    opening = call.prompt[0] if call.prompt else None
    if opening is None or opening.role != "system" or is_summary(opening.text, from_system=True):
        return ""
    return _NOT_LETTERS.sub("", opening.text[:120].partition("\n")[0])[:48]


def _helpers(calls: list[Call]) -> list[int]:
    families: list[str] = []
    for position, call in enumerate(calls):
        same = position and (call.continues or call.lost == "start" or _opening(call) is _opening(calls[position - 1]))
        families.append(families[-1] if same else _family(call))
    if len(set(families)) <= 1 and all(families):
        return []
    return _Threads(calls, families).helpers()


def _opening(call: Call) -> Message | None:
    return call.prompt[0] if call.prompt else None


def _last(call: Call, role: str) -> Message | None:
    return next((message for message in islice(reversed(call.prompt or ()), 64) if message.role == role), None)


class _Threads:
    def __init__(self, calls: list[Call], families: list[str]) -> None:
        self._calls, self._families = calls, families
        self._follows: dict[int, int] = {}
        self._threads: dict[int, list[int]] = {}
        roots: list[int] = []
        authors: dict[object, int] = {}
        for position, call in enumerate(calls):
            if position and (call.continues or call.previous_response_id or call.lost):
                self._follows[position] = position - 1
            elif (reply := _last(call, "assistant")) and (author := authors.get(identity(reply))) is not None:
                self._follows[position] = author
            roots.append(roots[self._follows[position]] if position in self._follows else position)
            self._threads.setdefault(roots[-1], []).append(position)
            if call.output:
                authors[identity(call.output)] = position
        self._echoed = set(self._follows.values())

    def helpers(self) -> list[int]:
        helpers: list[int] = []
        waiting: set[int] = set()
        agent_families: set[str] = set()
        helper_families: set[str] = set()
        agent_traces: set[str] = set()
        for thread in sorted(self._threads.values(), key=self._replies, reverse=True):
            first, family = thread[0], self._families[thread[0]]
            is_familiar = family in agent_families and (family != "" or self._is_retried(first))
            is_aside = first in waiting or (
                not self._replies(thread)
                and (
                    family in helper_families
                    or self._calls[first].trace_id in agent_traces
                    or self._serves_another(first)
                )
            )
            strays = thread if is_aside and not is_familiar else self._strays(thread, helper_families)
            helpers += strays
            helper_families.update(self._families[position] for position in strays if self._families[position])
            for position in set(thread).difference(strays):
                waiting.update(range(self._follows.get(position, position) + 1, position))
                agent_families.add(self._families[position])
                if position in self._echoed and self._families[position]:
                    agent_traces.add(self._calls[position].trace_id)
        return helpers

    def _replies(self, thread: list[int]) -> int:
        outputs = (self._calls[position].output for position in thread if position in self._echoed)
        return sum(output is not None and not output.tool_calls for output in outputs)

    def _strays(self, thread: list[int], helper_families: set[str]) -> list[int]:
        """Calls that read the thread under instructions of their own, and whose output went nowhere."""
        own = {self._families[position] for position in thread if position in self._echoed}
        last_own = max((position for position in thread if self._families[position] in own), default=-1)
        strays: list[int] = []
        seen = set(helper_families)
        for position in thread if own else ():
            family, call = self._families[position], self._calls[position]
            # The newest call has had no chance to be echoed, and may be an agent that was handed the conversation.
            if family not in own and (position < last_own or family in seen or self._is_afterthought(call, position)):
                strays.append(position)
                seen.add(family)
        return strays

    def _is_afterthought(self, call: Call, position: int) -> bool:
        earlier = self._calls[self._follows.get(position, position)]
        answered = earlier.output is not None and not earlier.output.tool_calls
        same_run = earlier.run_start_ns is not None and (earlier.trace_id, earlier.run_start_ns) == (
            call.trace_id,
            call.run_start_ns,
        )
        return answered and (same_run or call.prompt is None or call.prompt[-1].role == "assistant")

    def _is_retried(self, position: int) -> bool:
        question = _last(self._calls[position], "user")
        return any(_last(call, "user") == question for call in self._calls[position + 1 : position + 2])

    def _serves_another(self, position: int) -> bool:
        """It was given the question that a neighbour with other instructions answers, or quotes that exchange."""
        call = self._calls[position]
        if (given := _last(call, "user")) is None:
            return False
        for other in range(max(position - _NEIGHBOURS, 0), min(position + _NEIGHBOURS + 1, len(self._calls))):
            neighbour = self._calls[other]
            if self._families[other] == self._families[position] or (question := _last(neighbour, "user")) is None:
                continue
            if question.text == given.text:
                if self._standing(other) > self._standing(position):
                    return True
                continue
            quotable = [question.text, neighbour.output.text if neighbour.output and other < position else ""]
            if any(len(text) >= _SHORTEST_QUOTE and text in given.text for text in quotable):
                return True
        return False

    def _standing(self, position: int) -> tuple[bool, bool, int]:
        return position in self._echoed, bool(self._calls[position].tools), self._calls[position].end_ns

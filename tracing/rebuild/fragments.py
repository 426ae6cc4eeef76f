"""Reads traces through the dialects, and divides each between the conversations in it."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from .. import names
from ..conversation import Gap
from ..dialects.identity import stated_agent, stated_conversation, stated_user
from ..dialects.observed import Call, Observation, ToolRun, Trace
from ..dialects.registry import DIALECTS
from ..dialects.values import MAX_NESTING, Unreadable, count, label
from ..spans import LogRecord, Span
from .links import Link, link_of


class Numbered(NamedTuple):
    """A span that carries our sequence number."""

    session: str
    number: int
    last: int | None
    """On a turn's span, the number of the turn's last span."""
    start_ns: int


class Fragment(Struct, gc=False):
    """The part of one trace that belongs to one conversation. Nothing changes it once it is made."""

    trace_id: str
    link: Link
    end_ns: int
    observations: list[Observation]
    numbered: list[Numbered]
    user: str | None
    agent: str | None
    problems: list[tuple[int, str]]
    """When each unreadable span started, and why it could not be read."""


class _Place(NamedTuple):
    """What a span inherits from those above it."""

    conversation: str | None = None
    tool: ToolRun | None = None
    run: Span | None = None
    """The outermost agent run around it or, failing that, the root."""


_NOWHERE = _Place()
_Member = tuple[Span, list[Observation], str | None]


def fragments_of(records: Iterable[Span | LogRecord]) -> list[Fragment]:
    traces: dict[str, Trace] = {}
    for record in records:
        trace = traces.get(record.trace_id) or traces.setdefault(record.trace_id, Trace())
        if isinstance(record, Span):
            trace.spans[record.span_id] = record
        else:
            trace.logs.setdefault(record.span_id, []).append(record)
    # In time order, each full-history prompt is read just after the one that it extends.
    ordered = [(sorted(trace.spans.values(), key=_span_order), trace) for trace in traces.values() if trace.spans]
    ordered.sort(key=lambda pair: _span_order(pair[0][0]))
    return [fragment for spans, trace in ordered for fragment in _divide(spans, trace)]


def _span_order(span: Span) -> tuple[int, int, str]:
    return span.start_ns, -span.end_ns, span.span_id


def _divide(spans: list[Span], trace: Trace) -> Iterable[Fragment]:
    trace.start_ns = spans[0].start_ns
    readings = {span.span_id: _read(span, trace) for span in spans}
    places: dict[str, _Place] = {}
    groups: dict[str | None, list[_Member]] = {}
    for span in spans:
        observations, problem = readings[span.span_id]
        place = places.get(span.span_id) or _place(span, trace, readings, places)
        groups.setdefault(place.conversation, []).append((span, observations, problem))
    if len(groups) == 2 and None in groups:  # the id is on a sibling or a child only
        (conversation,) = groups.keys() - {None}
        groups = {conversation: [(span, *readings[span.span_id]) for span in spans]}
    for conversation, members in groups.items():
        if conversation or any(observations or problem for _, observations, problem in members):
            yield _fragment(conversation, members, places)


def _read(span: Span, trace: Trace) -> tuple[list[Observation], str | None]:
    try:
        for dialect in DIALECTS:
            if (observations := dialect(span, trace)) is not None:
                break
        else:
            return [], None
    except Exception as error:  # one span must never cost the rest of its conversation
        if isinstance(error, RecursionError):
            reason = f"its JSON is nested more than {MAX_NESTING} levels deep"
        else:
            reason = str(error) if isinstance(error, Unreadable) else f"reading it raised {type(error).__name__}"
        observations = _unread_call(span, reason)
        return _stamped(observations, span), f"Span {span.span_id} of trace {span.trace_id} is unreadable: {reason}."
    return _stamped(observations, span), None


def _unread_call(span: Span, reason: str) -> list[Observation]:
    if span.attributes.get(names.OPERATION) != names.CHAT and span.attributes.get("openinference.span.kind") != "LLM":
        return []
    return [Call(gap=Gap("content", f"The model call's span could not be read: {reason}."))]


def _stamped(observations: list[Observation], span: Span) -> list[Observation]:
    for seen in observations:
        seen.trace_id, seen.span_id = span.trace_id, span.span_id
        seen.start_ns, seen.end_ns = span.start_ns, max(span.end_ns, span.start_ns)
        seen.error = seen.error or span.error or label(span.attributes, names.ERROR_TYPE)
    return observations


def _place(
    span: Span, trace: Trace, readings: dict[str, tuple[list[Observation], str | None]], places: dict[str, _Place]
) -> _Place:
    """Works down from the nearest ancestor whose place is known: a child may start before its parent's clock does."""
    unplaced, place = [span], _NOWHERE
    for ancestor in trace.ancestors(span):
        if known := places.get(ancestor.span_id):
            place = known
            break
        unplaced.append(ancestor)
    for member in reversed(unplaced):
        conversation, tool, run = place
        # A sub-agent often makes up an id of its own, but its work belongs to the conversation that called it.
        if not (tool and conversation):
            conversation = stated_conversation(member.attributes) or conversation
        if (run is None and member.parent_id is None) or (_is_agent_run(member) and not (run and _is_agent_run(run))):
            run = member
        for seen in readings[member.span_id][0]:
            if isinstance(seen, ToolRun):
                seen.within = tool.span_id if tool else None
                tool = seen
            elif isinstance(seen, Call):
                seen.scope = member.origin.scope
                seen.within = tool.span_id if tool else None
                if run is not member:
                    seen.run_start_ns = run.start_ns if run else trace.start_ns
                seen.run_ended = run is not None
        place = places[member.span_id] = _Place(conversation, tool, run)
    return place


def _is_agent_run(span: Span) -> bool:
    attributes = span.attributes
    return attributes.get(names.OPERATION) == names.INVOKE_AGENT or attributes.get("openinference.span.kind") == "AGENT"


def _fragment(conversation: str | None, members: list[_Member], places: dict[str, _Place]) -> Fragment:
    observations: list[Observation] = []
    numbered: list[Numbered] = []
    problems: list[tuple[int, str]] = []
    user = agent = service = None
    end_ns = 0
    for span, found, problem in members:
        attributes = span.attributes
        observations += found
        end_ns = max(end_ns, span.end_ns, span.start_ns)
        user = user or stated_user(attributes)
        if agent is None and places[span.span_id].tool is None:
            agent = stated_agent(attributes)
        if service is None and found and isinstance(found[0], Call):
            service = span.origin.service
        if problem:
            problems.append((span.start_ns, problem))
        if names.SEQUENCE in attributes and (number := count(attributes, names.SEQUENCE)):
            session = label(attributes, names.SESSION) or ""
            numbered.append(Numbered(session, number, count(attributes, names.LAST_SEQUENCE), span.start_ns))
    first = members[0][0]
    calls = [seen for seen in observations if isinstance(seen, Call)]
    link = link_of(first.trace_id, service or first.origin.service, conversation, user, first.start_ns, calls)
    return Fragment(first.trace_id, link, end_ns, observations, numbered, user, agent, problems)

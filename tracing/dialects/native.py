"""What pagefault's own spans state beyond the GenAI conventions."""

from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from .. import names
from ..conversation import Block, Purpose, WindowSetting
from ..events import CoreEdit, Event, Heartbeat, LibraryStep, PageOut, Pressure, Summary, Trigger
from ..spans import Attributes, Span
from . import genai
from .memo import Memo
from .observed import Asked, Call, Observation, Settings, Stated, Trace
from .prompts import read_prompt, read_reply
from .values import Unreadable, as_dict, as_list, count, decoded, label, text_of

_PURPOSES: dict[str | None, Purpose] = {purpose: purpose for purpose in get_args(Purpose)}
_LIBRARY_FIELDS = {
    "library": names.LIBRARY_KIND,
    "action": names.LIBRARY_ACTION,
    "task": names.LIBRARY_TASK,
    "names": names.LIBRARY_NAMES,
    "description": names.LIBRARY_DESCRIPTION,
    "body": names.LIBRARY_BODY,
    "passed": names.LIBRARY_PASSED,
    "reason": names.REASON,
    "expected": names.LIBRARY_EXPECTED,
    "changed_tools": names.LIBRARY_CHANGED_TOOLS,
    "calls_saved": names.LIBRARY_CALLS_SAVED,
}
# A hand-written agent may use any of our attributes without numbering its spans.
_OURS = frozenset(v for v in vars(names).values() if isinstance(v, str) and v.startswith("pagefault."))

_cores: Memo[str, tuple[Block, ...]] = Memo(4_000_000)


def read(span: Span, trace: Trace) -> list[Observation] | None:
    attributes = span.attributes
    if span.name not in _OURS and _OURS.isdisjoint(attributes):
        return None
    if span.name == names.PAGE_OUT_SPAN:
        return [Stated(event=PageOut(0, 0, 0, []), messages=read_prompt(attributes.get(names.PAGED_OUT))[0])]
    found = genai.read(span, trace) or []
    for call in found:
        if isinstance(call, Call):
            call.purpose = _PURPOSES.get(label(attributes, names.PURPOSE))
            call.core = _core(attributes.get(names.CORE_BLOCKS))
            call.agent_estimate = count(attributes, names.TOKEN_ESTIMATE)
            call.context_limit = count(attributes, names.CONTEXT_LIMIT)
    if event := _event(span):
        found.append(Stated(event=event))
    if attributes.get(names.TRIGGER) == "user_message":
        asked = read_prompt(attributes.get(names.INPUT_MESSAGES))[0]
        found.append(
            Asked(question=asked[-1] if asked else None, answer=read_reply(attributes.get(names.OUTPUT_MESSAGES)))
        )
    settings = Settings(
        window=_window(attributes), ranker=label(attributes, names.RANKER), run_group=label(attributes, names.RUN_GROUP)
    )
    if settings.window or settings.ranker or settings.run_group:
        found.append(settings)
    return found or None


def _event(span: Span) -> Event | None:
    attributes = span.attributes
    match span.name:
        case names.HEARTBEAT_SPAN:
            return Heartbeat(0, 0, 0, label(attributes, names.REASON))
        case names.PRESSURE_SPAN:
            return Pressure(0, 0, 0, count(attributes, names.TOKEN_ESTIMATE), count(attributes, names.CONTEXT_LIMIT))
        case names.SUMMARY_SPAN if span.error:  # one that succeeded shows in the next prompt
            return Summary(0, 0, 0, None, [], span.error)
        case names.LIBRARY_SPAN:
            return _library_step(attributes)
        case _:
            pass
    if (block := label(attributes, names.CORE_BLOCK)) and names.CORE_AFTER in attributes and not span.error:
        return CoreEdit(
            0, 0, 0, block, text_of(attributes.get(names.CORE_BEFORE)), text_of(attributes[names.CORE_AFTER])
        )
    trigger = label(attributes, names.TRIGGER)
    return Trigger(0, 0, 0, trigger) if trigger and trigger != "user_message" else None


def _library_step(attributes: Attributes) -> LibraryStep:
    given = {field: attributes[key] for field, key in _LIBRARY_FIELDS.items() if key in attributes}
    blank = LibraryStep(0, 0, 0, "skill", "lookup")
    unchecked = replace(blank, **{"library": None, "action": None} | given)
    try:
        return msgspec.convert(msgspec.to_builtins(unchecked), LibraryStep)
    except msgspec.ValidationError as error:
        raise Unreadable("a pagefault.library attribute is missing or has the wrong type") from error


def _window(attributes: Attributes) -> WindowSetting | None:
    if size := count(attributes, names.WINDOW_MESSAGES):
        return WindowSetting("messages", size, stated=True)
    if size := count(attributes, names.WINDOW_TOKENS):
        return WindowSetting("tokens", size, count(attributes, names.WARN_TOKENS), stated=True)
    return None


def _core(value: Any) -> tuple[Block, ...] | None:
    if value is None:
        return None
    if (known := _cores.get(text := text_of(value))) is None:
        rows = map(as_dict, as_list(decoded(value)))
        blocks = tuple(Block(text_of(row.get("name")), text_of(row.get("text")), count(row, "limit")) for row in rows)
        known = _cores.keep(text, blocks, 2 * len(text))
    return known or None

"""What the stand-in does next."""

import json
import re
from zlib import crc32

from ...memory.messages import Message, ToolCall
from ...memory.text import sentences, stems
from ..defaults import Habit
from .questions import KEY, best_match, follow, points_back, query_for, quote, topic
from .scene import USER, Scene, Statement, is_question, results_of, statements

APPEND, REPLACE, INSERT = "core_memory_append", "core_memory_replace", "archival_memory_insert"
ARCHIVE_SEARCH, RECALL_SEARCH = "archival_memory_search", "conversation_search"

NO_KNOWLEDGE = "I'm an offline stand-in with no general knowledge, so I can't answer that."
_ACKNOWLEDGEMENTS = ("Understood.", "Got it.", "Okay.", "I see.", "Thanks, that helps.")

_LASTING = re.compile(
    r"(?i)\b(?:remember|keep in mind|my name is|call me|i live|i work|i(?:'m| am) (?:allergic|an? |vegetarian|vegan))"
)
_CORRECTING = re.compile(
    r"(?i)\b(?:actually|correction|no longer|not any ?more|changed|moved|instead|from now on|now)\b"
)
_LEAD_IN = re.compile(r"(?i)^(?:(?:please|also|and|oh|actually|correction|remember|keep in mind|that)\b[,:]? ){1,5}")
_SPECIFIC = re.compile(r"\d|(?<=[a-z,] )[A-Z][a-z]")
"""A number or a name."""
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")


def respond(scene: Scene, habit: Habit) -> Message:
    if scene.system.startswith("Summarise"):
        return _say(_summary(scene))
    if saving := _save_under_pressure(scene):
        return saving
    if scene.event:
        return _say(_react(scene))
    if saving := _keep_lasting_facts(scene):
        return saving
    if question := " ".join(filter(is_question, sentences(scene.message))):
        return _follow_keys(scene, habit) or _answer(scene, question, habit)
    return _say(_acknowledge(scene))


def _say(text: str) -> Message:
    return Message("assistant", text)


def _call(tool: str, **arguments: object) -> Message:
    text = json.dumps({**arguments, "request_heartbeat": True}, ensure_ascii=False)
    return Message("assistant", tool_calls=(ToolCall(None, tool, text),))


def _summary(scene: Scene) -> str:
    """The user's statements, word for word. Those with a number or a name come first, and then the newest."""
    limit = re.search(r"(\d+) words", scene.system)
    words_left = int(limit[1]) if limit else 100
    before, _, transcript = scene.message.partition("\n</summary>\n<messages>\n")
    found = sentences(before.removeprefix("<summary>"))
    for message in re.split(r"\n(?=\[(?:user|assistant|tool)\] )", transcript.removesuffix("\n</messages>")):
        found += [statement.text for statement in statements(message, USER) if statement.source == USER]
    found = list(dict.fromkeys(found))
    kept: set[str] = set()
    for *_, sentence in sorted((not _SPECIFIC.search(text), -place, text) for place, text in enumerate(found)):
        if len(sentence.split()) <= words_left:
            kept.add(sentence)
            words_left -= len(sentence.split())
    return " ".join(sentence for sentence in found if sentence in kept) or "The user stated no facts."


def _save_under_pressure(scene: Scene) -> Message | None:
    if not scene.under_pressure or INSERT not in scene.tools or scene.steps_with(INSERT):
        return None
    oldest = [statement.text[:200] for statement in scene.told() if _SPECIFIC.search(statement.text)][:2]
    return _call(INSERT, content=" ".join(oldest)) if oldest else None


def _react(scene: Scene) -> str:
    match scene.event, scene.core_lines():
        case "login", [*_, latest]:
            return f'Welcome back. I still have this about you: "{latest}"'
        case "login", _:
            return "Hello. I'm the offline stand-in: tell me things, and ask me about them later."
        case "upload", _:
            return "The upload is in my archive. Ask me what the document says."
        case "system_alert", _:
            return f"A notice from the system: {scene.event_message[:500]}"
        case _:
            return ""


def _keep_lasting_facts(scene: Scene) -> Message | None:
    if APPEND not in scene.tools:
        return None
    if edits := scene.steps_with(APPEND, REPLACE):
        if "error" in edits[-1].result and not scene.steps_with(INSERT):
            return _call(INSERT, content=scene.message)
        return None
    core = [Statement(line, "core") for line in scene.core_lines()]
    calls: list[ToolCall] = []
    for statement in statements(scene.message, USER):
        fact = _LEAD_IN.sub("", statement.text)
        fact = fact[:1].upper() + fact[1:]
        if not topic(fact) or Statement(fact, "core") in core:
            continue
        if _CORRECTING.search(statement.text) and (outdated := _outdated(fact, core)):
            core.remove(outdated)
            calls += _call(REPLACE, label="human", old_content=outdated.text, new_content=fact).tool_calls
        elif _LASTING.search(statement.text):
            calls += _call(APPEND, label="human", content=fact).tool_calls
    return Message("assistant", tool_calls=tuple(calls[:5])) if calls else None


def _outdated(fact: str, core: list[Statement]) -> Statement | None:
    """The line that is about the same thing: the fact repeats the word with which it opens."""
    return best_match(fact, [line for line in core if set(stems(line.text)[:1]) & topic(fact)], sure=False)


def _acknowledge(scene: Scene) -> str:
    done = {step.tool for step in scene.steps if "error" not in step.result}
    if REPLACE in done:
        return "Thanks, I've corrected that in my core memory."
    if APPEND in done:
        return "I've saved that to my core memory."
    if INSERT in done and scene.steps_with(APPEND, REPLACE):
        return "My core memory has no room, so I've saved that to my archive."
    return _ACKNOWLEDGEMENTS[crc32(scene.message.encode()) % len(_ACKNOWLEDGEMENTS)]


def _follow_keys(scene: Scene, habit: Habit) -> Message | None:
    """Asked for a key's value, looks up each value in turn until one is not a key."""
    key = KEY.search(scene.message)
    if not key:
        return None
    searches = scene.steps_with(ARCHIVE_SEARCH)
    chain = follow(key[0], [*scene.in_view(), *(found for step in searches for found in results_of(step.result))])
    query = chain[-1] if habit == "searches-well" else query_for(scene.message, habit)
    if habit != "never" and ARCHIVE_SEARCH in scene.tools and all(s.arguments.get("query") != query for s in searches):
        return _call(ARCHIVE_SEARCH, query=query)
    return _say(f"The final value is {chain[-1]}.") if len(chain) > 1 else None


def _answer(scene: Scene, question: str, habit: Habit) -> Message:
    searches = scene.steps_with(ARCHIVE_SEARCH, RECALL_SEARCH)
    if searches:
        found = [statement for step in searches for statement in results_of(step.result)]
        match = best_match(question, [*scene.in_view(), *found], sure=True) or best_match(question, found, sure=False)
        if match is None and found and "start_date" in searches[-1].arguments:
            match = found[-1]
        return _say(quote(match) if match else "I searched my memory and found nothing about that.")
    if match := best_match(question, scene.in_view(), sure=True):
        return _say(quote(match))
    if not points_back(question):
        return _say(NO_KNOWLEDGE)
    if habit == "never" or ARCHIVE_SEARCH not in scene.tools:
        return _say("I can't see that in our conversation, so I can't say.")
    if habit == "searches-well" and (days := _DATE.findall(question)):
        return _call(RECALL_SEARCH, start_date=min(days), end_date=max(days))
    return _call(ARCHIVE_SEARCH, query=query_for(question, habit))

"""What the stand-in does for the libraries: it matches words and patterns, and cannot write code."""

import json
import re
from collections.abc import Sequence
from typing import Any

from ...memory.messages import Message, ToolCall
from ...memory.text import stems
from ..library import prompts
from ..library.templates import NUMBER, number_in

Json = dict[str, Any]

SHARED_WORDS = 0.6
"""How much of a clause a skill's name and description must have."""

_THEN = re.compile(r"(?i)\b(?:and )?then\b|;")
_QUOTED = re.compile(r'"([^"]+)"')
_LAST_PHRASE = re.compile(r"(?i).*\b(?:of|for|in|to|about) (?:the |an? )?([^\W\d][^,.?!]*)")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def respond(prompt: Sequence[Message], tools: Sequence[Json]) -> Message | None:
    """None if the request is not a library's."""
    match prompt[0].text:
        case prompts.WRITE_SKILL:
            return _give_up("I cannot write code. Set OPENAI_API_KEY or OPENAI_BASE_URL to use a model.")
        case prompts.PLAN:
            return _next_step(prompt[1].text, [m.text for m in prompt if m.role == "tool"], tools)
        case prompts.CHOOSE_SKILLS:
            rule = _choose_skills
        case prompts.CHOOSE_WORKFLOW:
            rule = _choose_workflow
        case prompts.FILL_WORKFLOW:
            rule = _fill
        case _:
            return None
    return Message("assistant", json.dumps(rule(json.loads(prompt[1].text))))


def _give_up(reason: str) -> Message:
    return Message("assistant", f"{prompts.GIVES_UP} I'm the offline stand-in, and {reason}")


def _clauses(task: str) -> list[str]:
    return [clause.strip(" ,") for clause in _THEN.split(task) if clause.strip(" ,.")]


def _choose_skills(request: Json) -> Json:
    """For each clause, the skill that has most of its words."""
    known = {s["name"]: set(stems(f"{s['name'].replace('_', ' ')} {s['description']}")) for s in request["library"]}
    names: list[str] = []
    for wanted in (set(stems(clause)) for clause in _clauses(request["task"])):
        shared, name = max((len(wanted & words), name) for name, words in known.items())
        if not shared or shared < SHARED_WORDS * len(wanted):
            return {"use": []}
        names.append(name)
    return {"use": names}


def _choose_workflow(request: Json) -> Json:
    fitting = [w["name"] for w in request["library"] if _values(w["description"], request["task"]) is not None]
    return {"use": fitting[-1:]}


def _fill(request: Json) -> Json:
    found = _values(request["workflow"]["description"], request["task"]) or {}
    example: Json = request["example"]["values"]
    return {
        name: found.get(name) if isinstance(old, str) else number_in(found.get(name)) for name, old in example.items()
    }


def _values(description: str, task: str) -> dict[str, str] | None:
    """What stands in each placeholder's place, if the task has the description's very words."""
    if len(_clauses(description)) != len(_clauses(task)):
        return None
    first, *rest = _PLACEHOLDER.split(description.rstrip(".?!"))
    pattern = "".join(f"(?>(.+?){re.escape(after)}{'' if after else '$'})" for after in rest[1::2])
    found = re.fullmatch(re.escape(first) + pattern, task.rstrip(".?!"), re.IGNORECASE)
    return found and dict(zip(rest[::2], found.groups(), strict=True))


def _next_step(task: str, results: list[str], tools: Sequence[Json]) -> Message:
    """One call for each clause, to the tool that the clause names."""
    if results and results[-1].startswith('{"error"'):
        return _give_up(f"I cannot get round an error: {results[-1]}")
    if len(results) >= len(clauses := _clauses(task)):
        return Message("assistant", f"The result is {results[-1]}.") if results else _give_up("I see no steps.")
    clause = clauses[len(results)]
    named = [(len(words), i) for i, tool in enumerate(tools) if (words := _name_of(tool)) <= set(stems(clause))]
    tool = tools[max(named)[1]] if named else None
    if tool is None or (arguments := _arguments(clause, tool["parameters"], results[-1:])) is None:
        return _give_up(f'I only follow steps that name a tool and its values, joined by "then". I cannot do: {clause}')
    return Message("assistant", tool_calls=(ToolCall(None, tool["name"], json.dumps(arguments)),))


def _name_of(tool: Json) -> set[str]:
    return set(stems(re.sub("[_-]", " ", tool["name"]))) or {tool["name"]}


def _arguments(clause: str, schema: Json, previous: list[str]) -> Json | None:
    """The clause's numbers and quoted words, in order. The last result takes the first place if one is left over."""
    numeric = [name for name in schema["required"] if schema["properties"][name].get("type") in ("number", "integer")]
    textual = [name for name in schema["required"] if name not in numeric]
    numbers: list[object] = [number_in(found) for found in NUMBER.findall(_QUOTED.sub("", clause))]
    phrase = _LAST_PHRASE.match(clause)
    texts: list[object] = _QUOTED.findall(clause) or ([phrase[1].strip()] if phrase and textual else [])
    if len(numbers) < len(numeric):
        numbers[:0] = [number for number in map(number_in, previous) if number is not None]
    elif len(texts) < len(textual):
        texts[:0] = previous
    if (len(numbers), len(texts)) != (len(numeric), len(textual)):
        return None
    return dict(zip([*numeric, *textual], [*numbers, *texts], strict=True))

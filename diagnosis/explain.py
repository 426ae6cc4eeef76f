"""Turns the verdict on a recall question into a finding: where the fact went, and what would have brought it back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec.structs import replace

from ..memory.embedding import Embedder
from ..tracing.conversation import Conversation
from ..tracing.events import PageOut, Search, Summary
from .findings import Evidence, Finding, Fix, PathStep, Place, Recall
from .kinds import KINDS
from .pricing import dollars
from .search_lab import SearchLab
from .whatif.fixes import window_fixes

_STATED = {"person": "stated by the user", "reply": "stated by the agent", "tool_result": "returned by a tool"}
_IN_PROMPT: dict[Place | None, str] = {
    "window": "in the window",
    "core": "in core memory",
    "summary": "in the summary",
    "injected": "injected into the prompt",
    "recalled": "in the search results",
}
_ADVICE = {
    "search_miss": Fix("Check that the fact is saved where this search looks, and let the agent retry in other words."),
    "stale_fact": Fix("Overwrite a saved value when the user corrects it, and tell the agent that the latest wins."),
    "ignored_evidence": Fix("Memory did its job. Tell the agent to quote facts from its prompt, or try another model."),
}


class Explainer:
    """Indexes one conversation once, so that each of its findings costs little."""

    def __init__(self, conversation: Conversation, recalls: Iterable[Recall]) -> None:
        self._conversation = conversation
        self._faults = [recall for recall in recalls if recall.verdict in KINDS]

    def findings(self) -> list[Finding]:
        """Without fixes, so that a failure to work those out cannot hide a fault."""
        return [self._finding(recall) for recall in self._faults]

    def with_fixes(self, findings: list[Finding], embedder: Embedder, known: Iterable[Finding]) -> list[Finding]:
        """`known` are findings on unchanged turns. Their search fixes, which take a model to work out, still hold."""
        if not findings:
            return []
        searched = {finding.turn: finding.fixes[0] for finding in known if finding.kind == "search_miss"}
        windows = window_fixes(self._conversation, [each for each in self._faults if each.place not in _IN_PROMPT])
        lab = SearchLab(self._conversation, embedder)
        fixed: list[Finding] = []
        for finding, recall in zip(findings, self._faults, strict=True):
            if recall.verdict == "unasked_search":
                first = self._make_it_search(finding)
            elif recall.verdict == "search_miss":
                first = searched.get(recall.turn) or lab.fix(recall) or _ADVICE[recall.verdict]
            else:
                first = _ADVICE[recall.verdict]
            fixed.append(replace(finding, fixes=(first, windows[recall.turn]) if recall.turn in windows else (first,)))
        return fixed

    def _finding(self, recall: Recall) -> Finding:
        turn = self._conversation.turns[recall.turn - 1]
        return Finding(
            recall.verdict,
            turn.number,
            turn.key,
            recall.reason,
            call=turn.calls[-1] if turn.calls else None,
            confidence=recall.confidence,
            question=None if turn.question is None else self._conversation.entries[turn.question].message.text,
            evidence=recall.evidence,
            path=(*self._history(recall), PathStep(recall.turn, self._outcome(recall))),
        )

    def _history(self, recall: Recall) -> list[PathStep]:
        # A stale answer is a story of two statements; any other is told by its best evidence.
        told = recall.evidence[: 2 if recall.verdict == "stale_fact" else 1]
        elsewhere = [
            PathStep(each.turn, f"stated in conversation {each.conversation.id}") for each in told if each.conversation
        ]
        here = sorted((each for each in told if not each.conversation), key=lambda each: each.entry)
        steps = [step for n, each in enumerate(here) for step in self._life(each, recall.turn, corrects=n > 0)]
        return elsewhere + sorted(dict.fromkeys(steps), key=lambda step: step.turn)

    def _life(self, evidence: Evidence, asked: int, *, corrects: bool) -> Iterator[PathStep]:
        stated = _STATED.get(self._conversation.entries[evidence.entry].kind, "first seen")
        yield PathStep(evidence.turn, "corrected" if corrects else stated)
        if exits := [step for step in self._exits.get(evidence.entry, ()) if step.turn <= asked]:
            yield replace(exits[-1], text=f"correction {exits[-1].text}") if corrects else exits[-1]

    def _outcome(self, recall: Recall) -> str:
        place = _IN_PROMPT.get(recall.place)
        match recall.verdict:
            case "unasked_search":
                return "not searched for"
            case "search_miss":
                searches = self._searches.get(recall.turn, [])
                if searches and all(search.error for search in searches):
                    return "lost to a search that failed"
                queries = dict.fromkeys(f'"{search.query[:80]}"' for search in searches if search.query)
                return (
                    f"missed by the search for {' and '.join(list(queries)[:3])}" if queries else "missed by a search"
                )
            case "stale_fact":
                return "answered with the old value"
            case _:
                return f"{place}, and contradicted" if place else "contradicted"

    def _make_it_search(self, finding: Finding) -> Fix:
        recorded = None if finding.call is None else self._conversation.calls[finding.call].tools
        if recorded is None:
            tool = next((searches[0].tool for searches in self._searches.values()), None)
        else:
            tool = next((t.name for t in self._conversation.toolsets[recorded] if t.memory_role == "search"), None)
        if tool:
            return Fix(f"Tell the agent to call {tool} before it answers about anything that is not in its prompt.")
        if recorded is None:
            return Fix("The trace shows no memory search tool. Give the agent one, or tell it to use the one it has.")
        return Fix("The agent has no memory search tool. Give it one, or keep such facts in its prompt.")

    @cached_property
    def _exits(self) -> dict[int, list[PathStep]]:
        """Each time that an entry left the prompt. A summary is the better account of a page-out in the same turn."""
        exits: defaultdict[int, list[PathStep]] = defaultdict(list)
        for event in sorted(self._conversation.events, key=lambda event: (event.turn, isinstance(event, Summary))):
            if isinstance(event, PageOut):
                entries, step = event.entries, PathStep(event.turn, "paged out")
            elif isinstance(event, Summary) and event.entry is not None:
                entries, step = event.replaced, PathStep(event.turn, "replaced by a summary")
            else:
                continue
            for entry in entries:
                exits[entry].append(step)
        return exits

    @cached_property
    def _searches(self) -> dict[int, list[Search]]:
        searches: defaultdict[int, list[Search]] = defaultdict(list)
        for event in self._conversation.events:
            if isinstance(event, Search):
                searches[event.turn].append(event)
        return searches


def details(finding: Finding) -> Iterator[tuple[str, str]]:
    """A finding as labelled lines, for a terminal or a test report."""
    if finding.question:
        yield "Question", one_line(finding.question)
    yield "Why", one_line(finding.message, 600)
    for evidence in finding.evidence[:3]:
        where = f" of {evidence.conversation.id}" if evidence.conversation else ""
        yield "Evidence", one_line(f"turn {evidence.turn}{where}: {evidence.excerpt}")
    if finding.path:
        steps = (f"{step.text} {f'at turn {step.turn}' if step.turn else 'before turn 1'}" for step in finding.path)
        yield "Path", one_line(" → ".join(steps), 600)
    for fix in finding.fixes:
        extra = fix.extra_cost or 0
        cost = f" Over the whole conversation that costs {dollars(extra)} more." if extra > 0 else ""
        yield "Fix", one_line(fix.text + cost, 600)


def one_line(text: str, limit: int = 240) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"

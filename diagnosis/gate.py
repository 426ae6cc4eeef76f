"""Whether a set of diagnosed conversations passes: the rules and reports behind `check` and the pytest API."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, get_args
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from msgspec.structs import asdict

from ..memory.errors import PagefaultError
from ..tracing.conversation import Conversation
from ..tracing.names import STAND_IN_MODEL
from .explain import details, one_line
from .findings import Diagnosed, Diagnosis, Finding, Verdict
from .kinds import KINDS

_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def failing_kinds(fail_on: Iterable[str]) -> frozenset[str]:
    """Reads a choice of severities, kinds and `cannot_judge`. A severity includes the graver one."""
    errors = {name for name, kind in KINDS.items() if kind.severity == "error"}
    choices = {"error": errors, "warning": set(KINDS)} | {name: {name} for name in (*KINDS, "cannot_judge")}
    chosen: set[str] = set()
    for name in ",".join(fail_on).split(","):
        if (kinds := choices.get(name.strip().lower().replace("-", "_"))) is None:
            raise PagefaultError(f"cannot fail on {name!r}; choose from {', '.join(choices)}")
        chosen |= kinds
    return frozenset(chosen)


@dataclass(frozen=True)
class Checked:
    """One conversation and what is known about it."""

    conversation: Conversation
    diagnosis: Diagnosis

    @property
    def name(self) -> str:
        label = " (played by the offline stand-in, not a real model)" if self.stand_in else ""
        return one_line(f"{self.conversation.key.service} / {self.conversation.key.id}") + label

    @property
    def stand_in(self) -> bool:
        return any(call.model == STAND_IN_MODEL for call in self.conversation.calls)

    @property
    def verdicts(self) -> Counter[str]:
        return Counter(recall.verdict for recall in self.diagnosis.recalls)

    @property
    def judged_turns(self) -> int:
        unjudged = {recall.turn for recall in self.diagnosis.recalls if recall.verdict == "cannot_judge"}
        return sum(turn.question is not None and turn.number not in unjudged for turn in self.conversation.turns)

    @property
    def incomplete(self) -> list[str]:
        """Spans that could not be read, and checks that raised."""
        return [one_line(line, 600) for line in (*self.conversation.problems, *self.diagnosis.failures)]

    @property
    def unjudged(self) -> list[str]:
        """What could not be judged and the remedy, one line for each cause."""
        turns: dict[str, list[int]] = {}
        for recall in self.diagnosis.recalls:
            if recall.verdict == "cannot_judge":
                gap = self.conversation.turns[recall.turn - 1].gap
                remedy = gap.remedy if gap and gap.remedy not in recall.reason else ""
                turns.setdefault(one_line(f"{recall.reason} {remedy}", 600), []).append(recall.turn)
        if not turns and not self.judged_turns:
            remedies = dict.fromkeys(call.gap.remedy for call in self.conversation.calls if call.gap)
            return [f"Cannot judge: {cause}" for cause in remedies or ["no message from a person was recorded."]]
        return [f"Cannot judge {_turn_ranges(numbers)}: {cause}" for cause, numbers in turns.items()]

    def faults(self, fail_on: frozenset[str]) -> list[str]:
        """What makes it fail, as paragraphs."""
        found = [describe(finding) for finding in self.diagnosis.findings if finding.kind in fail_on]
        return found + (self.unjudged if "cannot_judge" in fail_on else [])

    def as_json(self) -> dict[str, Any]:
        conversation, verdicts = self.conversation, self.verdicts
        return {
            "id": conversation.key.id,
            "service": conversation.key.service,
            "user": conversation.user,
            "stand_in": self.stand_in,
            "turns": len(conversation.turns),
            "judged_turns": self.judged_turns,
            "model_calls": len(conversation.calls),
            "input_tokens": [call.usage.input for call in conversation.calls],
            "verdicts": {verdict: verdicts[verdict] for verdict in get_args(Verdict)},
            "recalls": [
                {"turn": each.turn, "verdict": each.verdict, "confidence": each.confidence, "place": each.place}
                for each in self.diagnosis.recalls
            ],
            "findings": [_finding_json(finding) for finding in self.diagnosis.findings],
            "unjudged": self.unjudged,
            "incomplete": self.incomplete,
        }


class Gate:
    def __init__(self, diagnosed: Iterable[Diagnosed], left_out: Sequence[str] = ()) -> None:
        """`left_out` names the parts of the input that could not be read."""
        pending = Diagnosis([], [], ["The diagnosis is still pending."])
        self.checked = [Checked(each.conversation, each.diagnosis or pending) for each in diagnosed]
        self.left_out = left_out

    @property
    def findings(self) -> list[Finding]:
        return [finding for checked in self.checked for finding in checked.diagnosis.findings]

    @property
    def verdicts(self) -> dict[str, int]:
        total = sum((checked.verdicts for checked in self.checked), Counter[str]())
        return {verdict: total[verdict] for verdict in get_args(Verdict)}

    def reasons(self, fail_on: frozenset[str]) -> list[str]:
        """Why the gate fails. Empty when it passes."""
        faults = sum(finding.kind in fail_on for finding in self.findings)
        unjudged = sum(bool(checked.unjudged) for checked in self.checked) if "cannot_judge" in fail_on else 0
        incomplete = sum(bool(checked.incomplete) for checked in self.checked)
        counts = [
            (faults, counted(faults, "finding")),
            (unjudged, f"{counted(unjudged, 'conversation')} not fully judged"),
            (incomplete, f"{counted(incomplete, 'conversation')} not fully checked"),
            (self.left_out, f"{counted(len(self.left_out), 'part')} of the input left out"),
        ]
        return [reason for count, reason in counts if count] + self._nothing_judged()

    def as_json(self, fail_on: frozenset[str]) -> dict[str, Any]:
        reasons = self.reasons(fail_on)
        return {
            "passed": not reasons,
            "reasons": reasons,
            "verdicts": self.verdicts,
            "left_out": self.left_out,
            "conversations": [checked.as_json() for checked in self.checked],
        }

    def as_junit(self, fail_on: frozenset[str]) -> bytes:
        """One test case for each conversation, and one for the input where that is at fault."""
        suite = Element("testsuite", name="pagefault")
        for checked in self.checked:
            key = checked.conversation.key
            case = SubElement(suite, "testcase", classname=key.service, name=key.id)
            others = [describe(each) for each in checked.diagnosis.findings if each.kind not in fail_on]
            label = [checked.name] if checked.stand_in else []
            if faults := checked.faults(fail_on):
                _outcome(case, "failure", faults + checked.incomplete)
            elif checked.incomplete:
                _outcome(case, "error", checked.incomplete)
            elif not checked.judged_turns:
                _outcome(case, "skipped", checked.unjudged)
            if notes := label + others + checked.unjudged:
                SubElement(case, "system-out").text = "\n\n".join(notes)
        if unusable := [*self.left_out, *self._nothing_judged()]:
            _outcome(SubElement(suite, "testcase", classname="pagefault", name="input"), "error", unusable)
        suite.set("tests", str(len(suite)))
        for total, tag in {"failures": "failure", "errors": "error", "skipped": "skipped"}.items():
            suite.set(total, str(len(suite.findall(f"*/{tag}"))))
        root = Element("testsuites")
        root.append(suite)
        indent(root)
        xml = _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", tostring(root, encoding="unicode"))
        return f'<?xml version="1.0" encoding="utf-8"?>\n{xml}\n'.encode()

    def _nothing_judged(self) -> list[str]:
        if not self.checked:
            return ["nothing could be judged: the input holds no model call and no chat"]
        return [] if any(checked.judged_turns for checked in self.checked) else ["nothing could be judged"]


def headline(finding: Finding) -> str:
    confidence = f", confidence {finding.confidence:.2f}" if finding.confidence < 1 else ""
    return f"turn {finding.turn}: {KINDS[finding.kind].title} ({finding.kind}{confidence})"


def describe(finding: Finding) -> str:
    return "\n".join([headline(finding), *(f"  {label:<9}{text}" for label, text in details(finding))])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _outcome(case: Element, tag: str, paragraphs: list[str]) -> None:
    SubElement(case, tag, message=paragraphs[0].partition("\n")[0]).text = "\n\n".join(paragraphs)


def _turn_ranges(numbers: list[int]) -> str:
    known = set(numbers)
    starts, ends = [n for n in numbers if n - 1 not in known], [n for n in numbers if n + 1 not in known]
    ranges = [str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True)]
    return f"turn{'s' if len(numbers) > 1 else ''} {one_line(', '.join(ranges), 80)}"


def _finding_json(finding: Finding) -> dict[str, Any]:
    here = [each for each in finding.evidence if not each.conversation]
    return {
        "kind": finding.kind,
        "severity": KINDS[finding.kind].severity,
        "key": finding.key,
        "turn": finding.turn,
        "confidence": finding.confidence,
        "message": finding.message,
        "question": finding.question,
        "evidence_turns": list(dict.fromkeys(each.turn for each in here)),
        "evidence": [{"turn": each.turn, "excerpt": each.excerpt} for each in here],
        "evidence_elsewhere": [
            {"conversation": each.conversation.id, "turn": each.turn, "excerpt": each.excerpt}
            for each in finding.evidence
            if each.conversation
        ],
        "path": [asdict(step) for step in finding.path],
        "fixes": [asdict(fix) for fix in finding.fixes],
    }

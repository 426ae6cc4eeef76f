"""Assertions on an agent's memory, for pytest or any other test runner.

report = check_spans(exporter.get_finished_spans())
report.assert_healthy()
assert report.verdict(turn=10) == "recalled"
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from opentelemetry.exporter.otlp.proto.common.log_encoder import encode_logs
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.logs import ReadableLogRecord
from opentelemetry.sdk.trace import ReadableSpan

from ..tracing.config import Config, load_config
from ..tracing.importers import Problem, Window, read_paths, read_upload
from ..tracing.importers.load import conversations_in
from ..tracing.otlp.read import Request
from ..tracing.rebuild import MemoryTools
from .diagnose import diagnose_all
from .findings import Finding, Verdict
from .gate import Gate, describe, failing_kinds

__all__ = ["MemoryReport", "check_chat", "check_files", "check_spans"]

StrPath = str | os.PathLike[str]


class MemoryReport:
    """What `pagefault check` would say."""

    def __init__(self, items: Iterable[Request | Problem], config: StrPath | None) -> None:
        # A test must not depend on the config file of whoever runs it.
        settings = load_config(Path(config)) if config else Config()
        conversations, problems = conversations_in(items, settings.section("memory_tools", MemoryTools))
        self._gate = Gate(diagnose_all(conversations, settings), [str(problem) for problem in problems])

    @property
    def findings(self) -> list[Finding]:
        """Fails where an empty list would mislead: when nothing could be judged, or a part went unchecked."""
        __tracebackhide__ = True
        self._require(frozenset())
        return self._gate.findings

    def assert_healthy(self, *fail_on: str) -> None:
        """Fails on errors, or on the given severities, kinds of finding and `cannot_judge`, as `--fail-on` does."""
        __tracebackhide__ = True
        self._require(failing_kinds(fail_on or ["error"]))

    def verdict(self, turn: int, conversation: str | None = None) -> Verdict | None:
        """None for a turn that asks for nothing from the past. Turns count from 1, or from -1 for the last."""
        __tracebackhide__ = True
        self._require(frozenset())
        chosen = [each for each in self._gate.checked if conversation in (None, each.conversation.key.id)]
        if len(chosen) != 1:
            ids = ", ".join(each.conversation.key.id for each in self._gate.checked)
            raise LookupError(f"pass conversation= to choose one of these: {ids}")
        count = len(chosen[0].conversation.turns)
        if not 1 <= abs(turn) <= count:
            raise LookupError(f"there is no turn {turn}: the conversation has {count}, counted from 1")
        number = turn if turn > 0 else count + 1 + turn
        return next((each.verdict for each in chosen[0].diagnosis.recalls if each.turn == number), None)

    def __repr__(self) -> str:
        return "\n".join([f"<MemoryReport {self._gate.verdicts}>", *map(describe, self._gate.findings)])

    def _require(self, kinds: frozenset[str]) -> None:
        __tracebackhide__ = True
        if not (reasons := self._gate.reasons(kinds)):
            return
        parts = [f"The memory check failed: {'; '.join(reasons)}", *self._gate.left_out]
        for checked in self._gate.checked:
            if lines := dict.fromkeys(checked.faults(kinds) + checked.incomplete + checked.unjudged):
                parts.append("\n".join([checked.name, *lines]))
        raise AssertionError("\n\n".join(parts))


def check_spans(
    spans: Sequence[ReadableSpan], logs: Sequence[ReadableLogRecord] = (), *, config: StrPath | None = None
) -> MemoryReport:
    """From the OpenTelemetry SDK's in-memory exporters. `logs` is for instrumentation that puts messages there."""
    return MemoryReport([encode_spans(spans), encode_logs(logs)], config)


def check_files(*paths: StrPath, window: Window = None, config: StrPath | None = None) -> MemoryReport:
    """From any files or folders that `pagefault check` reads."""
    return MemoryReport(read_paths(map(Path, paths), window), config)


def check_chat(messages: Sequence[Mapping[str, Any]], *, window: Window, config: StrPath | None = None) -> MemoryReport:
    """From OpenAI's or Anthropic's messages. The model saw the last `window` of them, or "all"."""
    return MemoryReport(read_upload("messages", msgspec.json.encode(messages), window), config)

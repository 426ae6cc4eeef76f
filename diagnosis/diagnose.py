"""The one way from a conversation to its diagnosis, shared by `check`, the server and the test API."""

import logging
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from ..memory.embedding import local_embedder
from ..memory.models import ModelUnavailable
from ..tracing.config import Config
from ..tracing.conversation import Conversation
from .checks import CHECKS
from .explain import Explainer
from .findings import Diagnosed, Diagnosis, Finding, Recall
from .recall import DiagnosisSettings, RecallJudge

EARLIER_CONVERSATIONS = 20
"""A conversation's "earlier" ones are the latest this many of the same service and user that started before it."""

log = logging.getLogger(__name__)

Item = TypeVar("Item")


class Diagnoser:
    def __init__(self, config: Config = Config()) -> None:  # noqa: B008 - frozen
        settings = config.section("diagnosis", DiagnosisSettings)
        self._judge, self._embedder = RecallJudge(settings), local_embedder(settings.model)

    def load(self) -> None:
        """Loads the models now and not on first need. Raises `ModelUnavailable`, as `diagnose` may."""
        self._judge.load()

    def diagnose(
        self,
        conversation: Conversation,
        earlier: Callable[[], Sequence[Conversation]] = tuple,
        previous: Diagnosed | None = None,
    ) -> Diagnosis:
        """`earlier` gives the same user's earlier conversations, oldest first.

        `previous` is the last diagnosis of this conversation, made with the same earlier ones. It spares the turns
        that have not changed since, and does not change the result.
        """
        first_turn, recalls, known = _reusable(previous, conversation)
        failures: list[str] = []
        faults: list[Finding] = []
        with _reported(failures, "Judging the recall questions"):
            recalls += self._judge.judge(conversation, earlier, first_turn)
        with _reported(failures, "Explaining the verdicts"):
            explainer = Explainer(conversation, recalls)
            faults = explainer.findings()
            faults = explainer.with_fixes(faults, self._embedder, known)
        findings = {finding.key: finding for finding in faults}
        for name, check in CHECKS.items():
            with _reported(failures, f"The {name} check"):
                for finding in check(conversation):
                    findings.setdefault(finding.key, finding)
        return Diagnosis(recalls, sorted(findings.values(), key=lambda finding: finding.turn), failures)


def diagnose_all(conversations: Iterable[Conversation], config: Config) -> Iterator[Diagnosed]:
    """In the order given. Each conversation finds its earlier ones among the others."""
    conversations = list(conversations)
    by_user: defaultdict[tuple[str, str | None], list[Conversation]] = defaultdict(list)
    for conversation in sorted(conversations, key=lambda each: (each.start_ns, each.key)):
        if conversation.user is not None:
            by_user[conversation.key.service, conversation.user].append(conversation)
    diagnoser = Diagnoser(config)
    for conversation in conversations:
        same_user = by_user[conversation.key.service, conversation.user]
        stop = bisect_left(same_user, conversation.start_ns, key=lambda each: each.start_ns)
        earlier = same_user[max(0, stop - EARLIER_CONVERSATIONS) : stop]
        yield Diagnosed(conversation, diagnoser.diagnose(conversation, earlier.copy))


@contextmanager
def _reported(failures: list[str], what: str) -> Generator[None]:
    try:
        yield
    except ModelUnavailable:
        raise
    except Exception as error:
        log.debug("%s failed", what, exc_info=True)
        failures.append(f"{what} failed with {type(error).__name__}: {str(error)[:200]}")


def _reusable(previous: Diagnosed | None, now: Conversation) -> tuple[int, list[Recall], list[Finding]]:
    """The first turn that must be judged again, and the verdicts and findings from before it."""
    if previous is None or previous.diagnosis is None or previous.diagnosis.failures:
        return 1, [], []
    old = previous.conversation
    if (old.user, old.ranker) != (now.user, now.ranker) or old.cores != now.cores[: len(old.cores)]:
        return 1, [], []
    if old.toolsets != now.toolsets[: len(old.toolsets)]:
        return 1, [], []
    changed = [
        *(turn.number for turn in _differing(old.turns, now.turns)),
        *(entry.turn for entry in _differing(old.entries, now.entries)),
        *(call.turn for call in _differing(old.calls, now.calls)),
        *(event.turn for event in _differing(old.events, now.events)),
    ]
    first = max(1, min(changed, default=len(now.turns) + 1))
    recalls, findings = previous.diagnosis.recalls, previous.diagnosis.findings
    return first, [each for each in recalls if each.turn < first], [each for each in findings if each.turn < first]


def _differing(old: list[Item], new: list[Item]) -> list[Item]:
    """The items of both lists from their first difference on."""
    pairs = enumerate(zip(old, new, strict=False))
    start = next((index for index, (was, now) in pairs if was != now), min(len(old), len(new)))
    return old[start:] + new[start:]

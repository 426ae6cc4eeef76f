"""The cascade that gives each recall question its verdict."""

import re
from collections.abc import Callable, Sequence

from ...tracing.conversation import Conversation, Turn
from ...tracing.events import Search
from ..findings import Evidence, Recall
from .quantities import quantities
from .settings import DiagnosisSettings

_RECALL = re.compile(r"\b(did (i|we|you)|remind me|so far|earlier|again|(what|how \w+|when) \w+ (my|our))\b.*\?", re.I)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{4,}", text.lower())) - {"what", "that", "have", "much", "many", "with", "plan"}


class RecallJudge:
    def __init__(self, settings: DiagnosisSettings = DiagnosisSettings()) -> None:  # noqa: B008
        self._settings = settings

    def load(self) -> None:
        """Raises ModelUnavailable."""

    def judge(
        self, conversation: Conversation, earlier: Callable[[], Sequence[Conversation]] = tuple, first_turn: int = 1
    ) -> list[Recall]:
        recalls = (self._judge_turn(conversation, turn) for turn in conversation.turns[first_turn - 1 :])
        return [recall for recall in recalls if recall]

    def _judge_turn(self, conversation: Conversation, turn: Turn) -> Recall | None:
        if turn.question is None:
            return Recall(turn.number, "cannot_judge", 1.0, turn.gap.remedy if turn.gap else "No text was recorded.")
        entries = conversation.entries
        question = entries[turn.question].message.text
        earlier = [index for index in range(turn.question) if entries[index].kind == "person"]
        if not earlier or not _RECALL.search(question):
            return None
        best = max(earlier, key=lambda index: len(_words(entries[index].message.text) & _words(question)))
        fact = entries[best].message.text
        searches = [event for event in conversation.events if isinstance(event, Search) and event.turn == turn.number]
        if turn.calls and conversation.calls[turn.calls[0]].saw(best):
            verdict, place = "in_view", "window"
        elif any(fact[:60] in hit.text for search in searches for hit in search.hits or ()):
            verdict, place = "recalled", "recalled"
        elif turn.answer is None and not turn.closed:
            verdict, place = "cannot_judge", "archive"
        else:
            verdict, place = "search_miss" if searches else "unasked_search", "archive"
        evidence = (Evidence(entries[best].turn, best, fact[:300]),)
        reason = f"The fact was stated at turn {entries[best].turn}."
        return Recall(turn.number, verdict, 0.5, reason, bool(quantities(fact)), place, evidence, (best,))

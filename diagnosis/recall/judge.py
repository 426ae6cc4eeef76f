"""A conversation's verdicts, turn by turn."""

from collections.abc import Callable, Sequence
from functools import cache

from ...memory.embedding import local_embedder
from ...tracing.conversation import Conversation
from ..findings import Recall
from .asks import prose_of
from .classifier import fitted_classifier
from .examiner import Case, Examiner
from .language import is_foreign
from .reviewer import Reviewer
from .scene import Activity
from .settings import DiagnosisSettings
from .verdict import decide


class RecallJudge:
    def __init__(self, settings: DiagnosisSettings = DiagnosisSettings()) -> None:  # noqa: B008 - frozen
        self._examiner = Examiner(local_embedder(settings.model), fitted_classifier())
        self._reviewer = Reviewer(settings.reviewer) if settings.reviewer else None

    def load(self) -> None:
        """Loads the model now and not on first need. Raises `ModelUnavailable`, as `judge` may."""
        self._examiner.load()

    def judge(
        self, conversation: Conversation, earlier: Callable[[], Sequence[Conversation]] = tuple, first_turn: int = 1
    ) -> list[Recall]:
        """The verdicts from `first_turn` on. Each depends only on its own turn and those before it.

        `earlier` gives the same user's earlier conversations, oldest first, and is called only when needed.
        """
        activity, earlier = cache(lambda: Activity(conversation)), cache(earlier)
        recalls: list[Recall] = []
        for turn in conversation.turns[first_turn - 1 :]:
            if turn.question is None or (turn.gap and turn.gap.what == "content"):
                reason = turn.gap.remedy if turn.gap else "The person's message was not recorded."
                recalls.append(Recall(turn.number, "cannot_judge", 1.0, reason))
            elif is_foreign(prose := prose_of(conversation.entries[turn.question].message.text)):
                recalls.append(Recall(turn.number, "cannot_judge", 1.0, "Only English can be judged."))
            elif case := self._examiner.examine(conversation, turn, prose, activity, earlier):
                recalls += filter(None, [self._verdict(case)])
        return recalls

    def _verdict(self, case: Case) -> Recall | None:
        recall = decide(case)
        return self._reviewer.review(recall, case.scene) if recall and self._reviewer else recall

"""The cascade: a cheap filter on every turn, and models only for likely recall questions and their shortlists."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from ...memory.embedding import local_embedder
from ...tracing.conversation import Conversation, ConversationKey, Turn
from ..findings import Recall
from . import wording
from .answer import BRIEF, Answer
from .asks import Ask, asks_in, prose_of
from .classifier import check_embedder, odds_of
from .history import Histories, History
from .language import is_foreign
from .question import Question, asks_for_figure, read_question, resumes_conversation
from .retrieval import Retrieval
from .reviewer import Reviewer
from .scene import Activity, Scene, scene_of
from .settings import DiagnosisSettings
from .verdict import decide

_MOST_ASKS = 12
_CONVINCING = 0.6
"""The relevance at which the person's own words here spare a look at their earlier conversations."""


class RecallJudge:
    def __init__(self, settings: DiagnosisSettings = DiagnosisSettings()) -> None:  # noqa: B008 - frozen
        self._embedder = local_embedder(settings.model)
        self._histories = Histories(self._embedder)
        self._reviewer = Reviewer(settings.reviewer) if settings.reviewer else None
        self._loaded = False

    def load(self) -> None:
        """Loads the model now and not on first need. Raises `ModelUnavailable`, as `judge` may."""
        if not self._loaded:
            check_embedder(self._embedder)
            self._loaded = True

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
            elif (asks := asks_in(prose)) and (question := self._likeliest(asks, _cut_off(asks, turn, activity()))):
                scene = scene_of(conversation, turn, turn.question, activity())
                if not activity().is_library_task(turn) and (recall := self._verdict(question, scene, earlier)):
                    recalls.append(recall)
        return recalls

    def _likeliest(self, asks: Sequence[Ask], unlikely: float) -> Question | None:
        asks = [ask for ask in asks[-_MOST_ASKS:] if odds_of(ask).other < unlikely]
        if not asks:
            return None
        self.load()
        odds = map(odds_of, asks, self._embedder.embed([ask.sentence for ask in asks]))
        ask, best = min(zip(asks, odds, strict=True), key=lambda pair: pair[1].other)
        return read_question(ask, best) if best.other < unlikely else None

    def _verdict(
        self, question: Question, scene: Scene, earlier: Callable[[], Sequence[Conversation]]
    ) -> Recall | None:
        question = question.answered_with(scene.turn.answer or "")
        answer = Answer(question, scene.turn.answer)
        with self._histories.borrow(scene.conversation, scene.question) as history:
            retrieval = Retrieval(question, answer, scene, history, self._embedder)
            passages = retrieval.here()
        if not any(each.speaker == "person" and each.relevance >= _CONVINCING for each in passages):
            passages = retrieval.elsewhere(self._indexed(earlier())) + passages
            passages.sort(key=lambda each: each.entry is not None)
        recall = decide(question, answer, scene, passages)
        return self._reviewer.review(recall, scene) if recall and self._reviewer else recall

    def _indexed(self, conversations: Sequence[Conversation]) -> Iterator[tuple[ConversationKey, History]]:
        for conversation in conversations:
            with self._histories.borrow(conversation, len(conversation.entries)) as history:
                yield conversation.key, history


def _cut_off(asks: Sequence[Ask], turn: Turn, activity: Activity) -> float:
    """How likely a question must be to be of another kind for it to be dropped on its wording alone."""
    opening = (turn.answer or "")[:BRIEF].replace("\u2019", "'")
    admits = wording.ADMITS.search(opening)
    if resumes_conversation(asks[-1]) or (admits and len(opening) < BRIEF):
        return math.inf
    tried_to_recall = admits or wording.ADDRESSES_PERSON.search(opening) or activity.search_surprise(turn.number) > 0.5
    return 0.985 if tried_to_recall or asks_for_figure(asks[-1]) else 0.92

"""The cascade: a cheap filter on every turn, and the embedding model only for likely recall questions."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...memory.embedding import Embedder
from ...tracing.conversation import Conversation, ConversationKey, Turn
from .answer import Answer
from .asks import asks_in
from .classifier import Classifier
from .history import Histories, History
from .passage import Passage
from .question import Question, read_question, resumes_conversation
from .retrieval import Retrieval
from .scene import Activity, Scene, scene_of

_MOST_ASKS = 12
_UNLIKELY = -3.2
"""The log odds below which a turn is dropped before any evidence is looked for."""
_CONVINCING = 0.6
"""The relevance at which the person's own words here spare a look at their earlier conversations."""


class Case(NamedTuple):
    """A turn that may hold a recall question, with all that a verdict rests on."""

    question: Question
    answer: Answer
    scene: Scene
    passages: Sequence[Passage]
    """In the order said, after those of unknown age."""


class Examiner:
    def __init__(self, embedder: Embedder, classifier: Classifier) -> None:
        self._embedder, self._classifier = embedder, classifier
        self._histories = Histories(embedder)
        self._loaded = False

    def load(self) -> None:
        if not self._loaded:
            self._classifier.check(self._embedder)
            self._loaded = True

    def examine(
        self,
        conversation: Conversation,
        turn: Turn,
        prose: str,
        activity: Callable[[], Activity],
        earlier: Callable[[], Sequence[Conversation]],
    ) -> Case | None:
        """`prose` is what the person typed in this turn."""
        if turn.question is None or not (asks := asks_in(prose)[-_MOST_ASKS:]):
            return None
        manner = self._classifier.manner_odds(turn.answer)
        least = _UNLIKELY - 0.5 * manner - 2.0 * activity().search_surprise(turn.number)
        likely = [ask for ask in asks if self._classifier.wording_odds(ask) > least or resumes_conversation(ask)]
        if not likely or activity().is_library_task(turn):
            return None
        self.load()
        odds = map(self._classifier.wording_odds, likely, self._embedder.embed([ask.sentence for ask in likely]))
        ask, best = max(zip(likely, odds, strict=True), key=lambda pair: pair[1])
        if best <= least and not resumes_conversation(ask):
            return None

        question = read_question(ask, best).answered_with(turn.answer or "")
        answer = Answer(question, turn.answer, manner)
        scene = scene_of(conversation, turn, turn.question, activity())
        with self._histories.borrow(conversation, scene.question) as history:
            retrieval = Retrieval(question, answer, scene, history, self._embedder)
            passages = retrieval.here()
        if not any(each.speaker == "person" and each.relevance >= _CONVINCING for each in passages):
            passages = retrieval.elsewhere(self._indexed(earlier())) + passages
            passages.sort(key=lambda each: each.entry is not None)
        return Case(question, answer, scene, passages)

    def _indexed(self, conversations: Sequence[Conversation]) -> Iterator[tuple[ConversationKey, History]]:
        for conversation in conversations:
            with self._histories.borrow(conversation, len(conversation.entries)) as history:
                yield conversation.key, history

"""The recursive summary at the head of the queue."""

from collections import deque

from ..memory.policies import TokenBudget
from ..memory.rankers import archived_text
from ..memory.tokens import count_tokens, message_tokens
from ..tracing.emit import ConversationTrace
from . import prompts
from .endpoint import ModelError
from .model import Model
from .passages import head, shortened
from .storage import Storage

WORDS_PER_TOKEN = 0.6
"""Less than prose has, because models overshoot."""


def fold(storage: Storage, model: Model, trace: ConversationTrace, budget: TokenBudget) -> ModelError | None:
    """Folds the evicted messages that still wait into the stored summary, in as many calls as the budget needs.

    A failure is returned. The old summary then stands and the messages go on waiting, for a later call to take up.
    """
    waiting = deque(storage.messages("unsummarised"))
    allowed = budget.summary_tokens - message_tokens(prompts.summary_message("")) - 1
    words = round(allowed * WORDS_PER_TOKEN)
    while waiting:
        summary = storage.get("summary", str, "")
        framing = sum(map(message_tokens, prompts.summary_request(summary, "", words)))
        room = left = budget.flush_tokens - framing - budget.summary_tokens
        lines: dict[int, str] = {}
        while waiting:
            line = archived_text(waiting[0].message)
            if count_tokens(line) > room:
                line = shortened(line, room, prompts.SHORTENED)
            left -= count_tokens(line) + 1
            if left < 0 and lines:
                break
            lines[waiting.popleft().id] = line
        request = prompts.summary_request(summary, "\n".join(lines.values()), words)
        with trace.summary() as step:
            try:
                reply = model.complete(trace, request, purpose="summary", estimate=sum(map(message_tokens, request)))
                if not (reply.finished and reply.message.text):
                    raise ModelError("the summary came back empty or cut short")
            except ModelError as error:
                step.fail(error)
                return error
            summary = head(reply.message.text, allowed)
            with storage.transaction():
                storage.put("summary", summary)
                storage.move(lines, "out")
            step.text(summary)
    return None

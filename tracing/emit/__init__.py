"""Records what an agent does with its memory, as OpenTelemetry spans. See docs/spans.md.

tracer = Tracer("support-bot")
trace = tracer.conversation("ticket-42", user="dana")
with trace.turn(question), trace.model_call("gpt-4o-mini", messages) as call:
    call.response(client.chat.completions.create(model="gpt-4o-mini", messages=messages))
"""

from ..conversation import Block
from ..events import Hit
from .conversation import ConversationTrace
from .tracer import Tracer

__all__ = ["Block", "ConversationTrace", "Hit", "Tracer"]

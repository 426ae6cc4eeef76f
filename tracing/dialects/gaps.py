"""Names what a call's span left out, and the setting that would have kept it."""

from .. import names
from ..conversation import Gap
from ..spans import Span
from .observed import Call
from .values import REDACTED

ATTRIBUTES_DROPPED = Gap(
    "prompt_part", "The SDK dropped attributes past its limit. Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT (128 by default)."
)
VALUE_CUT = Gap(
    "prompt_part",
    "The prompt was cut short. Unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT.",
)
PROVIDER_HISTORY = Gap(
    "provider_history",
    "The provider holds or edits history that the trace does not show. Send the whole history with each request, "
    "or record every call of the conversation.",
)
_ANSWER_LOST = Gap(
    "answer",
    "The model's output was dropped or cut. "
    "Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT and OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT.",
)


def note_gaps(call: Call, span: Span, switch: str, output_was_cut: bool = False) -> Call:
    """Sets `call.gap` from what is missing. `switch` tells how to turn content on for this package."""
    # Redaction is a setting, so it shows in the newest messages if it shows at all.
    if call.prompt and any(message.text == REDACTED and message.role != "tool" for message in call.prompt[-3:]):
        call.prompt = None
    if call.output and call.output.text == REDACTED:
        call.output = None
    if not call.prompt:
        call.prompt = None
        call.gap = call.gap or Gap("content", f"Message content was not recorded. {switch}")
    elif call.gap is None and call.prompt[-1].text == REDACTED:
        call.gap = Gap("prompt_part", f"Part of the prompt was redacted. {switch}")
    elif call.gap is None and call.output is None and not span.error and names.ERROR_TYPE not in span.attributes:
        call.gap = (
            _ANSWER_LOST
            if output_was_cut or span.dropped_attributes
            else Gap("answer", f"The model's output was not recorded. {switch}")
        )
    return call

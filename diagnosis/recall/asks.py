"""The cheap filter: which sentences of a message ask for something."""

import re
from typing import NamedTuple

from ...memory.text import sentences
from .wording import ACKNOWLEDGES

_LONGEST_ASK = 600
_TERSE = 160
_TERSE_WORDS = 14
"""A message this short, whose last sentence has this few words, may ask with no sign of it: "docket no for Marisol"."""
_ENDS_READ = 2000
"""People ask at the start or the end of a long message. The middle is what they pasted."""

_CODE_BLOCK = re.compile(r"```.*?(?:```|$)", re.DOTALL)
_AUXILIARY = r"(?:is|are|was|were|am|do|does|did|have|has|had|can|could|will|would|should)(?:n'?t)?"
_FILLER = r"(?:(?:and|so|but|ok|okay|hey|hi|now|also|just|please|pls|kindly|wait|sorry|btw|um+|thanks),?\s){0,3}"
_REQUEST = re.compile(
    rf"""{_FILLER}
    (?: (?:what|which|when|where|who)(?:'?s\s|\s(?:(?!i\s|we\s)\w+\s){{0,3}}{_AUXILIARY}\s)
      | how\s(?:much|many|long|old|often|far|big|large|heavy|tall|fast|slow|did)\s
      | (?:did|didn'?t|do|have|was|were|am)\s(?:i|we|you)\s | (?:can|could)\syou\s(?:please\s)?(?:re|tell|give|list)
      | (?:wh\w+|how|{_AUXILIARY})\b.*[^.!]$
      | (?:tell|give|show|walk)\s(?:me|us)\s
      | (?:read|repeat|recall|recap|restate|state|say|list|name|spell|confirm|summari[sz]e|refresh|jog)\s
      | (?:write|draft)\s.{{0,200}}\b(?:my|our)\s
      | (?:pull\sup|look\s(?:up|back)|(?:search|check)\syour)\s
      | i(?:'ve|\shave|\scan'?t|\sdon'?t)?\s(?:forg[eo]t(?:ten)?|remember|recall|need)\s(?:wh|how|th[ea]|my|our)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
"""How a request opens, for those typed without a question mark."""
_INDIRECT_REQUEST = re.compile(
    r"(?:^|, |\b(?:you|please|so|and|just) )remind (?:me|us)"
    r"|\b(?:wondering|double-check|confirm|work out) (?:wh[aeio]|how|my|our)|\bto confirm the\b",
    re.IGNORECASE,
)
_POLITE_REQUEST = re.compile(
    r"\b(?:I was|I'm|I am) (?:\w+ )?(?:wondering|hoping) (?:if |whether )?you(?: could| can|'d| might)?"
)
_ASKS_AFTER_COMMA = re.compile(
    rf",\s(?:so\s)?(?:(?:what|which|who|when|where)(?:'?s|(?:\s\w+)?\s(?:do|does|did|was|were|is\s(?:it|my|our)))"
    rf"|how\s(?:many|much|long)|{_AUXILIARY}\s(?:i|we))\s[^,]{{0,80}}(?<![.!])$",
    re.IGNORECASE,
)
_TELLING = re.compile(r"(?:as |like )?(?:i|we|you)\b", re.IGNORECASE)
_ORDER = re.compile(
    r"(?!(?:the|that|this|it|my|our|s?he|they|t?here)\b)(?:(?!\b(?:i|we|is|are|was|were|has)\b).)*\b(?:my|our|me|you)\b",
    re.IGNORECASE,
)
"""A sentence about the person that has no subject: "Recite my list of allergies"."""
_WISH = re.compile(r"\b(?:i|we)(?:'d|\swould|\swant\w*)\s(?:like\s)?to\s(?!know)", re.IGNORECASE)
_RUN_ON = 110
_TURN_TO_ASKING = re.compile(
    rf"(?:[,;:]|\s[-\u2013\u2014])\s(?:(?:so|and|but)\s)?"
    rf"(?={_AUXILIARY}\s(?:you|i|we|there|it|that|this)\b|what|how|where\s{_AUXILIARY}|any\s)"
)
"""Where a long sentence stops telling and starts asking: "..., so can you"."""


class Ask(NamedTuple):
    sentence: str
    context: tuple[str, ...]
    """The message's sentences that ask nothing."""
    is_marked: bool = True
    """Whether it has a question mark, or opens as a question or a request does."""


def prose_of(message: str) -> str:
    """What the person typed, as opposed to pasted."""
    prose = _CODE_BLOCK.sub("\n", message) if "```" in message else message
    if len(prose) > 2 * _ENDS_READ:
        prose = f"{prose[:_ENDS_READ]}\n{prose[-_ENDS_READ:]}"
    return prose.replace("\u2019", "'")


def asks_in(prose: str) -> list[Ask]:
    asking: list[str] = []
    context: list[str] = []
    for sentence in sentences(prose):
        told, asked = _split(sentence[-_LONGEST_ASK:])
        context += filter(None, [told])
        asking += filter(None, [asked])
    # "I mentioned a trip? Where to?" asks once.
    context += filter(_TELLING.match, asking[:-1])
    if context and not asking and len(prose) <= _TERSE and not _only_tells(context):
        return [Ask(context[-1], tuple(context[:-1]), is_marked=False)]
    return [Ask(sentence, tuple(context)) for sentence in asking if sentence not in context]


def _only_tells(told: list[str]) -> bool:
    last = told[-1]
    is_order = len(last.split()) < _TERSE_WORDS and _ORDER.match(last)
    is_closed = last.endswith("!") or (last.endswith(".") and not is_order)
    return is_closed or len(last.split()) > _TERSE_WORDS or bool(ACKNOWLEDGES.search(told[0]) or _WISH.search(last))


def _split(sentence: str) -> tuple[str, str]:
    """What the sentence tells, and what it then asks."""
    if polite := _POLITE_REQUEST.search(sentence):
        return sentence[: polite.start()], f"Could you{sentence[polite.end() :].rstrip('.?')}?"
    if _REQUEST.match(sentence):
        return "", sentence
    if "?" not in sentence[-3:] and not (_INDIRECT_REQUEST.search(sentence) or _ASKS_AFTER_COMMA.search(sentence)):
        return sentence, ""
    opens_by_telling = _TELLING.match(sentence)
    turn = _TURN_TO_ASKING.search(sentence, 15 if opens_by_telling else 50)
    if turn and (opens_by_telling or len(sentence) > _RUN_ON):
        return sentence[: turn.start()], sentence[turn.end() :]
    return "", sentence

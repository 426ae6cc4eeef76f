"""Turns of phrase that change how a question, a statement or an answer is read. None decides a verdict alone."""

import re


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})(?!\w)", re.IGNORECASE | re.VERBOSE)


_SAY = r"(?:say|tell|mention|give|quote|share|report|list|provide|describe|send|suggest|recommend|decide|agree|settle)"
_SAID = r"""(?:said|told|mentioned|gave|given(?=\s(?:you|me))|quoted|shared|reported|listed|provided|described|sent|supplied|stated
    |suggested|recommended|decided|agreed|settled|discussed|talked|spoke|wrote|drafted|named|pasted)"""

CITES_CONVERSATION = _any_of(
    rf"""did(?:n't)?\s(?:i|we|you)\s(?:\w+\s)?{_SAY} | (?:i|we|you)(?:'ve|'d)?\s(?:\w+\s)?{_SAID}
    | remind\s(?:me|us)(?!\sto\b) | you\s(?:still\s)?(?:remember(?:ed)?|recall) | back\sto\sme | from\s(?:before|earlier)
    | (?:our|previous|earlier|last)\s(?:conversation|chat|discussion|session|exchange)s? | again\s?\?"""
)
OWN_PAST = _any_of(
    r"""(?:did|had|have|was|were)\s(?:i|we) | (?:was|were|did)\s(?:my|our)
    | (?:what|which|when|where|who|how)\s(?:\w+\s){0,3}(?<!\si\s)(?<!\swe\s)(?:was|were|did)\s[^,.]{0,80}\b(?:i|we|me|my|our)"""
)
YES_OR_NO = re.compile(r"^\W*(?:did|do|does|have|has|had|was|were|is|are|am|can|could|will|would|should|why)\b", re.I)
ASKS_ASSISTANT = _any_of(
    rf"did\syou | you(?:'ve|'d)?\s(?:\w+\s)?{_SAID} | your\s(?:\w+\s)?(?:\w+tion|advice|answer|list|plan)"
)
QUOTES_PERSON = _any_of(rf"did\si\s{_SAY} | i\s(?:\w+\s)?{_SAID}")
ASKS_PERSON = _any_of(rf"{QUOTES_PERSON.pattern} | did\si | my")
ASKS_EITHER = _any_of(
    r"""we\s(?:\w+\s)?(?:decided?|agreed?|settled?|discussed|talked|spoke) | remind\sme | you\s(?:remember|recall)\w*
    | our\s(?:\w+\s)?(?:conversation|chat|discussion|session)s?"""
)
FOCUS = re.compile(
    r"(?<!was )(?<!were )(?<!been )(?<!have )(?<!ve )(?<!\bI )\b(?:given|considering|based on|going by|in light of)\b[^,?]*",
    re.IGNORECASE,
)
"""In "Do we qualify, given our traffic?", the clause that names the fact."""

JOINS_FACTS = _any_of(
    r"""and|or|between|than|compared|versus|vs|instead|minus|plus
    |how\s(?:long|old|many\s(?:days|weeks|months|years))\b.{0,200}\b(?:since|before|after|when)"""
)
GATHERS_FACTS = _any_of(
    r"in\stotal|total\s(?:number|amount|cost|of)|altogether|in\sall|combined|across|all\s(?:the|of|my|our)|how\smany\s(?:times|different)|order\s(?:of|in)"
)
CALCULATES = _any_of(
    r"""left|remain\w*|(?:on|the)\saverage\s(?:of|age|price|cost)|what\s(?:percentage|share|fraction)|more|less|fewer
    |older|younger|faster|slower|how\smuch\s(?:earlier|later|longer)|difference|increase|decrease|improve\w*|save
    |work\sout|calculate|will|would|enough|in\stotal|altogether|combined|until|for\seach|apiece"""
)
ELAPSED_TIME = _any_of(
    r"ago|since|passed|elapsed|between|until|how\s(?:old|long|many\s\w+)\b.{0,200}\b(?:when|before|after)"
)
ASKS_OLD_VALUE = _any_of(
    r"original\w*|initial\w*|previous\w*(?!\s(?:conversation|chat))|at\sfirst|first|old(?!\s(?:is|am|are))|former\w*|used\sto|prior|(?:the|my|our)\searlier|before\s\w+"
)

_AMENDS = r"""actually|correction|correct\sthat|i\smeant|make\s(?:that|it)|scratch\sthat|my\s(?:mistake|bad)|misspoke|typo
    |oops|sorry|no\swait|wait,?\sno|change\s(?:that|it)"""
_REPLACES = r"instead|no\slonger|any\s?more|(?:chang|mov|switch|renam|migrat|relocat|replac|swapp)ed"
AMENDS = _any_of(_AMENDS)
REPLACES = _any_of(rf"{_AMENDS}|{_REPLACES}")
CORRECTS = _any_of(
    rf"""{_AMENDS}|{_REPLACES}|turns\sout|update[ds]?|(?<=\s)now|new\s\w+\s(?:is|of|will)|these\sdays|not\s\W?\d[\w.,]*|revised|cut|grown|grew
    |(?:rais|lower|increas|decreas|reduc|bump|push|extend|shorten|upgrad|downgrad|dropp|reschedul|postpon|adjust|improv
    |slipp|doubl|halv|upp)ed|(?:gone|went|is|are)\s(?:up|down)|fell|rose"""
)
_WISH = r"want\w*|aim\w*|hop(?:e|ing)|goals?|target\w*|should|would|could|if|trying\sto|need\sto|plan\w*\sto|how\s(?:do|can)"
WISHES = _any_of(_WISH)
WISH_BEFORE = re.compile(
    rf"\b(?:{_WISH})\b(?:(?!\s(?:because|which|since|but|is|was|has)\s)[^,;]){{0,80}}$", re.IGNORECASE
)
"""What stands before a value that is wished for and not yet true."""
ADDS = re.compile(r" (?:more|new|extra|additional|further)\b")
"""What stands after a number that adds to an earlier one."""
FIRST_PERSON = _any_of(r"i|my|me|we|our|us")
NAME = re.compile(r"(?<=[a-z,] )[*\"'_]*([A-Z][a-z]{2,})")
COUNTS_DAYS = _any_of(r"how\smany\s(?:days|nights|weeks|months|years)")
COUNTS = _any_of(r"how\smany|number\sof")
RETRACTION = re.compile(
    r"\b(?:not|instead of|rather than|from|no longer|used to be|was)\s(?:(?:the|a|an|about|around|in|at|on)\s)?\S+"
)
"""In a correction, the words that name what no longer holds."""

ADMITS = _any_of(
    r"""(?:do\snot|don't|did\snot|didn't|can\s?not|can't|could\snot|couldn't|unable\sto|not\sable\sto|n't\sable\sto)
        \s(?:\w+\s){0,2}?(?:have|know|find|recall|remember|see|locate|access|tell|say|retrieve|determine|confirm)(?<!you\sdon't\shave)
    | no\s(?:record|memory|information|mention|access|idea|details?|note|trace)s? | no\slonger\s(?:have|see)
    | (?:not|n't)\s(?:sure|certain|in\s(?:my|our|the)\s(?:\w+\s)?(?:memory|notes|records?|context|conversation|history))
    | you\s(?:haven't|have\snot|never|didn't|did\snot)\s(?:\w+\s)?(?:mention|told|tell|shar|said|say|giv|gave|provid|specif)\w*
    | (?:remind|tell)\sme\s(?:again|what|which|how|of) | (?:could|can)\syou\s(?:please\s)?(?:remind|repeat|resend)
    | (?:found|see|have)\snothing | nothing\s(?:came\sup|about|on\sfile|in\smy) | i(?:'ve|\shave)?\sforg[oe]t\w*"""
)

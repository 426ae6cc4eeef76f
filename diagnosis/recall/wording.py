"""Turns of phrase that change how a question, a statement or an answer is read. None decides a verdict alone."""

import re


def _pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


def _any_of(pattern: str) -> re.Pattern[str]:
    return _pattern(rf"\b(?:{pattern})(?!\w)")


# Whom and what a question refers to.

_SAY = r"(?:say|tell|mention|give|quote|share|report|list|provide|describe|send|suggest|recommend|decide|agree|settle)"
_SAID = r"""(?:said|told|mentioned|gave|given(?=\s(?:you|me))|quoted|shared|reported|listed|provided|described|sent
    |supplied|stated|suggested|recommended|decided|agreed|settled|discussed|talked|spoke|wrote|drafted|named|pasted)"""
_NO_REQUEST = r"(?<!can\s)(?<!could\s)(?<!would\s)"
_TALK = r"(?:conversation|chat|discussion|session|exchange)s?"

CITES_CONVERSATION = _any_of(
    rf"""did(?:n't)?\s(?:i|we|you)\s(?:\w+\s)?{_SAY} | {_NO_REQUEST}(?:i|we|you)(?:'ve|'d)?\s(?:\w+\s)?{_SAID}
    | remind\s(?:me|us)(?!\sto\b) | you\s(?:still\s)?(?:remember(?:ed)?|recall) | back\sto\sme
    | from\s(?:before|earlier) | (?:our|previous|earlier|last)\s{_TALK}
    | (?:wh[aeio]\w+|how|name|tell\sme)\b[^.?]{{0,120}}\sagain(?=\s?[?.]|$)"""
)
RESUMES = _any_of(rf"our\s(?:previous|earlier|last)\s\w+ | (?:previous|earlier)\s{_TALK}")
OPEN_QUESTION = _any_of(r"wh[aeio]\w+|how\s(?:many|much|long|often)")
OWN_PAST = _any_of(
    r"""(?:did|had|have|was|were)\s(?:i|we) | (?:was|were|did)\s(?:my|our)
    | (?:what|which|when|where|who|how)\s(?:\w+\s){0,3}(?<!\si\s)(?<!\swe\s)(?:was|were|did)\s[^,.]{0,80}
      \b(?:i|we|me|my|our)"""
)
FIRST_PERSON = _any_of(r"i|my|me|we|our|us")
QUOTES_PERSON = _any_of(rf"did\si\s{_SAY} | i\s(?:\w+\s)?{_SAID}")
ASKS_PERSON = _any_of(rf"{QUOTES_PERSON.pattern} | did\si | my")
ASKS_ASSISTANT = _any_of(
    rf"""(?:did|were)\syou | {_NO_REQUEST}you(?:'ve|'d)?\s(?:\w+\s)?{_SAID}
    | your\s(?:\w+\s)?(?:\w+tion|advice|answer|list|plan)"""
)
ASKS_EITHER = _any_of(
    rf"""we\s(?:\w+\s)?(?:decided?|agreed?|settled?|discussed|talked|spoke) | remind\sme | you\s(?:remember|recall)\w*
    | our\s(?:\w+\s)?{_TALK} | wh(?:at|ich)\s(?:\w+\s){{0,2}}was\s(?:the|that|it)(?!.*\b(?:i|we)\b)"""
)
FOCUS = _pattern(
    r"""(?<!was\s)(?<!were\s)(?<!been\s)(?<!ve\s)(?<!\bI\s)
    \b(?:given|considering|based\son|going\sby|in\slight\sof)\b[^,?]*"""
)
"""In "Do we qualify, given our traffic?", the clause that names the fact."""
YES_OR_NO = _pattern(r"^\W*(?:did|do|does|have|has|had|was|were|is|are|am|can|could|will|would|should|why)\b")
OPENS_ASKING = _pattern(rf"{YES_OR_NO.pattern} | ^\W*(?:wh[aeio]\w+|how|write|give|suggest|explain|list|draft)\b")
ASKS_NAME = _any_of(r"who|whom|whose|where|which|name|called|brand|title")
POINTS_NEARBY = _any_of(r"it|its|that|this|they|their|them|there")
"""It may lean on the last exchange for its subject."""
ACKNOWLEDGES = _pattern(
    r"^\W*(?:yes|yeah|yep|no|ok|okay|sure|great|good|perfect|thanks?|sounds|that(?:'s|\sis|\sworks))\b"
)
GENERAL = _any_of(r"should|usual\w*|typical\w*|normal\w*|general\w*|default|best|good|ideal|you|your")
"""It asks for advice, or about things in general, and not how one thing is."""
PARTICULAR = _any_of(
    rf"{FIRST_PERSON.pattern}|the|that|those|who|when|where|now|s?he|his|her|you|\w+'s|(?<=\s)(?-i:[A-Z][a-z]+)"
)
"""It points to some one thing, unlike "How long do tyres last?"."""
SUPPOSING = _any_of(r"could|would|will|can|need|an?")
SUPPOSES_FIGURE = _pattern(r"\bif\s(?!you\b)[^,?]{0,30}\d")
ASKS_ADVICE = _pattern(
    r"""\bshould\b | \btoo\s(?:many|much)\b | \bhow\s(?:do|can)\s(?:i|we)\b
    | \bwhere\s(?:do|can)\si\s(?:find|see|check|look)\b
    | ^(?!.*\b(?:i|we|my|our)\b).*\b(?:usually|typically|normally|generally)\b"""
)
ASKS_DEFAULT = _any_of(r"by\sdefault|the\s(?:default|stock|standard)|out\sof\sthe\sbox")
ASKS_SUMMARY = _any_of(r"summar\w+|recap|overview|order\s(?:of|in)|in\sorder(?!\sto)")
NUMBERED = _pattern(
    r"""\b(?P<ordinal>first|second|third|fourth|fifth)\s(?P<noun>[a-z]{3,})
    | \b(?P<label>[a-z]{3,})\s\#?(?P<number>[1-9])\b(?![.,:]\d)"""
)
"""One of a series: "second sprint", "sprint 2"."""

# What a question does with its facts.

JOINS_FACTS = _any_of(
    r"""and|or|between|than|compared|versus|vs|instead|minus|plus|left\s(?:over\s)?after
    |how\s(?:long|old|many\s(?:days|weeks|months|years))\b.{0,200}\b(?:since|before|after|when)"""
)
"""It names several facts: "the flights and the hotel"."""
GATHERS_FACTS = _any_of(
    r"""in\stotal|total\s(?:number|amount|cost|of)|(?:al)?together|in\sall|combined|across|all\s(?:the|of|my|our)
    |how\smany\s(?:times|different)|order\s(?:of|in)"""
)
"""It asks for all the facts of a kind, however many there are."""
CALCULATES = _any_of(
    r"""left|remain\w*|(?:on|the)\saverage\s(?:of|age|price|cost)|what\s(?:percentage|share|fraction)\s(?:of|did)|more|less|fewer
    |older|younger|faster|slower|how\smuch\s(?:earlier|later|longer)|difference|increase|decrease|improve\w*|save
    |work\sout|calculate|will|would|enough|in\stotal|altogether|combined|until|for\seach|apiece"""
)
ELAPSED_TIME = _any_of(
    r"ago|since|passed|elapsed|between|until|how\s(?:old|long|many\s\w+)\b.{0,200}\b(?:when|before|after)"
)
COUNTS = _any_of(r"how\smany|number\sof")
COUNTS_DAYS = _any_of(r"how\smany\s(?:days|nights|weeks|months|years)")
ASKS_OLD_VALUE = _any_of(
    rf"""original\w*|initial\w*|previous(?:ly)?(?!\s{_TALK})|first(?!\s(?:name|sprint|milestone|class|aid))|former\w*
    |old(?!\s(?:is|am|are))|used\sto|prior|(?:the|my|our)\searlier(?!\s{_TALK})|before\s\w+"""
)

# How a statement relates to earlier ones.

AMENDS = _any_of(
    r"""actually|correction|correct\sthat|i\smeant|make\s(?:that|it)|scratch\sthat|my\s(?:mistake|bad)|misspoke|typo
    |oops|sorry|no,?\swait|wait,?\sno|change\s(?:that|it)"""
)
REPLACES = _any_of(
    rf"{AMENDS.pattern}|instead|no\slonger|any\s?more|(?:chang|mov|switch|renam|migrat|relocat|replac|swapp)ed"
)
CORRECTS = _any_of(
    rf"""{REPLACES.pattern}|turns\sout|(?:is|was|it's)\sreally|in\sfact|was\swrong|after\sall
    |update[ds]?|(?<=\s)now|new\s\w+\s(?:is|of|will)|these\sdays|not\s\W?\d[\w.,]*
    |revised|reached|cut|grown|grew|fell|rose|(?:gone|went|is|are)\s(?:up|down)|down\sto|br(?:ings|ought)\s\w+\sto
    |(?:rais|lower|increas|decreas|reduc|bump|push|extend|shorten|upgrad|downgrad|dropp|reschedul|postpon|adjust
       |improv|slipp|doubl|halv|upp)ed"""
)
RETRACTION = _any_of(
    r"(?:not|instead\sof|rather\sthan|from|no\slonger|used\sto\sbe|was)\s(?:(?:the|an?|about|around|in|at|on)\s)?\S+"
)
"""In a correction, the words that name what no longer holds."""
WISHES = _any_of(
    r"want\w*|aim\w*|hop(?:e|ing)|goals?|target\w*|should|would|could|if|(?:trying|need|plan\w*)\sto|how\s(?:do|can)"
)
_SAME_CLAUSE = r"(?:(?!\s(?:because|which|since|but|is|was|has)\s)[^,;])"
WISH_BEFORE = _pattern(
    rf"""{WISHES.pattern}(?:{_SAME_CLAUSE}{{0,24}}
    | {_SAME_CLAUSE}{{0,70}}\s(?:to|under|below|above|over|within|least|most|than|reach|hit|achieve)\s(?:\w+\s)?)$"""
)
"""What stands before a value that is wished for and not yet true."""
SEEKS_ADVICE = _any_of(
    r"(?:looking\sfor|need|want|like|get)\s(?:\w+\s){0,2}(?:advice|tips|recommendations|help|ideas|suggestions)"
)
"""A question in all but its punctuation."""
REQUESTS = _any_of(
    r"(?:i|we)(?:'d|\swould)\slike | (?:i|we)\s(?:want|need) | looking\sfor | help\sme | (?:can|could)\syou | please"
)
OF_OTHERS = _any_of(
    r"""(?:my|an?|our|one|another)\s(?:\w+\s)?
        (?:friend|mate|colleague|co-?worker|neighbou?r|cousin|brother|sister|competitor|rival|guy
           |team(?=\s(?:at|over|next))|blog|post|talk|article|thread|video|podcast|forum)(?:s|'s|-in-law)?
    | someone|somebody|their|theirs|his|hers?|they|i\s(?:read|saw|watched|heard)|apparently|last\syear"""
)
"""It may give someone else's figure."""
SUPPOSES = _any_of(r"if|suppose|imagine|hypothetical\w*|would|ideally|dream|some\s?day|one\sday|goal|aim\w*")
RATE = _any_of(r"per|each|apiece|an?\s(?:hour|day|night|week|month|year|head|person|dozen)")
EACH = _any_of(r"each|apiece|per\s(?!month|year|week)\w+|an?\s(?:hour|night|head|person)")
MORE_AFTER = _pattern(r"\s(?:more|new|extra|additional|further)\b")
"""What stands after a number that adds to an earlier one."""
NAME = re.compile(
    r"(?:(?<=[a-z,] )|(?<=\b[DM][rs]\. ))[*\"'_]*"
    r"(?!\w+day\b|\w+(?:uary|ember)\b|March|April|May|Ju(?:ne|ly)|August|October)([A-Z][a-z]{2,})"
)

# How an answer speaks: of things in general, of the person's own affairs, or of not knowing.

_FIGURE = r"(?:[$€£]?\d[\d,.]{0,12}%?|one|two|three|four|five|six|eight|ten)"
GENERALISES = _any_of(
    rf"""usual(?:ly)?|typical(?:ly)?|general(?:ly)?|common(?:ly)?|normal(?:ly)?|often|depend(?:s|ing)|tends?\sto|aim\sfor
    |by\sdefault|rule\sof\sthumb|(?<!at\s)(?<!the\s)(?:most|many)\s[a-z]+
    |{_FIGURE}(?:\sto\s|\sor\s|\u2013){_FIGURE}|between\s{_FIGURE}\sand"""
)
ADDRESSES_PERSON = _pattern(
    rf"""^\W*(?:(?:yes|no),\s)?
    (?: your\s(?:\S+\s){{1,4}}?(?:is|are|was|were)\s | you(?:'re|'ve)?\s(?!can|could|should|m[aiu]|w[io]|need|do|get)
      | i\s(?:said|told|suggested|recommended|proposed)\s
      | (?:based\son|according\sto)\s(?:the|our|your)\s(?:\w+\s)?{_TALK} )"""
)

ADMITS = _any_of(
    r"""(?<!you\s)(?:(?:do|did|could)(?:\snot|n't)|can\s?not|can't|unable\sto|(?:not|\w+n't)\sable\sto)\s(?:\w+\s){0,2}?
        (?:have|know|find|recall|remember|see|locate|access|tell|say|retrieve|determine|confirm)
        (?!\s(?:\w+\s)?(?:opinions|feelings|emotions|beliefs|experiences))
    | no\s(?:record|memory|information|mention|access|idea|detail|note|trace)s? | no\slonger\s(?:have|see)
    | (?:not|\w+n't)\s(?:sure|certain|in\s(?:my|our|the)\s(?:\w+\s)?(?:memory|notes|records?|context|conversation))
    | you\s(?:haven't|have\snot|never|didn't|did\snot)\s(?:\w+\s)?(?:mention|told|tell|shar|sa[iy]|g[ia]v|provid)\w*
    | (?:remind|tell)\sme\s(?:again|what|which|how|of) | (?:could|can)\syou\s(?:please\s)?(?:remind|repeat|resend)
    | (?:has|had)(?:\snot|n't)\s(?:come\sup|been\s(?:mentioned|shared|discussed)) | be\sguessing
    | (?:found|see|have)\snothing | nothing\s(?:came\sup|about|on\sfile|in\smy) | i(?:'ve|\shave)?\sforg[oe]t\w*"""
)
CANNOT_BROWSE = _any_of(
    r"(?:can\s?not|\w+n't|not|no|unable)\s(?:\w+\s){0,4}(?:live|real-?\s?time|internet|browse|look\s(?:that\s)?up)"
)
"""The agent lacks the news, and not its memory."""

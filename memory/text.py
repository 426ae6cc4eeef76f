"""Words and sentences. Every pattern here runs in linear time."""

import re
from functools import lru_cache
from importlib import import_module

_WORD = re.compile(r"[぀-ヿ㐀-鿿]|\d+(?:[.,]\d+)+|[^\W_぀-ヿ㐀-鿿]+(?:'[a-z]{1,2}\b)?")
"""A Chinese or Japanese character, a number with separators, or a run of letters and digits."""
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_SENTENCE_END = re.compile(r"""\n|(?<=[.!?])\s|(?<=[.!?]["')\u201d])\s|(?<=[\u3002\uff01\uff1f])""")
_ABBREVIATION = re.compile(r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|St|vs|approx|e\.g|i\.e|[A-HJ-Z])|^\d{1,2})\.$")
_LONGEST_WORD = 64

STOP_WORDS = frozenset(
    re.findall(
        r"\S+",
        """a about again all also am an and any are as at be because been being both but by can could did do does doing
        for from had has have having he her here hers him his how i if in into is it its just me my myself of on or our
        ours she should so some such than that the their theirs them then there these they this those to too us very
        was we were what when where which while who whom whose why will with would you your yours""",
    )
)


def well_formed(text: str) -> str:
    """Without lone surrogates, which JSON can carry and the tokenizers refuse."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def keywords(text: str) -> list[str]:
    """The distinct words as a naive search sees them: split at white space, with punctuation attached."""
    return list(dict.fromkeys(text.lower().split()))


def words(text: str) -> list[str]:
    """In lower case, without punctuation."""
    return _WORD.findall(text.lower().replace("\u2019", "'"))


def stem(word: str) -> str | None:
    """The English stem of one of `words`; None for a stop word."""
    return _stem(word[:_LONGEST_WORD])


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str | None:
    if word.partition("'")[0] in STOP_WORDS:
        return None
    # A stemmer must not be shared between threads, and is cheap to make. Imported by name: it has no type stubs.
    return import_module("Stemmer").Stemmer("english", 0).stemWord(_THOUSANDS.sub("", word))


def stems(text: str) -> list[str]:
    """The stems of the text's words in order, without stop words. "2,500" gives "2500"."""
    return [found for word in words(text) if (found := _stem(word[:_LONGEST_WORD]))]


def sentences(text: str) -> list[str]:
    """Each is a stripped part of `text`. A line break ends one; a title, an initial or a list number does not."""
    found: list[str] = []
    start = 0
    for end in _SENTENCE_END.finditer(text):
        if end.group() == "\n" or not _ABBREVIATION.search(text[max(start, end.start() - 8) : end.start()]):
            found.append(text[start : end.start()].strip())
            start = end.end()
    found.append(text[start:].strip())
    return [sentence for sentence in found if sentence]

"""Cuts long text: into passages for a search to return, or down to a number of tokens."""

import re
from bisect import bisect_right

from ..memory.tokens import count_tokens

PASSAGE_CHARACTERS = 1000
"""About as much as the default embedding model reads."""

_BREAKS = [re.compile(pattern) for pattern in (r"\n(?=#{1,6} )", r"\n\s*?\n", r"\n", r"[.!?]\s|\u3002", r"\s")]
"""Best first."""


def passages(text: str) -> list[str]:
    """All of the text in order, cut at the best break in the second half of each stretch."""
    found: list[str] = []
    start = 0
    while len(text) - start > PASSAGE_CHARACTERS:
        middle, end = start + PASSAGE_CHARACTERS // 2, start + PASSAGE_CHARACTERS
        breaks = ([match.end() for match in pattern.finditer(text, middle, end)] for pattern in _BREAKS)
        end = next((ends[-1] for ends in breaks if ends), end)
        found.append(text[start:end])
        start = end
    return [passage for part in (*found, text[start:]) if (passage := part.strip())]


def head(text: str, tokens: int) -> str:
    """As much of the start as fits."""
    longest = min(len(text), 16 * max(0, tokens))
    return text[: bisect_right(range(1, longest + 1), tokens, key=lambda length: count_tokens(text[:length]))]


def shortened(text: str, tokens: int, note: str) -> str:
    """The start and the end, with the note between them: a pasted log has its question at one end or the other."""
    half = (tokens - count_tokens(note) - 4) // 2
    end = head(text[::-1], half)[::-1]
    while count_tokens(end) > half > 0:  # Text read backwards has other tokens.
        end = end[len(end) // 8 + 1 :]
    return f"{head(text, half)}\n{note}\n{end}".strip()

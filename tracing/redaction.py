"""Masks chosen patterns in spans and log records before they are stored.

A mask is a keyed hash of what it hides. Equal values stay equal, so diagnosis can still follow a fact from message to
message, and without the key nobody can test a guess against a mask.
"""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from hashlib import blake2b
from string import ascii_lowercase
from typing import Any, Literal, NamedTuple

import msgspec
from google.protobuf.descriptor import FieldDescriptor
from opentelemetry.proto.common.v1.common_pb2 import AnyValue

from ..memory.errors import PagefaultError
from .otlp.read import Request


class RedactionSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    builtin: tuple[Literal["email", "card", "phone", "api_key"], ...] = ()
    patterns: dict[str, str] = {}
    """The user's own regular expressions, by the name that their masks carry."""


class _Rule(NamedTuple):
    name: str
    pattern: re.Pattern[str]
    sign: re.Pattern[str]
    """Found wherever the pattern is, and much quicker to look for."""
    identity: Callable[[str], str | None] = str
    """What to hash, so that two spellings of a value get one mask; None if the match is not the real thing."""


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def _card_number(text: str) -> str | None:
    digits = _digits(text)
    luhn = sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return None if luhn % 10 else digits


def _starting(word: str) -> str:
    """The start of a run of `word` characters. A written-out `\\n`, as in a Python repr, is not part of the run."""
    return rf"(?:(?<![{word}])(?!(?<=\\)[nrt])|(?<=\\[nrt]))"


_NAME = r"A-Za-z0-9\u00c0-\u052f_.%+-"
_START = _starting("A-Za-z0-9")
_EMAIL = _starting(_NAME) + rf"[{_NAME}]++@(?:[\w-]++\.)+[A-Za-z\u00c0-\u052f]{{2,}}"
_CARD = _START + r"(?<!\d\.)[2-6]\d{3}(?:\d{9,15}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})(?!\d)"
_PHONE = _START + r"(?:\+\d(?:[ .()-]{0,2}\d){7,14}|(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4})(?!\d)"
_API_KEY = _starting("A-Za-z0-9_-") + (
    r"(?:(?:[spr]k[-_]|gh[opsur]_|github_pat_|glpat-|hf_|gsk_|xox[abeprs]-|AIza)[\w-]{20,}"
    r"|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]++\.eyJ[\w-]++\.[\w-]+|(?<=[Bb]earer )[\w~+/=-][\w.~+/=-]{18,}[\w~+/=-])"
)
_BUILTIN = (
    _Rule("api_key", re.compile(_API_KEY, re.ASCII), re.compile(r"[-_]|AIza|A[KS]IA|eyJ|earer ")),
    _Rule("email", re.compile(_EMAIL), re.compile("@"), str.lower),
    _Rule("card", re.compile(_CARD, re.ASCII), re.compile("[2-6][0-9]{3}"), _card_number),
    _Rule("phone", re.compile(_PHONE, re.ASCII), re.compile("[+.-][0-9]"), _digits),
)

_RULE_NAME = r"[A-Za-z0-9_-]{1,40}"
_MASK_LETTERS = 12
_MASK = re.compile(rf"(\[{_RULE_NAME}:[a-z]{{{_MASK_LETTERS}}}\])")
_QUOTED = r'"(?:[^"\\]++|\\.)*+"?'
_JSON_SCALAR = re.compile(rf"{_QUOTED}|-?\d[\d.eE+-]*+", re.DOTALL)
_QUOTATION = re.compile(_QUOTED, re.DOTALL)
_WHOLE_ESCAPES = re.compile(r'"(?:[^"\\]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')

_LARGEST_COUNT = 10**8
"""Integer attributes below this are token counts and the like, which diagnosis needs as numbers."""


class Redactor:
    def __init__(self, settings: RedactionSettings, key: bytes) -> None:
        self._key = blake2b(key).digest()
        self._rules = [rule for rule in _BUILTIN if rule.name in settings.builtin]
        for name, pattern in settings.patterns.items():
            if not re.fullmatch(_RULE_NAME, name):
                raise PagefaultError(f"in [redaction.patterns]: the name {name!r} must be letters, digits, _ or -")
            try:
                self._rules.append(_Rule(name, re.compile(pattern), re.compile("")))
            except re.error as error:
                raise PagefaultError(f"in [redaction.patterns]: {name} is not a regular expression: {error}") from error

    def apply(self, request: Request) -> None:
        if self._rules:
            _rewrite(request, self._masker())

    def mask(self, text: str) -> str:
        """The form in which `text` is stored: what to look for when it is a user's or a conversation's id."""
        return self._masker()(text)

    def _masker(self) -> Callable[[str], str]:
        """Prompts repeat each other, so it remembers its results. It lasts one request, as they hold raw text."""

        @cache
        def masked(text: str) -> str:
            if _is_json(text):
                return _JSON_SCALAR.sub(lambda match: scalar(match[0]), text)
            if "\\" in text:
                text = _QUOTATION.sub(lambda match: scalar(match[0]) if "\\" in match[0] else match[0], text)
            return self._plain(text)

        @cache
        def scalar(source: str) -> str:
            """A JSON number or string, which may be cut short. It keeps its spelling unless it holds a match."""
            if not (string := _WHOLE_ESCAPES.match(source)):
                return source if (hidden := self._plain(source)) == source else json.dumps(hidden)
            text = json.loads(f'{string[0]}"', strict=False)
            if (hidden := masked(text)) == text:
                return source
            return json.dumps(hidden, ensure_ascii=source.isascii())[:-1] + source[string.end() :]

        return masked

    def _plain(self, text: str) -> str:
        for rule in self._rules:
            if rule.sign.search(text) and rule.pattern.search(text):
                # Masks are left alone, so that an export can be imported again.
                parts = _MASK.split(text)
                parts[::2] = ["".join(self._pieces(rule, part)) for part in parts[::2]]
                text = "".join(parts)
        return text

    def _pieces(self, rule: _Rule, text: str) -> Iterator[str]:
        written = position = 0
        while position < len(text) and (match := rule.pattern.search(text, position)):
            if identity := rule.identity(match[0]):
                # Letters only: diagnosis would read digits as a quantity.
                digest = blake2b(identity.encode(errors="replace"), key=self._key, digest_size=_MASK_LETTERS).digest()
                yield text[written : match.start()]
                yield f"[{rule.name}:{''.join(ascii_lowercase[byte % 26] for byte in digest)}]"
                written = position = match.end()
            else:
                position = match.start() + 1
        yield text[written:]


def _is_json(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[", '"')):
        return False
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return False
    return True


def _rewrite(message: Any, masked: Callable[[str], str]) -> None:
    """Visits every field rather than those known today, so that a new one in OTLP cannot leak."""
    for field, value in message.ListFields():
        if field.type == FieldDescriptor.TYPE_MESSAGE:
            for part in value if field.is_repeated else (value,):
                _rewrite(part, masked)
        elif field.type == FieldDescriptor.TYPE_STRING:
            if field.is_repeated:
                value[:] = map(masked, list(value))
            elif (hidden := masked(value)) != value:
                setattr(message, field.name, hidden.encode(errors="replace"))
        elif isinstance(message, AnyValue):
            if field.name == "bytes_value":
                message.bytes_value = masked(value.decode("latin-1")).encode("latin-1", "replace")
            elif field.name == "int_value" and value >= _LARGEST_COUNT and masked(str(value)) != str(value):
                message.string_value = masked(str(value))

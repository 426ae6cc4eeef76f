"""Refusals of OTLP input, each with the HTTP status that the specification gives it."""

from ...memory.errors import PagefaultError


class Refusal(PagefaultError):
    status: int


class BadRequest(Refusal):
    status = 400


class TooLarge(Refusal):
    status = 413


class UnsupportedType(Refusal):
    status = 415

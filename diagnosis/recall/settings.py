"""The `[diagnosis]` section of the config file."""

from typing import Annotated

from msgspec import Meta, Struct


class ReviewerSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """An OpenAI-compatible model that is shown the verdicts we are unsure of, and so sees conversation text."""

    model: str
    base_url: Annotated[str, Meta(pattern="^https?://")]
    api_key_env: str | None = None
    """The environment variable that holds the key. No key is sent unless one is named here."""
    below: Annotated[float, Meta(ge=0, le=1)] = 0.8
    """Verdicts with a lower confidence are reviewed."""


class DiagnosisSettings(Struct, frozen=True, forbid_unknown_fields=True):
    model: str = "Xenova/all-MiniLM-L6-v2"
    """A hub name or a folder that holds this same model: the fitted weights suit no other."""
    reviewer: ReviewerSettings | None = None

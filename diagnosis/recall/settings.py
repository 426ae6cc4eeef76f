"""The `[diagnosis]` section of the config file."""

from typing import Annotated

from msgspec import Meta, Struct


class ReviewerSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """An OpenAI-compatible model that is shown the verdicts we are unsure of, and so sees conversation text."""

    model: str
    base_url: str | None = None
    api_key_env: str = "OPENAI_API_KEY"
    """The name of the environment variable that holds the key."""
    below: Annotated[float, Meta(ge=0, le=1)] = 0.8
    """Verdicts with a lower confidence are reviewed."""


class DiagnosisSettings(Struct, frozen=True, forbid_unknown_fields=True):
    model: str = "Xenova/all-MiniLM-L6-v2"
    """A hub name or a folder."""
    reviewer: ReviewerSettings | None = None

"""Choices and defaults that the Python API and the commands share."""

from typing import Literal, get_args

Event = Literal["login", "upload", "timer", "system_alert"]
"""What can start the model, besides a person's message."""

Habit = Literal["searches-well", "wrong-words", "never"]
"""How the stand-in searches its memory."""
HABITS: tuple[Habit, ...] = get_args(Habit)

MODEL = "gpt-4o-mini"
SERVICE = "pagefault-agent"
MAX_ROUNDS = 5
BLOCK_LIMIT = 2000
"""In characters."""

"""A MemGPT agent whose every step is traced. See docs/agent.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from ..memory.policies import MessageWindow, TokenBudget

if TYPE_CHECKING:
    from .agent import Agent
    from .model import Model
    from .tools import ToolError

__all__ = ["Agent", "MessageWindow", "Model", "TokenBudget", "ToolError"]

_HOMES = {"Agent": ".agent", "Model": ".model", "ToolError": ".tools"}


def __getattr__(name: str) -> object:
    # On demand, because `pagefault --help` reads this package's defaults and `openai` takes most of a second to load.
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(_HOMES[name], __name__), name)

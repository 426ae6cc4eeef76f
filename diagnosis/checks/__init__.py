"""Memory health checks. Each is a function of one conversation, in the file of its name."""

from collections.abc import Callable, Iterable

from ...tracing.conversation import Conversation
from ..findings import Finding

CHECKS: dict[str, Callable[[Conversation], Iterable[Finding]]] = {}

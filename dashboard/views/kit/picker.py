"""Choosing one conversation, which the address holds as `service` and `id`."""

from ....tracing.store.rows import ConversationRow, Filter
from ....tracing.store.store import Store
from . import address
from .markup import Html, clip, link
from .parts import empty_state

LISTED = 100


def _addressed(store: Store, prefix: str = "") -> ConversationRow | None:
    if not (wanted := address.value(f"{prefix}id")):
        return None
    rows, _ = store.conversations(Filter(service=address.value(f"{prefix}service"), id=wanted), limit=1)
    return rows[0] if rows else None


def conversation_picker(
    store: Store,
    where: Filter,
    label: str,
    prefix: str = "",
    resets: tuple[str, ...] = (),
    default: ConversationRow | None = None,
) -> ConversationRow | None:
    """Lists the conversations with the most errors. Any other is reached by a link, or by typing its id."""
    chosen = _addressed(store, prefix) or default
    rows = [*([chosen] if chosen else []), *store.conversations(where, "errors", LISTED)[0]]
    by_label = {_label(row): row for row in rows}

    def parameters(picked: str | None) -> dict[str, str | None]:
        row = by_label.get(picked or "")
        key = {f"{prefix}service": row.service if row else None, f"{prefix}id": row.id if row else picked}
        return dict.fromkeys(resets) | key

    address.pick(label, f"{prefix}id", list(by_label), _label(chosen) if chosen else None, parameters)
    return chosen


def not_found() -> Html:
    advice = "It may have been pruned, or its spans may still be on the way. "
    return empty_state("That conversation is not in the store", advice, link("?", "Start afresh"), ".")


def _label(row: ConversationRow) -> str:
    # Both ends of a long id are kept, since ids that share a prefix are common.
    name = row.id if len(row.id) <= 80 else f"{row.id[:40]}…{row.id[-40:]}"
    return " · ".join(filter(None, (name, clip(row.service, 60), row.window)))

"""Widgets whose value lives in the page's address, so that links, reloads and the back button all restore it.

Streamlit's own `bind` puts an option's label in the address and drops values that are not among the options. These
write the value itself, keep what a link asks for, and return to the first page of results on any change.
"""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st

from .markup import clip

Choice = TypeVar("Choice", bound=str)
Parameters = Callable[[str | None], Mapping[str, object]]


def apply_changes(page: str) -> None:
    """Writes what this page's widgets report into the address. A page that was just left may still report, in vain."""
    st.session_state["page"] = page
    if changes := st.session_state.pop("changes", {}).get(page):
        st.query_params.from_dict(_changed(changes))


def value(name: str) -> str | None:
    return st.query_params.get(name) or None


def number(name: str) -> int | None:
    """A positive whole number; anything else counts as absent."""
    text = value(name) or ""
    return (int(text) or None) if text.isdecimal() and len(text) < 10 else None


def one_of(name: str, choices: Mapping[Choice, str]) -> Choice:
    """The first choice is the default."""
    return next((choice for choice in choices if choice == value(name)), next(iter(choices)))


def here(**changes: str | int | None) -> str:
    """This page's address with some parameters changed; None removes one."""
    return f"?{urlencode(_changed(changes))}"


def choice(label: str, name: str, choices: Mapping[Choice, str], *, width: int = 170, labelled: bool = False) -> Choice:
    """One of a fixed set, the first by default."""
    current = one_of(name, choices)
    st.selectbox(
        label,
        list(choices),
        format_func=choices.__getitem__,
        width=width,
        label_visibility="visible" if labelled else "collapsed",
        **_bound(name, current),
    )
    return current


def optional(
    label: str, name: str, choices: Mapping[str, str], *, width: int = 150, open_ended: bool = False
) -> str | None:
    """A filter that may be left empty. Select boxes show their options as plain text, so these may be recorded."""
    current = value(name)
    labels = {**choices} if current is None or current in choices else {current: current, **choices}
    st.selectbox(
        label,
        list(labels),
        index=None,
        format_func=lambda option: clip(labels.get(str(option), str(option)), 120),
        placeholder=label,
        accept_new_options=open_ended,
        width=width,
        label_visibility="collapsed",
        **_bound(name, current),
    )
    return current


def pick(label: str, name: str, options: list[str], current: str | None, parameters: Parameters) -> None:
    """A choice, or typed text, that `parameters` turns into changes to the address."""
    bound = _bound(name, current, parameters)
    st.selectbox(
        label, options, None, placeholder=label, accept_new_options=True, label_visibility="collapsed", **bound
    )


def search_box(label: str, name: str, default: str = "", **pinned: str | int) -> str:
    """`pinned` parameters enter the address along with the text."""
    current = value(name) or default
    bound = _bound(name, current, lambda typed: {**pinned, name: typed})
    st.text_input(label, placeholder=label, type="search", label_visibility="collapsed", **bound)
    return current.strip()


def text(label: str, name: str, placeholder: str) -> str:
    current = value(name) or ""
    st.text_input(label, placeholder=placeholder, width=150, **_bound(name, current))
    return current


def per_cent(label: str, name: str) -> int:
    current = min(number(name) or 100, 100)
    st.slider(label, 1, 100, format="%d%%", **_bound(name, current))
    return current


def day(label: str, name: str, default: date) -> date:
    earliest, latest = date(1971, 1, 1), date(2200, 1, 1)
    try:
        current = min(max(date.fromisoformat(value(name) or ""), earliest), latest)
    except ValueError:
        current = default
    st.date_input(
        label, min_value=earliest, max_value=latest, width=130, label_visibility="collapsed", **_bound(name, current)
    )
    return current


def _changed(changes: Mapping[str, object]) -> dict[str, str]:
    merged = {**st.query_params.to_dict(), "page": None, **changes}
    return {name: str(item) for name, item in merged.items() if item not in (None, "")}


def _bound(name: str, current: object, parameters: Parameters | None = None) -> dict[str, Any]:
    key, page = f"address:{name}", st.session_state["page"]

    def note() -> None:
        entered = st.session_state[key]
        changes = st.session_state.setdefault("changes", {}).setdefault(page, {})
        changes.update(parameters(entered) if parameters else {name: entered})

    # Only when it differs: setting it also wipes what is being typed.
    if key not in st.session_state or st.session_state[key] != current:
        st.session_state[key] = current
    return {"key": key, "on_change": note}

"""The one way that pages show recorded text: as HTML in which everything is escaped unless `tag` made it.

Streamlit reads labels, captions and alerts as Markdown, which fetches images and typesets `$`. Never hand those
anything that came from a trace, a file or the address.
"""

from collections.abc import Iterable
from html import escape
from typing import Literal, TypeAlias

import streamlit as st


class Html(str):
    """Markup made by `tag`. Any string operation on it gives a plain `str`, which is escaped again."""


Child: TypeAlias = "str | int | Iterable[Child] | None"


def tag(selector: str, *children: Child, **attributes: str | None) -> Html:
    """`tag("p.note.wide", text, aria_label="Note")`. Children and attributes that are None are left out."""
    name, *classes = selector.split(".")
    attributes["class"] = " ".join(classes) or None
    written = "".join(
        f' {key.replace("_", "-")}="{_escape(value)}"' for key, value in attributes.items() if value is not None
    )
    return Html(f"<{name}{written}>{_join(children)}</{name}>")


def link(href: str, *children: Child, look: str = "", **attributes: str | None) -> Html:
    """A link within the dashboard, which shell.js follows without a reload."""
    return tag(f"a.{look}" if look else "a", *children, href=href, data_nav="", **attributes)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit].rstrip()}…"


def quoted(text: str, limit: int = 400) -> Html:
    """Recorded text, cut to length and isolated so that right-to-left writing cannot reorder what is around it."""
    return tag("bdi", clip(text, limit))


def draw(*children: Child, width: Literal["stretch", "content"] = "stretch") -> None:
    st.html(tag("div.pf", *children), width=width)


def _join(child: Child) -> str:
    if child is None or isinstance(child, Html):
        return child or ""
    if isinstance(child, str | int):
        return _escape(str(child))
    return "".join(map(_join, child))


def _escape(text: str) -> str:
    # st.html dedents its body, which would alter text that spans lines.
    return escape(text).replace("\n", "&#10;")

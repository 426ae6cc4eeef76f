"""Plotly charts in the dashboard's look."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

import streamlit as st

from .figures import UNKNOWN
from .markup import clip, draw, tag
from .parts import empty_state

Spec = dict[str, Any]
"""A trace, an axis or a layout, as Plotly's JSON."""

HEIGHT = 220
DOLLARS: Spec = {"tickprefix": "$", "exponentformat": "none", "hoverformat": ",.4~r"}
COUNTS: Spec = {"hoverformat": ","}

_AXIS: Spec = {"fixedrange": True, "automargin": True, "tickfont": {"size": 11}}
_LAYOUT: Spec = {
    "margin": {"l": 4, "r": 8, "t": 8, "b": 4},
    "showlegend": True,
    "legend": {
        "orientation": "h",
        "x": 0,
        "y": 1.02,
        "yanchor": "bottom",
        "font": {"size": 11},
        "traceorder": "normal",
    },
    "hovermode": "x unified",
}


class Panel(NamedTuple):
    title: str
    traces: list[Spec]
    y: Spec
    why_empty: str = ""


def label(text: str) -> str:
    """Plotly reads tags and links in labels, so recorded text is escaped for it."""
    return escape(clip(text, 32), quote=False)


def chart_row(panels: Sequence[Panel], x: Spec, **layout: Any) -> None:
    """Charts side by side, with the same x axis."""
    for column, panel in zip(st.columns(len(panels), border=True), panels, strict=True):
        with column:
            draw(tag("h2", panel.title), None if panel.traces else empty_state(UNKNOWN.title(), panel.why_empty))
            if panel.traces:
                axes = {"xaxis": _AXIS | x, "yaxis": _AXIS | {"rangemode": "tozero", "nticks": 5} | panel.y}
                figure = {"data": panel.traces, "layout": _LAYOUT | axes | layout}
                st.plotly_chart(figure, height=HEIGHT, config={"displayModeBar": False}, alt=panel.title)  # pyright: ignore[reportUnknownMemberType]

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

PLOT_HEIGHT = 150
DOLLARS: Spec = {"tickprefix": "$", "exponentformat": "none", "hoverformat": ",.4~r"}
COUNTS: Spec = {"hoverformat": ","}

_AXIS: Spec = {"fixedrange": True, "automargin": True, "tickfont": {"size": 11}}
_LEGEND: Spec = {"orientation": "h", "traceorder": "normal", "font": {"size": 11}, "x": -0.1}
_AXIS_HEIGHT, _LEGEND_ROW_HEIGHT = 42, 20


class Panel(NamedTuple):
    title: str
    traces: list[Spec]
    y: Spec
    why_empty: str = ""


def label(text: str) -> str:
    """Plotly reads tags and links in labels, so recorded text is escaped for it."""
    return escape(clip(text, 32), quote=False)


def chart_row(panels: Sequence[Panel], x: Spec, legend_rows: int, **layout: Any) -> None:
    """Charts side by side, with the same x axis. Each leaves the same room for its legend, so that they line up."""
    below = _AXIS_HEIGHT + legend_rows * _LEGEND_ROW_HEIGHT
    layout |= {
        "xaxis": _AXIS | x,
        "margin": {"l": 4, "r": 8, "t": 8, "b": below + 8},
        "legend": _LEGEND | {"y": -_AXIS_HEIGHT / PLOT_HEIGHT, "yanchor": "top"},
        "showlegend": True,
        "hovermode": "x unified",
    }
    for column, panel in zip(st.columns(len(panels), border=True), panels, strict=True):
        with column:
            draw(tag("h2", panel.title), None if panel.traces else empty_state(UNKNOWN.title(), panel.why_empty))
            if panel.traces:
                y = _AXIS | {"rangemode": "tozero", "nticks": 5} | panel.y
                st.plotly_chart(  # pyright: ignore[reportUnknownMemberType]
                    {"data": panel.traces, "layout": layout | {"yaxis": y}},
                    height=PLOT_HEIGHT + below + 16,
                    config={"displayModeBar": False},
                    alt=panel.title,
                )

"""Plotly charts in the dashboard's look."""

from html import escape
from typing import Any

import streamlit as st

from .markup import clip

Spec = dict[str, Any]
"""A trace or a layout, as Plotly's JSON."""


def label(text: str) -> str:
    """Plotly reads tags and links in labels, so recorded text is escaped for it."""
    return escape(clip(text, 32), quote=False)


def chart(description: str, traces: list[Spec], x: Spec, y: Spec, *, height: int, **layout: Any) -> None:
    axis = {"fixedrange": True, "automargin": True, "tickfont": {"size": 11}}
    layout = {
        "height": height,
        "margin": {"l": 4, "r": 8, "t": 8, "b": 4},
        "xaxis": axis | x,
        "yaxis": axis | {"rangemode": "tozero", "nticks": 5} | y,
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
        **layout,
    }
    st.plotly_chart(  # pyright: ignore[reportUnknownMemberType]
        {"data": traces, "layout": layout}, height=height, config={"displayModeBar": False}, alt=description
    )

"""The dashboard's look: Streamlit's theme options, and the colours that charts use in both themes."""

from typing import Final

FONT: Final = "system-ui, -apple-system, Segoe UI, Roboto, Helvetica, Arial, sans-serif"
CODE_FONT: Final = "ui-monospace, SFMono-Regular, Menlo, Consolas, Liberation Mono, monospace"

ACCENT: Final = "#6366f1"
GREY: Final = "#94a3b8"
OK: Final = "#10b981"
WARNING: Final = "#d97706"
ERROR: Final = "#ef4444"
SERIES: Final = (ACCENT, "#14b8a6", "#f59e0b", "#ec4899", "#0ea5e9", GREY)

STREAMLIT_THEME: Final[dict[str, object]] = {
    "theme.font": FONT,
    "theme.codeFont": CODE_FONT,
    "theme.baseFontSize": 15,
    "theme.codeFontSize": "0.85rem",
    "theme.baseRadius": "6px",
    "theme.paddingTop": "1rem",
    "theme.paddingBottom": "3rem",
    "theme.showWidgetBorder": True,
    "theme.linkUnderline": False,
    "theme.light.primaryColor": "#4f46e5",
    "theme.light.linkColor": "#4f46e5",
    "theme.light.backgroundColor": "#ffffff",
    "theme.light.secondaryBackgroundColor": "#f8f9fb",
    "theme.light.codeBackgroundColor": "#f8f9fb",
    "theme.light.textColor": "#1a2030",
    "theme.light.borderColor": "#e2e5ec",
    "theme.dark.primaryColor": "#818cf8",
    "theme.dark.linkColor": "#818cf8",
    "theme.dark.backgroundColor": "#0e1117",
    "theme.dark.secondaryBackgroundColor": "#161b25",
    "theme.dark.codeBackgroundColor": "#161b25",
    "theme.dark.textColor": "#e6e9f0",
    "theme.dark.borderColor": "#2a3140",
}

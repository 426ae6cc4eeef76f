"""The pieces that pages have in common: headings, badges, tiles, tables and messages."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from ....diagnosis.findings import Verdict
from ....tracing.conversation import ConversationKey
from ....tracing.names import STAND_IN_MODEL
from . import address
from .figures import UNKNOWN
from .markup import Child, Html, clip, link, quoted, tag

Tone = Literal["error", "warning", "ok", "unknown", "info"]

GLYPHS: dict[Tone, str] = {"error": "✕", "warning": "▲", "ok": "✓", "unknown": "?", "info": "i"}
VERDICTS: dict[Verdict, tuple[Tone, str]] = {
    "in_view": ("ok", "In view"),
    "recalled": ("ok", "Recalled"),
    "unasked_search": ("error", "Never searched"),
    "search_miss": ("error", "Search missed"),
    "ignored_evidence": ("error", "Evidence ignored"),
    "stale_fact": ("error", "Stale fact"),
    "cannot_judge": ("unknown", "Cannot judge"),
}


def heading(title: Child, *subtitle: Child) -> Html:
    return tag("header.heading", tag("h1", title), tag("p", *subtitle))


def card(title: Child, *body: Child, aside: Child = None) -> Html:
    return tag("section.card", tag("header", tag("h2", title), tag("span.muted", aside)), *body)


def glyph(tone: Tone) -> Html:
    return tag(f"span.glyph.{tone}", GLYPHS[tone], aria_hidden="true")


def badge(tone: Tone, text: Child, title: str | None = None) -> Html:
    return tag(f"span.badge.{tone}", tag("span", GLYPHS[tone], aria_hidden="true"), text, title=title)


def chip(*text: Child, title: str | None = None) -> Html:
    return tag("span.chip", *text, title=title)


def figure(text: str) -> Html:
    return tag("span.absent" if text == UNKNOWN else "span.mono", text)


def stand_in_label(model: str | None) -> Html | None:
    explanation = "Rule-based, not a language model. It has no price."
    return chip("offline stand-in", title=explanation) if model == STAND_IN_MODEL else None


def model_name(model: str | None) -> Html:
    return stand_in_label(model) or (
        tag("span.mono", quoted(model, 60), title=clip(model, 200)) if model else figure(UNKNOWN)
    )


def conversation_name(key: ConversationKey) -> Html:
    return tag("span.mono", quoted(key.service, 40), " / ", quoted(key.id, 60))


def dotted(*items: Child) -> Html:
    return tag("span.dotted", (tag("span", item) for item in items if item is not None))


def excerpt(caption: str, text: str | None) -> Html | None:
    return tag("figure", tag("figcaption", caption), tag("p", quoted(text, 320), dir="auto")) if text else None


def tile(label: str, value: str, note: Child, *, tone: Tone | None = None, href: str | None = None) -> Html:
    body = (
        tag("span.label", glyph(tone) if tone else None, label),
        tag("strong.absent" if value == UNKNOWN else "strong", value),
        tag("span.note", note),
    )
    return link(href, body, look="tile") if href else tag("div.tile", body)


def tiles(*items: Html | None) -> Html:
    return tag("div.tiles", items)


def meter(share: float, tone: Tone = "info") -> Html:
    return tag(f"span.meter.{tone}", tag("span", style=f"width:{share:.1%}") if share else None)


def table(columns: Sequence[tuple[Child, int | None]], rows: Iterable[Html]) -> Html:
    """Columns are a title and a width in pixels; those with no width share what is left."""
    head = (tag("th", title, style=f"width:{width}px" if width else None) for title, width in columns)
    return tag("table", tag("thead", tag("tr", head)), tag("tbody", rows))


def right(*content: Child) -> Html:
    """A cell or column title that holds figures."""
    return tag("span.right", *content)


def row(*cells: Child, chosen: bool = False) -> Html:
    return tag("tr.chosen" if chosen else "tr", (tag("td", cell) for cell in cells))


def tab(href: str, label: str, current: bool) -> Html:
    return link(href, label, aria_current="true" if current else None)


def tabs(name: str, choices: Mapping[str, str], current: str, *, look: str = "tabs") -> Html:
    """Links that set one parameter of the address."""
    return tag(
        f"nav.{look}", (tab(address.here(**{name: key}), label, key == current) for key, label in choices.items())
    )


def notice(tone: Tone, *text: Child) -> Html:
    return tag(f"div.notice.{tone}", glyph(tone), tag("div", *text), role="status")


def empty_state(title: str, *advice: Child) -> Html:
    return tag("div.empty", tag("h2", title), tag("p", *advice))


def code(text: str) -> Html:
    return tag("code", text)

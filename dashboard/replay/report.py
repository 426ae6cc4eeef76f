"""One conversation's replay as a single HTML file that needs no server and no network."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from hashlib import sha256
from html import escape

import msgspec

from ...diagnosis.findings import Diagnosed
from ...tracing.spans import Span
from ...tracing.store.rows import Mark
from .bundle import script, styles
from .report_spans import report_traces
from .view_model import view_model

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} - pagefault report</title>
<style>{style}</style>
</head>
<body class="report">
<noscript>This report needs JavaScript. It makes no network request.</noscript>
<script type="application/json" id="conversation">{conversation}</script>
<script type="application/json" id="traces">{traces}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def report_html(diagnosed: Diagnosed, spans: Iterable[Span], marks: Mapping[str, Mark]) -> str:
    """`spans` may hold more than this conversation's; the rest are left out."""
    code, style = script("report"), styles()
    allowed = f"script-src {_digest(code)}; style-src {_digest(style)}"
    return _PAGE.format(
        policy=f"default-src 'none'; base-uri 'none'; form-action 'none'; {allowed}",
        title=escape(diagnosed.conversation.key.id),
        style=style,
        conversation=_embedded(view_model(diagnosed, marks)),
        traces=_embedded(report_traces(diagnosed.conversation, spans)),
        script=code,
    )


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _embedded(value: object) -> str:
    """JSON with no `<`, so that no message can end its element or open a comment."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")

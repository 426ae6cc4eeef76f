import json
import re

import pytest
from playwright.sync_api import expect

from tests.dashboard.views.browsing import content, visit
from tests.servers import Server

EMPTY = {
    "/conversations": "No conversations yet",
    "/findings?view=alerts": "No alerts have been sent",
    "/window-lab": "No conversations yet",
    "/library": "No skills or workflows yet",
    "/search-lab": "No conversations yet",
    "/chat": "Test its memory",
    "/findings": "No conversations yet",
    "/": "Connect your agent",
}


@pytest.fixture
def server(home):
    """Its diagnosis model is missing, so whatever it is sent stays pending."""
    (home / "config.toml").write_text(f"[diagnosis]\nmodel = '{home / 'no-model'}'\n")
    with Server(home / "traces.duckdb") as running:
        yield running


def test_an_empty_dashboard_takes_an_upload_and_shows_it_as_pending(page, server):
    for path, advice in EMPTY.items():
        visit(page, server, path, advice)
    expect(content(page)).to_contain_text(f"OTEL_EXPORTER_OTLP_ENDPOINT={server.url}")

    said = ["My budget is $2,500.", "Noted.", "Is Porto hilly?", "Very.", "What was my budget?", "I cannot say."]
    log = {"messages": [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(said)]}
    files = {"![log](x).jsonl": f"{json.dumps(log)}\n{{broken\n", "notes.txt": "not a trace"}
    page.locator("input[type=file]").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in files.items()]
    )
    expect(page.locator(".notice.error")).to_contain_text("notes.txt: not imported")
    expect(content(page)).to_contain_text("How much did the model see?")
    assert server.stats()["spans"] == 0

    page.get_by_role("button", name="Import").click()
    expect(page.locator(".notice", has_text="Left out")).to_contain_text("![log](x).jsonl:2:")
    page.get_by_role("link", name="See the conversations").click()
    expect(page.locator("tbody tr")).to_contain_text([re.compile("My budget is.*diagnosis pending")])
    expect(content(page)).to_contain_text("Diagnosis is paused")

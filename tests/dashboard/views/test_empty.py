import json

from playwright.sync_api import expect

from tests.dashboard.views.browsing import content, visit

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


def test_an_empty_dashboard_says_what_to_do_and_takes_an_upload(page, server):
    for path, advice in EMPTY.items():
        visit(page, server, path, advice)
    expect(content(page)).to_contain_text(f"OTEL_EXPORTER_OTLP_ENDPOINT={server.url}")

    log = {"messages": [{"role": "user", "content": "Hello there"}, {"role": "assistant", "content": "Hello"}]}
    files = {"![log](x).jsonl": f"{json.dumps(log)}\n{{broken\n", "notes.txt": "not a trace"}
    page.locator("input[type=file]").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in files.items()]
    )
    expect(page.locator(".notice.error")).to_contain_text("notes.txt: not imported")
    expect(content(page)).to_contain_text("How much did the model see?")
    assert server.stats()["spans"] == 0

    page.get_by_role("button", name="Import").click()
    expect(page.locator(".notice.warning")).to_contain_text("![log](x).jsonl:2:")
    server.settle()
    page.get_by_role("link", name="See the conversations").click()
    expect(page.locator("tbody tr")).to_contain_text(["Hello there"])

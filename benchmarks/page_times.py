"""How long the dashboard's pages take to draw in Chromium."""

import shutil
from contextlib import contextmanager
from statistics import median
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from benchmarks.contenders import seconds

_FINISHED = '[data-testid="stApp"][data-test-script-state="notRunning"]'
_CHART = ".js-plotly-plot .main-svg"


@contextmanager
def browser_page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(120_000)
        yield page
        browser.close()


def _follow(page, path: str, shows: str) -> float:
    """From following a link until the page's script has ended and `shows`, its last part, is on screen."""

    def follow():
        page.evaluate("path => { history.pushState({}, '', path); dispatchEvent(new PopStateEvent('popstate')) }", path)
        # Polling on each frame, because Playwright's own waits back off to half a second.
        page.wait_for_function(_SHOWN, arg=[shows, _FINISHED], polling="raf")

    return seconds(follow)


_SHOWN = """([shows, finished]) => {
    const hosts = [...document.querySelectorAll('[data-testid^="stBidiComponent"]')];
    const drawn = [document, ...hosts.map((host) => host.shadowRoot)].some((root) => root?.querySelector(shows));
    return drawn && document.querySelector(finished)
        && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"], [data-testid="stSpinner"]');
}"""


def _from_a_plain_page(page, path: str, shows: str) -> float:
    page.evaluate("() => { history.pushState({}, '', '/library'); dispatchEvent(new PopStateEvent('popstate')) }")
    page.get_by_role("heading", name="Library").first.wait_for()
    page.wait_for_timeout(300)
    return _follow(page, path, shows)


def page_seconds(page, url: str, conversation: dict[str, str], runs: int = 3) -> dict[str, float]:
    """Medians, after one visit to each page. "first load" is a whole page load with the browser's cache warm."""
    named = urlencode(conversation)
    pages = {
        "Overview": ("/", _CHART),
        "Conversations": ("/conversations", 'a[href*="/replay"]'),
        "text search": ("/conversations?q=refund+limit", 'a[href*="/replay"], .empty'),
        "Findings": ("/findings", ".card, .empty"),
        "Replay": (f"/replay?{named}", ".turn"),
        "Memory map": (f"/replay?{named}&view=map", "canvas"),
        "Window lab": (f"/window-lab?{named}", _CHART),
        "Search lab": (f"/search-lab?{named}", ".card"),
    }
    page.goto(f"{url}/library")
    page.wait_for_selector(_FINISHED)
    times = {name: [_from_a_plain_page(page, *visit) for _ in range(runs + 1)][1:] for name, visit in pages.items()}

    def load():
        page.goto(url)
        page.wait_for_function(_SHOWN, arg=[_CHART, _FINISHED], polling="raf")

    times["first load"] = [seconds(load) for _ in range(runs)]
    return {name: median(each) for name, each in times.items()}


def sweep_seconds(page) -> dict[str, float]:
    """The Window lab over every conversation, each policy for the first time."""
    policies = ("messages", "tokens", "flush")
    return {policy: _from_a_plain_page(page, f"/window-lab?policy={policy}", _CHART) for policy in policies}


def replay_seconds(page, url: str, conversation: dict[str, str]) -> float:
    """The first visit to this conversation."""
    page.goto(f"{url}/library")
    return _from_a_plain_page(page, f"/replay?{urlencode(conversation)}", ".turn")


def upload_seconds(page, url: str, file) -> float:
    page.goto(f"{url}/connect")
    chooser = page.locator("input[type=file]")
    chooser.wait_for(state="attached")
    return seconds(lambda: (chooser.set_input_files(file), page.get_by_role("link", name="See the conv").wait_for()))

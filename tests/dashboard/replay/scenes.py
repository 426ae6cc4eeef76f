"""Conversations for the replay's tests, and opening their reports in Chromium."""

from functools import cache
from typing import NamedTuple

from playwright.sync_api import expect

from pagefault.agent import Agent
from pagefault.dashboard.replay.report import report_html
from pagefault.diagnosis.diagnose import Diagnoser
from pagefault.diagnosis.findings import Diagnosed
from pagefault.sample_traces.record import FOLDER as SAMPLES
from pagefault.tracing.emit import Tracer
from pagefault.tracing.importers import read_paths
from pagefault.tracing.otlp.read import spans_of
from pagefault.tracing.rebuild import rebuild
from tests.traces import Chat, Step

FORGETFUL = [
    "Hello, I run a small print shop.",
    "Our monthly budget for hosting is $2,500.",
    "Which regions have the fastest disks?",
    "Do you accept payment by bank transfer?",
    "Is there a phone app?",
    "What did I say our monthly budget was?",
]
"""With a window of 4 and no search, turn 6 has lost the fact of turn 2."""


class Scene(NamedTuple):
    diagnosed: Diagnosed
    spans: list

    @property
    def conversation(self):
        return self.diagnosed.conversation


def scene_of(requests, id=None, diagnose=True):
    spans = [span for request in requests for span in spans_of(request)]
    [conversation] = [each for each in rebuild(spans) if id in (None, each.key.id)]
    return Scene(Diagnosed(conversation, Diagnoser().diagnose(conversation) if diagnose else None), spans)


@cache
def sample(service, id=None):
    return scene_of(read_paths([SAMPLES / f"{service}.jsonl.gz"]), id)


def played(messages, service="shop", **settings):
    """The requests that the agent exports for these messages."""
    requests = []
    settings = {"window": 4, "habit": "never", "ranker": "bm25", "conversation": "c1", **settings}
    with Tracer(service, sink=requests.append) as tracer, Agent(tracer=tracer, **settings) as agent:
        for message in messages:
            agent.send(message)
    return requests


@cache
def forgetful():
    return scene_of(played(FORGETFUL))


class Watch:
    """Records what a page must never do: fail, open a dialog, or ask another origin for anything."""

    def __init__(self, page, origin="file://"):
        self.faults = []
        own = (origin, "blob:", "data:")
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(own) or self.faults.append(request.url))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))


def open_report(page, folder, scene, address="", marks=None):
    path = folder / f"report-{len(list(folder.iterdir()))}.html"
    path.write_text(report_html(scene.diagnosed, scene.spans, marks or {}), encoding="utf-8")
    page.goto(f"{path.as_uri()}#{address}")
    page.locator(".app").wait_for()


def pixels(page, colour):
    """How many pixels of the chart on screen have this colour, give or take rounding."""
    count = """(canvas, rgb) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        let found = 0;
        for (let i = 0; i < data.length; i += 4) found += rgb.every((value, k) => Math.abs(data[i + k] - value) < 4);
        return found;
    }"""
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.locator(".plot canvas:visible").evaluate(count, list(bytes.fromhex(colour)))


HOSTILE = (
    "</script><!--<script>alert(1)</script><img src=http://tracker.invalid/a onerror=alert(2)> "
    "![x](http://tracker.invalid/b) $1 and $2 {0} `${x}` שלום עולם"
)
HUGE = "<b>" + "x" * 100_000 + "</b>"


def hostile_chat():
    """Markup in every place that a trace can fill, and a finding that quotes it."""
    core = f"<memory_blocks><human>{HOSTILE}</human></memory_blocks>"
    tools = {"archival_memory_search": f"Search your memory. {HOSTILE}"}
    chat = Chat(id=HOSTILE, user=HOSTILE, service=HOSTILE, model=HOSTILE, system=core, window=3, tools=tools)
    chat.turn(f"My locker number is 4471 {HOSTILE}", HOSTILE).turn(HUGE, HUGE).filler(1)
    search = Step("archival_memory_search", {"query": HOSTILE}, f"[assistant] {HOSTILE[:60]}")
    return chat.turn("What was my locker number again?", f"It is 9120. {HOSTILE}", search, attributes={HOSTILE: HUGE})


def visit_every_view(page):
    """Goes through `hostile_chat`, checking that its text shows as typed and breaks nothing."""

    def check():
        expect(page.locator(".app :is(img, script, b, a[href*='//tracker'])")).to_have_count(0)
        assert page.locator(".app").evaluate("(app) => app.scrollWidth <= app.clientWidth")

    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    expect(page.locator(".verdict.error")).to_contain_text("tracker.invalid")
    expect(page.locator(".message.reply .text").first).to_have_text(HOSTILE)
    page.get_by_role("button", name="Show all 100,007 characters").first.click()
    expect(page.locator(".text.whole")).to_have_text(HUGE)
    for tab in ("Memory", "Prompt", "Changes", "Spans"):
        page.get_by_role("tab", name=tab, exact=True).click()
        expect(page.get_by_role("tabpanel", name=tab)).to_contain_text("<script>alert(1)</script>")
        check()
    for view in ("Tokens", "Memory map"):
        page.get_by_role("tab", name=view).click()
        page.get_by_role("tab", name=view, selected=True).wait_for()  # views change on the next frame
        page.locator(".plot canvas:visible").hover(position={"x": 300, "y": 50})
        expect(page.locator(".tooltip:visible")).to_be_visible()
        check()
    page.get_by_role("searchbox").fill("<img")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Followed")).to_contain_text("<img src=")
    check()

"""Recorded text shows as text on every page, and makes the browser fetch nothing."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from pagefault.agent import Agent
from pagefault.tracing.emit import Tracer
from tests.dashboard.views.browsing import content, visit

# The images are on the test's own server: the content policy allows that, so only escaping can stop the request.
HOSTILE = "<img src=/bait>![x](/bait)$a$ **b** שלום"
SCRIPT = [
    f"{HOSTILE} and my budget for the trip is $2,500.",
    f"{HOSTILE} {'long ' * 20_000}",
    "Is Porto hilly?",
    "Which month is quiet?",
    f"{HOSTILE} Remind me, how big is my budget?",
]


def record_hostile_runs(server):
    with Tracer(HOSTILE, sink=server.send) as tracer:
        for window in (3, 4):
            names = {"conversation": f"{HOSTILE}{window}", "user": f"{HOSTILE}{window}", "run_group": HOSTILE}
            with Agent(tracer=tracer, window=window, habit="never", **names) as agent:
                for text in SCRIPT:
                    agent.send(text)
        trace = tracer.conversation(HOSTILE)
        with trace.turn(HOSTILE):
            with trace.model_call(HOSTILE, [{"role": "user", "content": HOSTILE}]) as call:
                call.output(HOSTILE, input_tokens=10, output_tokens=5)
            trace.library_step("skill", "store", task=HOSTILE, items=[HOSTILE], description=HOSTILE, body=HOSTILE)
            trace.library_step("skill", "reuse", items=[HOSTILE], calls_saved=7)


def test_hostile_text_arrives_live_and_stays_text(page, dashboard):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    service = urlencode({"service": HOSTILE})
    one = f"{service}&{urlencode({'id': f'{HOSTILE}3'})}"

    visit(page, dashboard, f"/?{service}", "Nothing matches")
    record_hostile_runs(dashboard)
    expect(page.locator(".attention", has_text="without searching")).to_have_count(2)

    for path, shows in {
        f"/conversations?{service}": "3 conversations",
        f"/?{service}&by=model": "Over time",
        f"/findings?{service}": "errors first",
        f"/window-lab?{one}&turns=all": "2 runs, turn by turn",
        f"/search-lab?{one}": "What happened at turn 5",
        f"/library?{service}": "Most reused first",
        "/findings?view=alerts": "Destination",
    }.items():
        visit(page, dashboard, path, shows)
        expect(content(page)).to_contain_text(HOSTILE)
        if "by=model" in path:
            expect(page.locator(".legendtext", has_text="<img src=/bait>")).to_have_count(2)
        for box in page.get_by_role("combobox").all()[:2]:
            box.click()
            expect(page.get_by_role("option").first).to_be_visible()
            page.evaluate("document.activeElement.blur()")
        assert page.evaluate("(main = document.querySelector('[data-testid=stMain]')).scrollWidth <= main.clientWidth")
        expect(page.locator("img[src*=bait], .katex")).to_have_count(0)
    expect(content(page)).not_to_contain_text("secret-path")

    visit(page, dashboard, "/chat?habit=never", "Test its memory")
    page.get_by_placeholder("Say something").fill(SCRIPT[1])
    page.keyboard.press("Enter")
    expect(page.locator(".bubble.person")).to_contain_text(HOSTILE)

    assert [url for url in requested if url.endswith("/bait") or dashboard.url not in url] == []

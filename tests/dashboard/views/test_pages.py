import csv
import re

from playwright.sync_api import expect

from pagefault.agent import Agent
from pagefault.tracing.emit import Tracer
from tests.dashboard.views.browsing import PAGES, card, choose, content, visit


def test_every_page_draws_the_demo_and_the_cause_is_one_click_from_home(page, dashboard):
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    for path, title in PAGES.items():
        visit(page, dashboard, path, title)
        expect(page.get_by_role("heading", level=1)).to_have_text(title)

    visit(page, dashboard, "/?service=support-desk", "Needs attention")
    expect(page.locator(".js-plotly-plot")).to_have_count(3)
    expect(page.locator(".tile", has_text="Cost")).to_contain_text("unknown")
    expect(card(page, "By service and model")).to_contain_text("offline stand-in")
    page.evaluate("window.neverReloaded = true")
    page.locator(".attention", has_text="Answered without searching memory").click()
    expect(page).to_have_url(re.compile("/replay"))
    expect(page.locator(".st-key-replay").get_by_text("refund-search-skipped").first).to_be_visible()
    assert page.evaluate("window.neverReloaded")
    assert errors == []


def test_filters_live_in_the_address(page, dashboard):
    rows = page.locator("tbody tr")
    visit(page, dashboard, "/conversations?service=support-desk&page=99&sort=nonsense", "4 conversations")
    choose(page, "Finding", "The search missed the fact")
    expect(rows).to_contain_text(["refund-wrong-words"])
    expect(rows).to_have_count(1)
    assert "finding=search_miss" in page.url

    page.go_back()
    expect(rows).to_have_count(4)
    page.get_by_placeholder("Search messages and ids").fill("PORTUGAL")
    page.keyboard.press("Enter")
    expect(content(page)).to_contain_text("Nothing matches")
    choose(page, "Service", "trip-planner")
    expect(rows).to_have_count(3)

    # Leaving the box commits its text, which must not follow the reader to the next page.
    page.get_by_placeholder("Search messages and ids").fill("no such words")
    page.get_by_role("link", name="Try other windows").evaluate("link => { link.focus(); link.click() }")
    expect(content(page)).to_contain_text("3 runs, turn by turn")


def test_windows_6_and_9_are_compared(page, dashboard):
    visit(page, dashboard, "/findings?service=support-desk&finding=unasked_search", "1 finding")
    page.get_by_role("link", name="Price a larger window").click()
    expect(page.locator(".tile", has_text="Current window")).to_contain_text(re.compile("6 messages.*0 of 1"))
    expect(content(page)).to_contain_text("Priced as if gpt-4o-mini")

    choose(page, "Prompt cache", "Off")
    expect(page.locator(".tile", has_text="Cheapest for 100%")).to_contain_text(re.compile("9 messages.*1 of 1"))
    page.get_by_label("Sizes to list").fill("6, 9")
    page.keyboard.press("Enter")
    expected = [
        re.compile(r"^6 messages.*current.*\(0 of 1\).*\$"),
        re.compile(r"^9 messages.*recommended.*\(1 of 1\).*\$"),
    ]
    expect(card(page, "Sizes").locator("tbody tr")).to_have_text(expected)

    runs = card(page, "2 runs, turn by turn")
    expect(runs.locator("th")).to_contain_text(["6 messages", "9 messages"])
    expect(runs.locator(".answer")).to_have_text([re.compile("Never searched"), re.compile("In view.*80 GB")])


def test_marks_survive_a_reload_and_are_exported(page, dashboard):
    findings = page.locator(".finding")
    visit(page, dashboard, "/findings?service=trip-planner&finding=error", "errors first")
    total = findings.count()
    findings.first.get_by_role("button", name="Dismiss").click()
    expect(findings).to_have_count(total - 1)
    findings.first.get_by_role("button", name="Confirm").click()
    expect(findings).to_have_count(total - 2)

    choose(page, "Status", "Any status")
    expect(findings).to_have_count(total)
    page.reload()
    expect(findings.locator(".mark")).to_have_text(["dismissed", "confirmed"])
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as exported:
        assert [row["mark"] for row in csv.DictReader(exported)] == ["dismissed", "confirmed"] + [""] * (total - 2)

    findings.first.get_by_role("button", name="Reopen").click()
    expect(findings.locator(".mark")).to_have_text(["confirmed"])


def test_the_search_lab_shows_which_ranker_finds_the_fact(page, dashboard):
    visit(page, dashboard, "/search-lab?view=misses&service=support-desk", "would have fixed")
    expect(page.locator("tr", has_text="Keyword")).to_contain_text("0 of 1")
    expect(page.locator("tr", has_text="Hybrid")).to_contain_text("1 of 1")

    page.get_by_role("link", name="Refunds stop at").click()
    expect(card(page, "Keyword")).to_contain_text("Missed")
    expect(card(page, "Hybrid")).to_contain_text("Found")
    page.get_by_placeholder("Type a query").fill("outbound")
    page.keyboard.press("Enter")
    expect(card(page, "Keyword")).to_contain_text("Found: rank 1")
    expect(card(page, "BM25").locator(".evidence mark")).to_have_text("outbound")


def test_chat_moves_a_fact_to_the_archive_and_flags_the_miss(page, dashboard):
    visit(page, dashboard, "/chat?window=3&habit=never", "offline stand-in")
    said = ["My budget for the trip is $2,500.", "Is Porto hilly?", "Which month is quiet?", "How big is my budget?"]
    for turn, text in enumerate(said, 1):
        page.get_by_placeholder("Say something").fill(text)
        page.keyboard.press("Enter")
        expect(page.locator(".bubble")).to_have_count(2 * turn)
    expect(card(page, "Archive")).to_contain_text("$2,500")
    expect(card(page, "Window")).not_to_contain_text("$2,500")

    page.reload()
    page.get_by_role("link", name="Never searched").click()
    expect(page).to_have_url(re.compile("/replay.*service=pagefault-chat"))


def test_turns_that_cannot_be_judged_never_look_healthy(page, dashboard):
    with (
        Tracer("no-content", sink=dashboard.send, content=False) as tracer,
        Agent(tracer=tracer, habit="never") as agent,
    ):
        agent.send("My budget is $2,500.")
        agent.send("What was my budget?")
    dashboard.settle()
    visit(page, dashboard, "/?service=no-content", "Needs attention")
    expect(page.locator(".tile", has_text="Facts remembered")).to_contain_text("unknown")
    page.locator(".tile", has_text="Cannot judge").click()
    expect(page.locator("tbody .badge")).to_have_text([re.compile("cannot judge")])
    visit(page, dashboard, "/window-lab?id=pruned&service=no-content", "not in the store")


def test_what_the_stand_in_put_in_the_library_is_labelled(page, dashboard):
    visit(page, dashboard, "/library?service=quote-desk", "Most reused first")
    expect(page.locator("tbody tr").first).to_contain_text("offline stand-in")

"""The Memory map and Tokens views in Chromium, and all three views at 2,000 turns."""

import re

from playwright.sync_api import expect

from pagefault.diagnosis.findings import Diagnosed, Diagnosis, Evidence, Finding, Recall
from tests.dashboard.replay.scenes import Scene, forgetful, pixels, sample, scene_of
from tests.traces import Chat

ERROR, ERROR_IN_THE_DARK, WINDOW, CORE, SUMMARY, RECALLED = "d92626", "f87171", "3b82f6", "8b5cf6", "d97706", "10b981"


def test_the_map_draws_a_forgotten_fact_in_both_themes_and_not_a_remembered_one(page, show):
    show(forgetful(), "view=map")
    assert pixels(page, ERROR) > 100
    page.emulate_media(color_scheme="dark")
    assert pixels(page, ERROR_IN_THE_DARK) > 100
    assert pixels(page, ERROR) == 0

    show(sample("grocery-delivery"), "view=map")
    assert pixels(page, ERROR_IN_THE_DARK) == 0
    assert pixels(page, CORE) > 100


def test_a_number_is_followed_from_the_search_box(page, show):
    show(sample("event-planner"), "view=map")
    assert min(pixels(page, colour) for colour in (WINDOW, SUMMARY, RECALLED)) > 100

    page.get_by_role("searchbox").press_sequentially("1,150")
    page.keyboard.press("Enter")
    life = page.get_by_role("region", name="Followed")
    expect(life).to_contain_text("The life of “$1,150”")
    expect(life.locator(".place")).to_contain_text(["Window", "Summary", "Archive"])
    page.get_by_role("button", name="Stop following").click()
    expect(life).to_have_count(0)


def test_a_click_on_the_map_follows_that_message(page, show):
    show(forgetful(), "view=map")
    canvas = page.locator(".plot canvas:visible")
    first_row = {"x": canvas.bounding_box()["width"] - 30, "y": 45}

    canvas.hover(position=first_row)
    expect(page.locator(".tooltip:visible")).to_contain_text("I run a small print shop")
    canvas.click(position=first_row)
    expect(page.get_by_role("region", name="Followed")).to_contain_text("I run a small print shop")


def test_a_bar_adds_up_to_the_providers_count_and_opens_its_call(page, show):
    scene = scene_of([Chat().filler(3).request()], diagnose=False)
    show(scene, "view=tokens")
    canvas, second_bar = page.locator(".plot canvas:visible"), {"x": 170, "y": 300}

    canvas.hover(position=second_bar)
    cells = page.locator(".tooltip:visible td:nth-child(2)").all_inner_texts()
    *parts, total = cells
    assert sum(int(part.removeprefix("~")) for part in parts) == int(total) == scene.conversation.calls[1].usage.input
    expect(page.locator(".tiles")).to_contain_text(re.compile(r"Cost\$0\.0000[1-9]"))

    canvas.click(position=second_bar)
    expect(page.locator(".position")).to_contain_text("Call 2 of 3")
    expect(page.get_by_role("tabpanel", name="Prompt")).to_contain_text("Sent: 4 messages")


def test_counts_that_the_provider_did_not_give_are_marked_as_estimates(page, show):
    show(scene_of([Chat(usage=False).filler(3).request()], diagnose=False), "view=tokens")

    expect(page.locator(".tiles dd").first).to_have_text(re.compile(r"^~\d+$"))
    expect(page.locator(".legend:visible")).to_contain_text("Estimated")


def test_two_thousand_turns_keep_the_page_small_and_the_map_readable(page, show):
    conversation = Chat(window=6).turn("My locker number is 4471.").filler(1999).conversation()
    asked, evidence = conversation.turns[1499], (Evidence(1, conversation.turns[0].question, "It is 4471."),)
    recall = Recall(asked.number, "unasked_search", 0.9, "Not searched for.", place="archive", evidence=evidence)
    finding = Finding(recall.verdict, asked.number, asked.key, recall.reason, evidence=evidence)
    show(Scene(Diagnosed(conversation, Diagnosis([recall], [finding])), []))

    expect(page.locator(".turn.current h2")).to_have_text("Turn 1,500")
    for step in (1999, 3, 777):
        page.get_by_role("slider").fill(str(step))
        expect(page.get_by_role("heading", name=f"Turn {step + 1:,}", exact=True)).to_be_in_viewport()
        assert page.locator(".app *").count() < 3000

    for _ in range(20):
        page.locator(".chat").evaluate("(chat) => { chat.scrollTop = 0; chat.dispatchEvent(new Event('scroll')) }")
    expect(page.get_by_role("heading", name="Turn 720", exact=True)).to_be_attached()
    expect(page.locator(".turn.current")).to_have_count(0)
    page.set_viewport_size({"width": 1400, "height": 800})
    expect(page.locator(".turn.current")).to_be_in_viewport()

    page.get_by_role("tab", name="Memory map").click()
    whole_band = pixels(page, WINDOW)
    assert whole_band > 500
    assert pixels(page, ERROR) > 300
    for _ in range(7):
        page.get_by_role("button", name="Zoom in").click()
    assert pixels(page, WINDOW) > 2 * whole_band

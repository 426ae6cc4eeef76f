"""The Replay view in Chromium, on the offline report."""

import json
import re
from copy import deepcopy
from itertools import pairwise

from playwright.sync_api import expect

from pagefault.diagnosis.findings import Diagnosed, Diagnosis
from pagefault.tracing import events
from tests.dashboard.replay.scenes import FORGETFUL, Scene, forgetful, sample, scene_of
from tests.traces import Chat


def position(page):
    return page.locator(".position")


def test_it_opens_at_the_first_error_with_the_cause_on_screen(page, show):
    page.set_viewport_size({"width": 1280, "height": 720})
    show(forgetful())

    card = page.get_by_role("article", name="Answered without searching memory")
    [finding] = forgetful().diagnosed.diagnosis.findings
    answer = forgetful().conversation.turns[-1].answer
    texts = [FORGETFUL[-1], answer, FORGETFUL[1], "paged out", "confidence", *(fix.text for fix in finding.fixes)]
    for text in texts:
        expect(card.get_by_text(text).first).to_be_in_viewport(ratio=1)
    expect(card.locator(".price")).to_contain_text(f"+{finding.fixes[-1].extra_tokens} tokens")
    expect(page.get_by_role("region", name="Archive").locator(".evidence")).to_contain_text("$2,500")
    expect(page.get_by_role("region", name="Window")).not_to_contain_text("$2,500")
    expect(page.get_by_text("Offline stand-in, not a real model")).to_be_visible()


def test_stepping_moves_the_fact_from_the_window_to_the_archive_and_the_address_follows(page, show):
    show(forgetful(), "turn=3")
    expect(page.get_by_role("region", name="Window")).to_contain_text("$2,500")

    page.keyboard.press("Shift+ArrowRight")
    expect(position(page)).to_contain_text("Turn 4 of 6")
    expect(page.get_by_role("region", name="Archive")).to_contain_text("$2,500")
    expect(page.locator(".turn.current")).to_contain_text("Paged out 2 messages")
    expect(page).to_have_url(re.compile("#turn=4$"))

    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    expect(position(page)).to_contain_text("Call 2 of")
    page.keyboard.press("n")
    expect(position(page)).to_contain_text("Turn 6 of 6")

    page.get_by_role("slider", name="Position").fill("2")
    expect(position(page)).to_contain_text("Call 3 of")
    expect(page).not_to_have_url(re.compile("#turn=[46]$"))
    page.reload()
    expect(position(page)).to_contain_text("Call 3 of")


def test_playing_stops_at_an_error(page, show):
    chat = Chat(window=2).turn("My locker number is 4471.").filler(2)
    chat.turn("What was my locker number again?", "It is 9120.").filler(3)
    page.clock.install()
    show(scene_of([chat.request()]), "turn=1")

    page.get_by_role("button", name="Play").click()
    page.clock.run_for(10_000)
    expect(position(page)).to_contain_text("Turn 4 of 7")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_a_call_shows_its_exact_prompt_its_changes_and_its_spans(page, show):
    chat = Chat()
    for turn in range(1, 21):
        chat.system = f"Be brief. The clock says {turn} past noon."
        chat.turn(f"Question {turn}", f"Answer {turn}", attributes={"shop.shelf": f"shelf-{turn}"})
    show(scene_of([chat.request()], diagnose=False), "call=20")

    page.get_by_role("tab", name="Prompt").click()
    said = [message["parts"][0]["content"] for message in chat.history]
    expect(page.locator(".sent > .text")).to_have_text([chat.system, *said])

    page.get_by_role("tab", name="Changes").click()
    expect(page.locator(".sent del, .sent ins")).to_have_text(["19", "20"])
    expect(page.locator(".sent.added > .text")).to_have_text(["Answer 19", "Question 20"])
    expect(page.locator(".sent.removed")).to_have_count(0)

    page.get_by_role("tab", name="Spans").click()
    expect(page.locator(".span .gist")).to_have_text(["invoke_agent", "chat gpt-4o-mini"])
    expect(page.locator(".span-details")).to_contain_text("shelf-20")
    page.locator(".span").first.click()
    expect(page.locator(".span-details")).not_to_contain_text("shelf-20")


def test_a_four_level_lookup_shows_as_a_chain_of_heartbeats(page, show):
    show(sample("key-value-lookup"))

    links = page.locator(".row.heartbeat").count()
    assert links >= 5
    chain = page.locator(".row.call, .row:has(.search), .row.heartbeat").all_inner_texts()
    assert [text.split()[0] for text in chain] == ["Call", "Searched", "Heartbeat"] * links + ["Call"]
    searches = page.locator(".search").all()
    for found, following in pairwise(searches[:5]):
        expect(found).to_contain_text(following.locator(".query").inner_text())
    expect(searches[0].locator(".hit").first).to_have_text(re.compile(r"^1.*\d$"))


def test_a_corrected_fact_shows_as_a_core_memory_diff(page, show):
    show(sample("grocery-delivery"), "turn=4")

    for place in (page.locator(".turn.current"), page.get_by_role("region", name="Core memory")):
        expect(place.locator("del")).to_have_text("14 Alder Road, Leeds")
        expect(place.locator("ins")).to_contain_text("3 Mill Lane, York")
    page.keyboard.press("End")
    expect(page.get_by_role("article", name="The fact was in the prompt")).to_contain_text("in core memory")


def test_every_kind_of_event_has_a_row_in_its_turn(page, show):
    conversation = Chat(user="ada").filler(2).conversation()
    at = (2, 1, 0)
    rows = [
        (events.PageOut(*at, [1, 2]), "Paged out 2 messages"),
        (events.Search(*at, "find", "recall", "tides", [events.Hit("High at six", 0.75, "bo")]), "Belongs to bo"),
        (events.Search(*at, "find", "unknown", None, None), "The results were not recorded"),
        (events.Write(*at, "keep", "archive", "A note", "the disk is full"), "the disk is full"),
        (events.CoreEdit(*at, "human", "Likes tea", "Likes coffee"), "Core memory changed"),
        (events.Summary(*at, None, [], "timed out"), "The summary failed"),
        (events.Summary(*at, 0, [1, 2]), "in place of 2 messages"),
        (events.Heartbeat(*at, "requested"), "Heartbeat"),
        (events.Pressure(*at, 5700, 8000), "5,700 of 8,000 tokens"),
        (events.Trigger(*at, "login"), "login"),
        (events.LibraryStep(*at, "skill", "generate", names=("flip",), body="def flip(s): ..."), "Wrote a skill"),
    ]
    assert {type(event) for event, _ in rows} == set(events.Event.__args__)
    conversation.events = [event for event, _ in rows]
    show(Scene(Diagnosed(conversation, Diagnosis([], [])), []), "turn=2")

    expect(page.locator(".turn.current .row.event")).to_contain_text([text for _, text in rows])
    page.get_by_text("Source").click()
    expect(page.get_by_text("def flip(s): ...")).to_be_visible()


def test_missing_content_is_never_shown_as_healthy(page, show):
    scene = scene_of([Chat(content=False).filler(3).request()])
    show(scene)

    expect(page.get_by_role("article", name="cannot be judged")).to_contain_text(scene.conversation.turns[0].gap.remedy)
    expect(page.locator(".title .badge")).to_have_text("3 turns not judged")
    for view in ("Memory map", "Tokens"):
        page.get_by_role("tab", name=view).click()
        expect(page.locator(".plot:visible")).to_be_visible()


def test_a_pending_or_failed_diagnosis_is_never_shown_as_healthy(page, show):
    conversation = deepcopy(forgetful().conversation)
    show(Scene(Diagnosed(conversation, None), []))
    expect(page.locator(".title .badge").first).to_have_text("Diagnosis pending")

    conversation.problems = ["Span 12ab could not be read."]
    show(Scene(Diagnosed(conversation, Diagnosis([], [], ["The loop check failed."])), []))
    expect(page.locator(".title .badge").first).to_have_text("Diagnosis incomplete")
    for summary, sentence in [("1 check failed", "The loop check failed."), ("1 span could", "Span 12ab")]:
        page.get_by_text(summary).click()
        expect(page.get_by_text(sentence)).to_be_visible()


def test_a_dismissed_finding_is_passed_over(page, show):
    [finding] = forgetful().diagnosed.diagnosis.findings
    show(forgetful(), marks={finding.key: "dismissed"})

    expect(position(page)).to_contain_text("Turn 1 of 6")
    expect(page.get_by_role("button", name="Next finding")).to_be_disabled()


def test_the_prompt_is_copied_as_messages_for_a_request(page, show):
    page.add_init_script("navigator.clipboard.writeText = async (text) => (window.copied = text)")
    show(scene_of([Chat(system="Be brief.").turn("Hello").request()], diagnose=False))

    page.get_by_role("tab", name="Prompt").click()
    page.get_by_role("button", name="Copy the messages").click()
    sent = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]
    assert json.loads(page.evaluate("window.copied")) == sent


def test_a_turn_with_no_agent_call_shows_its_finding_and_its_steps_before_its_reply(page, show):
    show(sample("scripted-coder"))

    expect(page.get_by_role("article", name="A skill's tests cannot fail")).to_be_visible()
    rows = page.locator(".turn.current .row")
    expect(rows.nth(-2)).to_contain_text("Checked a skill: failed")
    expect(rows.last).to_have_class(re.compile("reply"))

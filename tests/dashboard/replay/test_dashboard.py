"""The page on a real server."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.dashboard.replay.scenes import FORGETFUL, HOSTILE, Watch, hostile_chat, played, visit_every_view
from tests.servers import Server, pagefault, wait_for

SLOW = {"timeout": 60_000}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("replay") / "traces.duckdb") as running:
        for request in [*played(FORGETFUL), hostile_chat().request()]:
            running.send(request).raise_for_status()
        running.settle()
        yield running


@pytest.fixture
def visit(page, server):
    watch = Watch(page, server.url)
    yield lambda **address: page.goto(f"{server.url}/replay?{urlencode(address)}")
    assert watch.faults == []


def test_an_alerts_link_leads_to_the_cause_and_on_to_the_fix(page, server, visit):
    def finding():
        [row] = server.http.get("/api/findings", params={"service": "shop"}).json()["findings"]
        return row

    visit(at=finding()["turn_key"])
    card = page.get_by_role("article", name="Answered without searching memory")
    expect(card.get_by_text(FORGETFUL[1])).to_be_in_viewport(ratio=1, **SLOW)
    expect(card.locator(".price")).to_be_in_viewport(ratio=1)

    page.get_by_role("tab", name="Spans").click()
    expect(page.locator(".span-details")).to_contain_text("gen_ai.usage.input_tokens", **SLOW)

    card.get_by_role("button", name="Dismiss").click()
    wait_for(lambda: finding()["mark"] == "dismissed")
    expect(page.locator(".title")).to_contain_text("No open findings")
    card.get_by_role("button", name="Confirm").click()
    wait_for(lambda: finding()["mark"] == "confirmed")

    expect(page).to_have_url(re.compile(r"/replay\?service=shop&id=c1&turn=6$"))
    expect(card.get_by_role("link", name="Search lab")).to_have_attribute(
        "href", "/search-lab?service=shop&id=c1&turn=6"
    )
    card.get_by_role("link", name="Window lab").click()
    expect(page.get_by_role("heading", name="Window lab")).to_be_visible(**SLOW)


def test_a_flagged_turn_from_an_agent_process_appears_without_moving_the_reader(page, server, visit, tmp_path):
    def run_agent(messages):
        (tmp_path / "script.txt").write_text("\n".join(messages))
        settings = ["--agent", "printer", "--window", 4, "--habit", "never", "--ranker", "bm25", "--db", server.db]
        ran = pagefault("run", tmp_path / "script.txt", *settings)
        assert ran.returncode == 0, ran.stderr
        return re.search(r"Conversation (\S+):", ran.stdout)[1]

    visit(id=run_agent(FORGETFUL[:-1]), turn=2)
    expect(page.locator(".position")).to_contain_text("Turn 2 of 5", **SLOW)
    page.keyboard.press("Shift+ArrowRight")

    run_agent(FORGETFUL[-1:])
    expect(page.locator(".turn").last).to_contain_text("Never searched", **SLOW)
    expect(page.locator(".position")).to_contain_text("Turn 3 of 6")
    expect(page).to_have_url(re.compile("turn=3$"))

    page.get_by_role("button", name="1 new turn").click()
    expect(page.get_by_role("article", name="Answered without searching memory")).to_contain_text("$2,500")


def test_users_text_stays_text_in_every_view(page, visit):
    visit(service=HOSTILE, id=HOSTILE)
    page.locator(".app").wait_for()
    visit_every_view(page)


def test_a_link_to_a_missing_conversation_says_so(page, visit):
    visit(at="0123456789abcdef")
    expect(page.get_by_text("not in the store")).to_be_visible(**SLOW)

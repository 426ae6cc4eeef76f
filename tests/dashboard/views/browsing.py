"""Drives the dashboard in Chromium."""

from playwright.sync_api import expect

PAGES = {
    "/": "Overview",
    "/conversations": "Conversations",
    "/findings": "Findings and alerts",
    "/window-lab": "Window lab",
    "/search-lab": "Search lab",
    "/library": "Library",
    "/chat": "Chat",
    "/connect": "Connect",
}

expect.set_options(timeout=60_000)


def visit(page, server, path, shows):
    """Loads the dashboard once, and then moves as its own links do. Returns when the page is whole."""
    if page.url.startswith(server.url):
        page.evaluate("path => { history.pushState({}, '', path); dispatchEvent(new PopStateEvent('popstate')) }", path)
    else:
        page.goto(server.url + path)
    expect(content(page).get_by_text(shows).first).to_be_visible()
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
    expect(content(page)).not_to_contain_text("could not be drawn")


def content(page):
    return page.get_by_test_id("stMainBlockContainer")


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).click()


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title))

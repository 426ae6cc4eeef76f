from playwright.sync_api import expect

from tests.dashboard.replay.scenes import HOSTILE, hostile_chat, scene_of, visit_every_view


def test_users_text_stays_text_in_every_view_of_the_report(page, show):
    show(scene_of([hostile_chat().request()]))

    visit_every_view(page)
    expect(page).to_have_title(f"{HOSTILE} - pagefault report")

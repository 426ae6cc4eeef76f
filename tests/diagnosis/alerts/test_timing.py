"""When a finding alerts, and when it never does."""

import pytest

HOUR = 3600


def test_a_closed_turn_alerts_once_with_a_link_and_no_text(rig):
    rig.start()
    rig.find(turn=10, key="abc123")
    assert rig.after(4) == []
    assert rig.after(1) == [
        "unasked_search in service `shop`, conversation `c1`, turn 10.\nhttps://pf.example/replay?at=abc123"
    ]
    assert rig.hook.received[0]["title"] == "pagefault: Answered without searching memory"
    rig.hear()
    assert len(rig.after(60)) == 1
    (row,) = rig.store.alerts.history()
    assert (row.status, row.conversation, row.turn, row.attempts, row.batch) == ("sent", "c1", 10, 1, 1)


def test_an_open_turn_waits_for_quiet(rig):
    rig.start()
    rig.find(closed=False)
    assert rig.after(7) == []
    rig.hear()
    assert rig.after(7) == []
    assert len(rig.after(1)) == 1


def test_an_open_turn_with_no_answer_waits_longer(rig):
    rig.start()
    rig.find("cross_user", closed=False, answer=None)
    assert rig.after(30) == []
    assert len(rig.after(30)) == 1


def test_a_conversation_that_never_pauses_still_alerts(rig):
    rig.start()
    rig.find()
    for _ in range(3):
        received = rig.after(2)
        rig.hear()
    assert len(received) == 1


def test_a_late_search_span_that_awaits_diagnosis_causes_no_false_alarm(rig):
    rig.start()
    rig.find()
    rig.after(2)
    rig.backlog_since = rig.now
    assert rig.after(30) == []
    rig.sql("DELETE FROM findings")
    rig.backlog_since = None
    assert rig.after(30) == []
    assert rig.store.alerts.history() == []


@pytest.mark.parametrize(("kind", "key"), [("search_miss", "first"), ("unasked_search", "earlier")])
def test_a_late_span_that_renames_the_finding_does_not_repeat_it(rig, kind, key):
    rig.start()
    rig.find("unasked_search", key="first")
    rig.after(5)
    rig.sql("DELETE FROM findings")
    rig.find(kind, key=key)
    assert len(rig.after(10)) == 1
    rig.find("cross_user", key=key)
    assert len(rig.after(10)) == 2


def test_imports_warnings_and_dismissed_findings_page_nobody(rig):
    rig.start()
    rig.find(turn=1, live=False)
    rig.find("tool_loop", turn=2)
    rig.store.mark(rig.find(turn=3), "dismissed")
    assert rig.after(60) == []


def test_a_new_destination_gets_no_backlog(rig):
    rig.start([])
    rig.find(turn=1)
    rig.after(2 * HOUR)
    rig.find(turn=2)
    rig.after(60)
    rig.start()
    rig.find(turn=3)
    (alert,) = rig.after(10)
    assert "turn 3." in alert
    assert rig.store.alerts.counts() == {"pending": 0, "sent": 1, "failed": 0, "cancelled": 0}


def test_a_destination_that_comes_back_is_new_again(rig):
    rig.start()
    rig.start([])
    rig.find()
    rig.start()
    assert rig.after(60) == []


def test_a_new_rule_neither_repeats_nor_swallows_what_an_old_one_owes(rig):
    rig.start()
    rig.find(turn=1)
    rig.after(5)
    rig.find(turn=2)
    rig.find("tool_loop", turn=3)
    rig.start(rules=[{}, {"severity": "warning"}])
    assert [alert.splitlines()[0][-7:] for alert in rig.after(10)] == ["turn 1.", "turn 2."]


def test_a_restart_neither_loses_nor_repeats(rig):
    rig.start()
    rig.find()
    rig.after(1)
    rig.start()
    assert len(rig.after(5)) == 1
    rig.start()
    assert len(rig.after(60)) == 1


def test_an_idle_tick_asks_the_store_nothing(rig, monkeypatch):
    rig.start()
    rig.find()
    rig.after(5)
    rig.after(1)
    with monkeypatch.context() as patch:
        patch.setattr(rig.store.database, "read", None)
        assert len(rig.after(1)) == 1

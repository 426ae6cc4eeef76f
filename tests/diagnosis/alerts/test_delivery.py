import io
import logging

import pytest

from pagefault.diagnosis.alerts.wording import inert
from pagefault.tracing.store.errors import Busy
from tests.diagnosis.alerts.webhook import SECRET, Webhook
from tests.servers import wait_for

DAY = 86_400


def test_a_failed_alert_is_retried_across_a_restart_and_the_url_shows_nowhere(rig, caplog, monkeypatch):
    # Not caplog's own handler, which pytest also puts on loggers that do not propagate.
    log = io.StringIO()
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log)])
    rig.hook.stop()
    rig.start()
    rig.find()
    assert rig.after(5) == []
    (row,) = rig.store.alerts.history()
    assert (row.status, row.error) == ("pending", "it could not be reached, or did not answer in time")
    rig.start()
    rig.hook.start()
    assert len(rig.after(1)) == len(rig.after(600)) == 1
    (row,) = rig.store.alerts.history()
    assert (row.status, row.attempts, row.error) == ("sent", 2, None)
    kept = log.getvalue() + str(rig.sql("FROM alerts") + rig.sql("FROM alert_routes"))
    assert "Cannot alert JSON" in kept
    assert not any(part in kept for part in (SECRET, "127.0.0.1", "budget"))


def test_retries_slow_down_and_end_after_a_day(rig):
    rig.hook.status = 500
    rig.start()
    rig.find()
    attempts = []
    for _ in range(3):
        before = len(rig.hook.paths)
        for _ in range(10):
            rig.after(1)
        attempts.append(len(rig.hook.paths) - before)
    assert attempts[0] > attempts[2] > 0
    rig.after(DAY)
    (row,) = rig.store.alerts.history()
    assert (row.status, row.error) == ("failed", "it answered with status 500")


@pytest.mark.parametrize("change", ["INSERT INTO marks SELECT key, 'dismissed' FROM findings", "DELETE FROM findings"])
def test_a_finding_that_is_dismissed_or_withdrawn_is_not_retried(rig, change):
    rig.hook.status = 500
    rig.start()
    rig.find()
    rig.after(5)
    rig.sql(change)
    rig.hook.status = 200
    assert rig.after(60) == []
    assert rig.store.alerts.counts()["cancelled"] == 1


def test_a_pending_alert_outlasts_a_rebuild_of_the_findings(rig):
    rig.hook.status = 500
    rig.start()
    arrived = rig.now
    rig.find()
    rig.after(5)
    rig.sql("DELETE FROM findings")
    rig.backlog_since, rig.hook.status = arrived, 200
    assert rig.after(60) == []
    rig.find()
    rig.backlog_since = None
    assert len(rig.after(1)) == len(rig.after(60)) == 1


def test_a_send_that_the_store_cannot_record_is_not_repeated(rig, monkeypatch):
    def disk_full(*_):
        raise Busy("the disk is full")

    rig.start()
    rig.find()
    with monkeypatch.context() as patch:
        patch.setattr(rig.store.alerts, "record_attempt", disk_full)
        for _ in range(3):
            with pytest.raises(Busy):
                rig.after(5)
    assert len(rig.after(5)) == 1
    assert rig.store.alerts.counts()["sent"] == 1


def test_a_slow_destination_holds_up_no_other_and_gets_no_second_copy(rig):
    with Webhook() as slow:
        slow.may_answer.clear()
        rig.start([slow.url, rig.hook.url])
        rig.find()
        rig.tick(5)
        wait_for(lambda: rig.hook.received and slow.paths)
        rig.tick(30)
        slow.may_answer.set()
        rig.alerter.close()
    assert len(slow.paths) == len(rig.hook.received) == 1
    assert rig.store.alerts.counts()["sent"] == 2


def test_a_burst_is_one_digest(rig):
    rig.start()
    for turn in range(1, 13):
        rig.find("search_miss" if turn > 9 else "unasked_search", turn)
    (digest,) = rig.after(5)
    assert rig.hook.received[0]["title"] == "pagefault: 12 memory alerts"
    assert "9 unasked_search, 3 search_miss" in digest
    assert digest.count("/replay?at=") == 10
    assert digest.endswith("And 2 more: https://pf.example/")


def test_a_steady_stream_slows_to_a_digest_a_minute(rig):
    rig.start()
    for turn in range(1, 12):
        rig.find(turn=turn)
        received = rig.after(10)
    assert len(received) == 6
    assert "6 unasked_search" in received[-1]


def test_text_is_included_only_on_request(rig):
    rig.start(include_text=True)
    rig.find()
    assert "Question: `What was my budget?`\nWhy: `It was $2,500.`\nFix: `Search.`" in rig.after(5)[0]


def test_ids_and_text_cannot_mention_link_or_format(rig):
    markup = "`<!channel> @here <b>&amp; ![x](https://a.example/p.png)\nSecond line\u202e"
    rig.start(include_text=True)
    rig.find(service=markup, conversation=markup, question=markup, key="k")
    (alert,) = rig.after(5)
    assert not set(alert) & set("<>@&[]\u202e")
    assert (alert.count("://"), alert.count("`"), len(alert.splitlines())) == (1, 10, 5)
    assert len(inert("x" * 100_000)) == 82


def test_a_plain_webhook_keeps_its_path_and_query(rig):
    rig.start([f"{rig.hook.url}?method=a%2Fb&sig=x%2By"])
    rig.find()
    rig.after(5)
    assert rig.hook.paths == [f"/hook/{SECRET}?method=a%2Fb&sig=x%2By"]

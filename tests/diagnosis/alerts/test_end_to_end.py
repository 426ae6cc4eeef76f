from pagefault.tracing.store.store import Store
from tests.diagnosis.alerts.webhook import SECRET, Webhook
from tests.diagnosis.chats import OPENING, QUESTION, spans_of_agent
from tests.servers import Server, wait_for


def missed_search():
    return spans_of_agent([*(said for said, _ in OPENING), QUESTION], window=3)


def test_one_missed_search_is_one_alert_despite_resends_a_dead_receiver_and_a_crash(home):
    hook, batch = Webhook(), missed_search()
    with Server(home / "traces.duckdb", "--alert", hook.url, "--public-url", "https://pf.example") as server:
        server.send(batch).raise_for_status()
        server.send(batch).raise_for_status()
        wait_for(lambda: "Cannot alert" in server.log.read_text())
        server.kill()
        with hook:
            server.start()
            server.send(batch).raise_for_status()
            wait_for(lambda: hook.received)
            server.settle()
            server.stop()

    store = Store(server.db)
    (row,), ((finding,), _) = store.alerts.history(), store.findings()
    store.close()
    (alert,) = hook.received
    assert (row.status, finding.kind, finding.turn) == ("sent", "unasked_search", 4)
    assert alert["message"].endswith(f"https://pf.example/replay?at={finding.turn_key}")
    assert "budget" not in str(alert)
    assert SECRET.encode() not in server.log.read_bytes() + server.db.read_bytes()

import time
from concurrent.futures import wait

import pytest

from pagefault.diagnosis.alerts.alerter import Alerter
from pagefault.tracing.config import Config
from pagefault.tracing.store.store import Store
from tests.diagnosis.alerts.webhook import Webhook

SECOND = 10**9
TABLES = ("alerts", "alert_routes", "findings", "conversations", "calls", "marks", "services")


class Rig:
    """A real store and a real webhook on a clock that the test moves. The test plays the part of the diagnosis."""

    def __init__(self, store, hook):
        self.store, self.hook = store, hook
        self.now = time.time_ns()
        self.backlog_since = None
        self.alerter = None

    def start(self, urls=None, **settings):
        if self.alerter:
            self.alerter.close()
        urls = [self.hook.url] if urls is None else urls
        self.alerter = Alerter(self.store, Config(tables={"alerts": settings}), urls, "https://pf.example/")

    def sql(self, query, *parameters):
        with self.store.database.write() as cursor:
            rows = cursor.execute(query, parameters).fetchall()
        self.store.database.note_change()
        return rows

    def put(self, table, **row):
        columns = ", ".join(f'"{name}"' for name in row)
        self.sql(f"INSERT INTO {table} ({columns}) VALUES ({', '.join('?' * len(row))})", *row.values())

    def hear(self, service="shop", conversation="c1"):
        self.sql("DELETE FROM conversations WHERE service = ? AND id = ?", service, conversation)
        self.put("conversations", service=service, id=conversation, diagnosed=True, received_ns=self.now)
        self.sql("INSERT OR REPLACE INTO services VALUES (?, ?)", service, self.now)

    def call(self, key, service="shop", conversation="c1", turn=1, has_content=True):
        self.hear(service, conversation)
        where = {"service": service, "conversation": conversation, "turn": turn}
        self.put("calls", **where, key=key, start_ns=self.now, has_content=has_content, live=True)

    def find(self, kind="unasked_search", turn=1, service="shop", conversation="c1", key=None, **fields):
        key = key or f"k{turn}{service[:4]}"
        self.call(key, service, conversation, turn)
        where = {"service": service, "conversation": conversation, "turn": turn, "turn_key": key}
        said = {"question": "What was my budget?", "answer": "$900", "message": "It was $2,500.", "fix": "Search."}
        row = {"time_ns": self.now, "closed": True, "live": True} | said | fields
        self.put("findings", key=f"{kind}:{key}", kind=kind, **where, **row)
        return f"{kind}:{key}"

    def tick(self, seconds):
        self.now += int(seconds * SECOND)
        self.alerter.tick(self.now)

    def after(self, seconds):
        """All that the webhook has received, once the sends that this moment starts have ended."""
        self.tick(seconds)
        if sending := [courier.sending for courier in self.alerter._couriers.values() if courier.sending]:
            wait(sending)
            self.tick(0)
        return [alert["message"] for alert in self.hook.received]


@pytest.fixture(scope="session")
def alert_store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("alerts") / "traces.duckdb")
    store.derived.require("tests")
    yield store
    store.close()


@pytest.fixture
def rig(alert_store, monkeypatch):
    with Webhook() as hook:
        rig = Rig(alert_store, hook)
        rig.sql("; ".join(f"DELETE FROM {table}" for table in TABLES))
        monkeypatch.setattr(time, "time_ns", lambda: rig.now)
        monkeypatch.setattr(alert_store, "derived_until_ns", lambda: rig.backlog_since or rig.now)
        yield rig
        if rig.alerter:
            rig.alerter.close()

import gzip
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from pagefault.dashboard.server.client import connect
from pagefault.memory.errors import PagefaultError
from pagefault.tracing.store import migrations
from pagefault.tracing.store.database import Database
from pagefault.tracing.store.errors import InUse
from pagefault.tracing.store.store import Store

RELEASED = Path(__file__).parents[2] / "fixtures" / "stores"


def stored_format(path):
    with closing(duckdb.connect(path, read_only=True)) as connection:
        return connection.execute("SELECT format FROM pagefault").fetchone()[0]


def newer_store(path):
    with closing(Database(path)) as database, database.write() as cursor:
        cursor.execute("UPDATE pagefault SET format = format + 1")


def other_duckdb(path):
    with closing(duckdb.connect(path)) as connection:
        connection.execute("CREATE TABLE orders AS SELECT 1 AS id")


def sqlite_file(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE orders (id)")


@pytest.mark.parametrize(
    ("make", "name", "cause"),
    [
        (newer_store, "store.duckdb", "from a newer pagefault"),
        (other_duckdb, "shop.duckdb", "is not a store"),
        (sqlite_file, "shop.db", "is not a store"),
        (lambda path: path.write_text("id\n1\n"), "orders.csv", "is not a store"),
    ],
)
def test_a_file_that_is_not_ours_to_write_is_refused_untouched(tmp_path, make, name, cause):
    make(path := tmp_path / name)
    before = path.read_bytes()
    with pytest.raises(PagefaultError, match=cause):
        Database(path)
    assert path.read_bytes() == before


def test_a_new_store_is_private_and_has_one_owner_at_a_time(tmp_path):
    path = tmp_path / "it's new" / "store.duckdb"
    with closing(Database(path)), pytest.raises(InUse):
        Database(path)
    Database(path).close()
    assert [stat.S_IMODE(p.stat().st_mode) for p in (path, path.parent)] == [0o600, 0o700]


@pytest.fixture
def future_schema(tmp_path, monkeypatch):
    """A store of today's format, and a schema folder that later steps can be added to."""
    Database(tmp_path / "store.duckdb").close()
    today = migrations.current_format()
    monkeypatch.setattr(migrations, "SCHEMA", Path(shutil.copytree(migrations.SCHEMA, tmp_path / "schema")))
    return tmp_path / "store.duckdb", today


def test_migrations_run_in_order(future_schema):
    path, today = future_schema
    (migrations.SCHEMA / f"{today + 2:04}_fill.sql").write_text("INSERT INTO notes VALUES ('second')")
    (migrations.SCHEMA / f"{today + 1:04}_add.sql").write_text("CREATE TABLE notes AS SELECT 'first' AS note")
    with closing(Database(path)) as database, database.read() as cursor:
        assert cursor.execute("FROM notes").fetchall() == [("first",), ("second",)]
    assert stored_format(path) == today + 2


def test_a_failed_migration_changes_nothing(future_schema):
    path, today = future_schema
    (migrations.SCHEMA / f"{today + 1:04}_drop.sql").write_text("DROP TABLE marks")
    (migrations.SCHEMA / f"{today + 2:04}_fail.sql").write_text("SELECT error('broken')")
    with pytest.raises(duckdb.Error, match="broken"):
        Database(path)
    assert stored_format(path) == today
    with closing(duckdb.connect(path, read_only=True)) as connection:
        assert connection.execute("FROM marks").fetchall() == []


@pytest.mark.parametrize("version", range(1, migrations.current_format() + 1))
def test_a_store_of_each_released_format_opens_whole(tmp_path, version):
    path = tmp_path / "store.duckdb"
    path.write_bytes(gzip.decompress((RELEASED / f"format-{version}.duckdb.gz").read_bytes()))
    with connect(path) as client:
        conversations = client.sql("SELECT conversation, turns, model_calls FROM conversations ORDER BY 1").to_pylist()
        marked = client.sql("SELECT conversation, kind, mark FROM findings WHERE mark IS NOT NULL").to_pylist()
        spans = client.sql("SELECT count(*) AS n FROM spans JOIN span_attributes USING (trace_id, span_id)").to_pylist()
    with closing(Store(path)) as store:
        alerts = [(alert.status, alert.conversation) for alert in store.alerts.history()]
    # The second conversation's messages are in log records.
    assert [tuple(row.values()) for row in conversations] == [("fitness-04d6a298", 12, 16), ("trip", 5, 5)]
    assert marked == [{"conversation": "trip", "kind": "unasked_search", "mark": "confirmed"}]
    assert (spans, alerts) == ([{"n": 38}], [("sent", "trip")])

import time

import pytest
import zstandard
from click.testing import CliRunner

from pagefault.cli.main import pagefault
from pagefault.dashboard.query import query
from pagefault.dashboard.server.client import connect
from pagefault.memory.errors import PagefaultError
from pagefault.tracing.durations import seconds_in
from pagefault.tracing.store.rows import Filter
from tests.dashboard.server.stories import FACT, column, forgetful, ingest
from tests.servers import Server, wait_for
from tests.traces import SECOND, START_NS, Chat

DAY = 86_400 * SECOND
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def recoverable(folder):
    """All that could be read out of the files: their bytes, and whatever decompresses anywhere in them."""
    found = b""
    for data in (path.read_bytes() for path in folder.glob("traces.duckdb*") if path.is_file()):
        found += data
        for piece in data.split(ZSTD_MAGIC)[1:]:
            try:
                found += zstandard.ZstdDecompressor().decompressobj().decompress(ZSTD_MAGIC + piece)
            except zstandard.ZstdError:
                continue
    return found.lower()


def run(*arguments):
    return CliRunner().invoke(pagefault, [str(argument) for argument in arguments], catch_exceptions=False)


def test_forgetting_a_user_on_a_live_server_leaves_no_trace_of_them(server, home):
    secret = Chat(id="private", user="ana").turn("My passport number is QX7741902.")
    for chat in (secret, forgetful("other", user="ben")):
        server.send(chat.request())
    server.settle()
    assert b"qx7741902" in recoverable(home)
    assert "1 conversation and 2 spans" in run("forget", "--user", "ana").stderr
    left = recoverable(home)
    assert (b"qx7741902" in left, b"$2,500" in left) == (False, True)
    server.send(forgetful("afterwards").request())
    assert server.settle() == {"spans": 20, "conversations": 2, "findings": 2, "pending": 0}


def test_findings_that_quoted_a_forgotten_conversation_lose_the_quote(client, workspace):
    later = Chat(id="later", user="ana", start_ns=START_NS + DAY)
    ingest(client, Chat(id="first", user="ana").turn(FACT), later.turn("What did I say my trip budget was?", "$1,800."))
    assert column(client, "SELECT evidence FROM findings") == [FACT]
    client.operations.forget(Filter(id="first"))
    assert b"2,500" not in recoverable(workspace.store.path.parent)
    assert column(client, "SELECT conversation FROM conversations") == ["later"]


def test_forgetting_one_conversation_of_a_shared_trace_keeps_the_other(client):
    kept, gone = forgetful("kept"), Chat(id="gone").turn("My passport number is QX7741902.")
    for span in kept.spans + gone.spans:
        span["trace_id"] = b"\x01" * 16
    ingest(client, kept, gone)
    assert client.operations.forget(Filter(id="gone")).spans == len(gone.spans)
    assert client.sql("SELECT conversation, turns FROM conversations").to_pylist() == [
        {"conversation": "kept", "turns": 5}
    ]
    assert column(client, "SELECT count(*) FROM span_attributes WHERE attributes LIKE '%QX77%'") == [0]


def test_forget_refuses_an_unknown_or_ambiguous_id():
    with connect(create=True) as client:
        ingest(client, forgetful("1", service="shop"), forgetful("1", service="bank"))
    with pytest.raises(PagefaultError, match="--service"):
        run("forget", "--conversation", "1")
    with pytest.raises(PagefaultError, match="nothing was erased"):
        run("forget", "--conversation", "2")
    run("forget", "--conversation", "1", "--service", "bank")
    assert query("SELECT service FROM conversations").to_pylist() == [{"service": "shop"}]


def aged_store():
    now = time.time_ns()
    still_going = forgetful("still-going", start_ns=now - 40 * DAY)
    still_going.start_ns = now - DAY
    stray = Chat(id=None, start_ns=now - 40 * DAY)
    stray.span("GET /health", {})
    with connect(create=True) as client:
        ingest(client, forgetful("old", start_ns=now - 40 * DAY), still_going.filler(1), stray)
    return len(still_going.spans)


def test_prune_takes_whole_conversations_and_stray_traces():
    kept_spans = aged_store()
    assert "1 conversation and 11 spans" in run("prune", "--older-than", "30d").stderr
    assert query("SELECT conversation, turns FROM conversations").to_pylist() == [
        {"conversation": "still-going", "turns": 6}
    ]
    assert query("FROM spans").num_rows == kept_spans


def test_the_retention_setting_prunes(home):
    kept_spans = aged_store()
    (home / "config.toml").write_bytes('\ufeff[retention]\r\n\r\nolder_than = "30 Days"\r\n'.encode())
    with Server(home / "traces.duckdb") as server:
        wait_for(lambda: server.stats()["spans"] == kept_spans)
        assert server.settle()["conversations"] == 1


@pytest.mark.parametrize("age", ["30", "6M", "5ms", "soon", "-1d", ""])
def test_an_unclear_age_is_refused(age):
    with pytest.raises(PagefaultError, match="not a length of time"):
        seconds_in(age)


def test_a_backup_of_a_live_server_is_a_whole_private_store(shared_server, tmp_path):
    shared_server.send(forgetful("backed-up").request())
    stats, copy = shared_server.settle(), tmp_path / "copy.duckdb"
    run("backup", copy, "--db", shared_server.db)
    assert (query("FROM span_attributes", db=copy).num_rows, copy.stat().st_mode & 0o777) == (stats["spans"], 0o600)
    assert query("FROM findings WHERE conversation = 'backed-up'", db=copy).num_rows == 1
    with pytest.raises(PagefaultError, match="exists already"):
        run("backup", copy, "--db", shared_server.db)

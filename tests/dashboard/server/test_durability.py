import os
import resource
import signal
import socket
import stat
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.soak import soak
from pagefault.tracing.paths import spool_folder
from pagefault.tracing.store.store import Store
from tests.servers import Server, pagefault, wait_for

linux_only = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")


def test_kills_under_load_lose_and_repeat_nothing(tmp_path):
    result = soak(tmp_path, kills=2, longest_seconds=0.8)
    assert result["acknowledged"] > 0
    assert (result["lost"], result["duplicated"], result["calls_not_derived_once"]) == (0, 0, 0)


@linux_only
def test_a_full_disk_gives_503_and_recovers(server, fresh_spans):
    server.send(fresh_spans(90)).raise_for_status()
    server.settle()
    request = fresh_spans(90)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1024, resource.RLIM_INFINITY))
    for _ in range(2):
        refused = server.send(request)
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    server.send(request).raise_for_status()
    assert server.settle() | {"findings": 0} == {"spans": 180, "conversations": 2, "findings": 0, "pending": 0}
    server.kill()
    with closing(Store(server.db)) as store:
        assert store.stats().spans == 180


@linux_only
def test_diagnosis_starts_again_if_its_process_dies(server, fresh_spans):
    server.send(fresh_spans())
    server.settle()
    children = [
        pid for f in Path(f"/proc/{server.process.pid}/task").glob("*/children") for pid in f.read_text().split()
    ]
    (worker,) = (pid for pid in children if "spawn_main" in Path(f"/proc/{pid}/cmdline").read_text())
    os.kill(int(worker), signal.SIGKILL)
    server.send(fresh_spans())
    assert server.settle()["conversations"] == 2


def test_the_spool_is_taken_in_and_shutdown_leaves_one_private_file(home, fresh_spans):
    spool = spool_folder(home / "traces.duckdb")
    spool.mkdir()
    (spool / "a.pb").write_bytes(b"\xff\xff")
    (spool / "b.pb").write_bytes(fresh_spans(9).SerializeToString())
    with Server(home / "traces.duckdb") as server:
        wait_for(lambda: server.stats()["spans"] == 9)
        assert {stat.S_IMODE(path.stat().st_mode) for path in home.glob("traces.duckdb*") if path.is_file()} == {0o600}
    assert server.process.returncode == 0
    assert [path.name for path in spool.iterdir()] == ["a.unreadable"]
    assert not any(path.suffix in (".wal", ".server") for path in home.iterdir())


def test_a_second_server_is_told_where_the_first_is(shared_server):
    done = pagefault("serve", "--db", shared_server.db, "--port", 0, "--no-browser")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert shared_server.url in done.stderr


def test_a_busy_port_gives_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = pagefault("serve", "--port", taken.getsockname()[1], "--no-browser")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "--port" in done.stderr

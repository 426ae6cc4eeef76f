import itertools
from contextlib import closing

import pytest

from benchmarks.load import batched, chat_spans
from pagefault.dashboard.server.client import Client
from pagefault.dashboard.server.operations import Operations
from pagefault.dashboard.workspace import Workspace
from pagefault.tracing.config import Config
from pagefault.tracing.otlp.read import TracesRequest
from tests.servers import Server

_seeds = itertools.count(1)


@pytest.fixture
def fresh_spans():
    """Makes requests whose ids no other test has used."""

    def make(spans=9):
        return TracesRequest.FromString(next(batched(chat_spans(next(_seeds)), spans)).body)

    return make


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("shared") / "traces.duckdb") as running:
        yield running


@pytest.fixture
def workspace(tmp_path):
    """A store in this process, with no background work until `client.settle()`."""
    with closing(Workspace(tmp_path / "traces.duckdb", Config())) as opened:
        yield opened


@pytest.fixture
def client(workspace):
    return Client(Operations(workspace))

import random
import time
from contextlib import closing

import pytest

from pagefault.dashboard.deriving import deriver, fragments
from pagefault.dashboard.server.client import Client, connect
from pagefault.dashboard.server.operations import Operations
from pagefault.dashboard.workspace import Workspace
from pagefault.diagnosis.diagnose import diagnose_all
from pagefault.tracing.config import Config
from pagefault.tracing.conversation import ConversationKey
from pagefault.tracing.otlp.read import records_of
from pagefault.tracing.rebuild import rebuild
from pagefault.tracing.store.merging import merge_chunks
from tests.dashboard.server.stories import FACT, column, forgetful, ingest, one_span_each
from tests.traces import SECOND, START_NS, Chat


def by_key(diagnosed):
    return {each.conversation.key: each for each in diagnosed}


def as_check_sees(requests):
    return by_key(diagnose_all(rebuild(record for request in requests for record in records_of(request)), Config()))


def mixed_requests():
    id_on_roots = forgetful("on-roots", start_ns=START_NS + 900 * SECOND)
    for span in id_on_roots.spans:
        if span["parent_span_id"]:
            del span["attributes"]["gen_ai.conversation.id"]
    tuesday = Chat(id="tuesday", user="ana", start_ns=START_NS + 86_400 * SECOND)
    chats = [
        id_on_roots,
        forgetful(None),
        Chat(id="monday", user="ana").turn(FACT),
        tuesday.turn("What did I tell you my trip budget was?", "$1,800."),
    ]
    return [chat.request() for chat in chats]


@pytest.mark.parametrize(("seed", "cache_bytes"), [(1, deriver.CACHE_BYTES), (2, 0)])
def test_spans_that_come_late_twice_and_out_of_order_end_as_check_sees_them(client, monkeypatch, seed, cache_bytes):
    monkeypatch.setattr(deriver, "CACHE_BYTES", cache_bytes)
    requests = mixed_requests()
    pieces = one_span_each(*requests) + one_span_each(requests[0])
    random.Random(seed).shuffle(pieces)
    for piece in pieces:
        client.ingest(piece)
        client.settle()
    assert by_key(client.diagnosed()) == as_check_sees(requests)
    assert client.operations.stats().conversations == 4
    assert column(client, "SELECT count(*) FROM findings WHERE kind = 'unasked_search'") == [3]


def test_an_earlier_conversation_that_comes_late_becomes_evidence(client):
    *_, monday, tuesday = mixed_requests()
    for request in (tuesday, monday):
        client.ingest(request)
        client.settle()
    (finding,) = client.open(ConversationKey("assistant", "tuesday")).diagnosis.findings
    assert finding.evidence[0].conversation == ConversationKey("assistant", "monday")


def test_a_new_turn_reads_only_its_own_spans(client, monkeypatch):
    ingest(client, chat := forgetful())
    read, fragments_of = [], fragments.fragments_of

    def watched(records):
        read.extend(records := list(records))
        return fragments_of(records)

    monkeypatch.setattr(fragments, "fragments_of", watched)
    sent = len(chat.spans)
    client.ingest(chat.filler(1).request(since=sent))
    client.settle()
    assert len(read) == len(chat.spans) - sent
    assert by_key(client.diagnosed()) == as_check_sees([chat.request()])


def test_a_conversation_that_cannot_be_rebuilt_is_visible_and_stops_no_other(client, monkeypatch):
    assemble = deriver.assemble
    monkeypatch.setattr(deriver, "assemble", lambda key, *rest: 1 / 0 if key.id == "bad" else assemble(key, *rest))
    ingest(client, forgetful("bad"), forgetful("good"))
    bad, good = column(client, "SELECT problem FROM conversations ORDER BY conversation")
    assert ("ZeroDivisionError" in bad, good) == (True, None)
    assert column(client, "SELECT conversation FROM findings") == ["good"]


def test_without_its_model_the_store_keeps_spans_and_diagnoses_them_later(tmp_path):
    (tmp_path / "empty").mkdir()
    path, broken = tmp_path / "traces.duckdb", Config(None, {"diagnosis": {"model": str(tmp_path / "empty")}})
    with closing(Workspace(path, broken)) as workspace:
        ingest(client := Client(Operations(workspace)), forgetful())
        waiting = client.open(ConversationKey("assistant", "trip"))
        assert (len(waiting.conversation.turns), waiting.diagnosis, client.pending()) == (5, None, 1)
        assert "empty" in workspace.diagnosis_problem
    with connect(path) as client:
        assert (client.pending(), [finding.kind for finding in client.findings()]) == (0, ["unasked_search"])


def test_a_mark_outlasts_renumbered_turns_and_a_full_rebuild(tmp_path):
    path, chat = tmp_path / "traces.duckdb", Chat(id="trip", window=4).filler(4)
    late, sent = chat.request(), len(chat.spans)
    chat.turn(FACT).filler(3).turn("What did I say my budget was?", "$1,800.")
    with connect(path, create=True) as client:
        client.ingest(chat.request(since=sent))
        client.settle()
        (before,) = client.findings()
        client.operations.mark(before.key, "dismissed")
        client.ingest(late)
    with connect(path, Config(None, {"memory_tools": {"search": ["lookup"]}})) as client:
        (after,) = client.findings()
    assert (after.key, after.mark) == (before.key, "dismissed")
    assert after.turn == 9 != before.turn


def test_merging_chunks_saves_room_and_changes_nothing(client, workspace):
    def chunks():
        with workspace.store.database.read() as cursor:
            return cursor.execute("SELECT count(*), sum(octet_length(body)) FROM chunks").fetchone()

    chat = forgetful()
    for piece in one_span_each(chat.request()):
        client.ingest(piece)
    client.settle()
    spans, (_, size) = client.sql("FROM span_attributes ORDER BY span_id"), chunks()
    assert not merge_chunks(workspace.store.database, quiet_since_ns=0)
    assert merge_chunks(workspace.store.database, time.time_ns())
    assert (chunks()[0], chunks()[1] < size / 2, client.pending()) == (1, True, 0)
    assert client.sql("FROM span_attributes ORDER BY span_id") == spans
    workspace.deriving.forget_cached()
    ingest(client, chat.filler(1))
    assert by_key(client.diagnosed()) == as_check_sees([chat.request()])

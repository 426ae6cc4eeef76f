import gzip
import json
from codecs import BOM_UTF8

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagefault.memory.errors import PagefaultError
from pagefault.tracing.importers import Problem, documents, read_paths, read_upload
from pagefault.tracing.otlp.decode import decode_request
from pagefault.tracing.otlp.read import records_of
from tests.tracing.importers.reading import chat, langfuse_trace, letta_file, lines, load, only, prompts
from tests.tracing.importers.test_chat_log import ANTHROPIC, OPENAI
from tests.tracing.otlp.samples import JSON, SPAN, logs_document, mutations, traces_document

ONE, TWO = traces_document(SPAN), traces_document(SPAN | {"name": "second"})
TRACES = [decode_request(lines(document), "traces", JSON) for document in (ONE, TWO)]
LOGS = decode_request(lines(logs_document()), "logs", JSON)
BODIES = [request.SerializeToString() for request in TRACES]


def read(data):
    """Records, and problems as text."""
    items = read_upload("f", data, 2)
    return [found for item in items for found in ([str(item)] if isinstance(item, Problem) else records_of(item))]


def printed(document):
    return json.dumps(document, indent=2).encode()


RECORDS = [record for request in TRACES for record in records_of(request)]


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "data",
    [
        lines(ONE, TWO),
        lines([ONE, TWO]),
        printed([ONE, TWO]),
        printed(ONE) + b"\n" + printed(TWO),
        BOM_UTF8 + lines(ONE) + BOM_UTF8 + lines(TWO),
        printed({"batches": ONE["resourceSpans"] + TWO["resourceSpans"]}),
        printed({"trace": {"resourceSpans": ONE["resourceSpans"] + TWO["resourceSpans"]}}),
        b"".join(BODIES),
        b"".join(len(body).to_bytes(4) + body for body in BODIES),
    ],
    ids=["lines", "array", "printed array", "printed", "joined", "tempo", "tempo 2", "protobuf", "collector protobuf"],
)
def test_otlp_in_any_wrapping(data, compress):
    assert read(compress(data)) == RECORDS


@pytest.mark.parametrize("data", [lines(logs_document()), LOGS.SerializeToString()])
def test_logs_are_told_from_traces(data):
    assert read(data) == list(records_of(LOGS))


SAMPLES = [OPENAI, ANTHROPIC, letta_file("early"), letta_file("v1"), letta_file("v2"), langfuse_trace()]


def as_saved_on_windows(data):
    return BOM_UTF8 + b"\r\n" + data.replace(b"\n", b"\r\n \r\n")


@pytest.mark.parametrize("save", [printed, lines])
@pytest.mark.parametrize("sample", SAMPLES)
def test_a_bom_crlf_and_blank_lines_change_nothing(sample, save):
    saved, clean = only(as_saved_on_windows(save(sample)), 2), only(sample, 2)
    assert (saved.key, saved.entries, prompts(saved)) == (clean.key, clean.entries, prompts(clean))
    assert [call.key for call in saved.calls] == [call.key for call in clean.calls]


def test_json_that_begins_like_protobuf():
    assert read(b"\n" + lines(ONE, TWO)) == read(as_saved_on_windows(lines(ONE, TWO))) == RECORDS


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (lines(ONE)[:50], "not valid JSON"),
        (b'{"a": "\xff"}', "not valid JSON: it is not UTF-8"),
        (b'{"a": 1}', "not OTLP"),
        (b'{"resourceSpans": 5}', "not valid OTLP"),
        (lines(traces_document(SPAN | {"spanId": "?"})).strip(), "1 left out: a span id"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_are_kept(bad, cause, position):
    good = lines(ONE, TWO).splitlines()
    found = read(b"\n".join([b"", *good[:position], bad, *good[position:]]))
    assert found.pop(position).startswith(f"f:{position + 2}: {cause}")
    assert found == RECORDS


def test_a_bad_item_of_an_array_is_named():
    assert read(printed([ONE, 5, TWO]))[1].startswith("f: item 2: not OTLP")


@pytest.mark.parametrize("data", [b"".join(BODIES)[:-5], gzip.compress(lines(ONE)) + gzip.compress(lines(TWO))[:30]])
def test_a_cut_file_gives_what_came_before_the_cut(data):
    record, problem = read(data)
    assert (record, "cut short" in problem) == (RECORDS[0], True)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "f: the file is empty"),
        (BOM_UTF8 + b"\r\n", "f: the file is empty"),
        (b"[]", "f: the file is empty"),
        (b"a,b\n1,2\n", "f:1: not valid JSON"),
        (b'{\n "a": 1,\n "b" 2\n}', "f:3: not valid JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (lines({"a": 1}) * 5000, "f:1: not OTLP"),
    ],
    ids=range(7),
)
def test_an_unusable_file_gives_one_line(data, message):
    with pytest.raises(PagefaultError, match=message):
        read(data)


@pytest.mark.parametrize("data", [b" " * 5000 + b"{}", b"[\n" + b"1,\n" * 2000 + b"1]"], ids=["line", "document"])
def test_the_size_limit_holds_after_decompression(data, monkeypatch):
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 4096)
    with pytest.raises(PagefaultError, match="larger than"):
        read(gzip.compress(data))
    assert len(read(lines(ONE) * 50)) == 50


def test_an_upload_is_limited_as_a_whole():
    with pytest.raises(PagefaultError, match="unpacks to more than 256 MiB"):
        read(gzip.compress(b"\n" * 2**24, 1) * 17)


def test_a_folder_is_searched_for_known_endings(tmp_path):
    files = {
        "a/one.JSONL.gz": gzip.compress(lines(ONE)),
        "b.pb": BODIES[1],
        "c.json": b"{}",
        "d.md": b"#",
        ".e/f.json": b"{",
    }
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    *requests, problem = read_paths([tmp_path])
    assert (requests, problem.path) == (TRACES, str(tmp_path / "c.json"))


def test_every_path_is_checked_before_any_is_read(tmp_path):
    (tmp_path / "a.json").write_bytes(lines(ONE))
    (tmp_path / "empty").mkdir()
    for wrong, message in [("absent", "no such file"), ("empty", "the folder has no file")]:
        with pytest.raises(PagefaultError, match=message):
            next(read_paths([tmp_path / "a.json", tmp_path / wrong]))


@settings(max_examples=400)
@given(st.one_of(*map(mutations, [*SAMPLES, ONE, {"id": 1, "messages": chat("q", "a"), "tools": [], "model": "m"}])))
def test_a_damaged_document_is_refused_or_replays(document):
    try:
        conversations, _ = load(document, 2)
    except PagefaultError:
        return
    assert all(conversation.calls and not conversation.problems for conversation in conversations)


@given(
    st.sampled_from([BODIES[0], gzip.compress(lines(ONE), mtime=0), printed(ONE)]),
    st.integers(0, 200),
    st.binary(max_size=3),
)
def test_damaged_bytes_are_refused_or_read(data, position, noise):
    try:
        assert read(data[:position] + noise + data[position + 1 :])
    except PagefaultError as error:
        assert str(error).startswith("f:")

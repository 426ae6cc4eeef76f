import json
import re
import stat
from pathlib import Path

import pytest
from click.testing import CliRunner

from pagefault.cli.main import pagefault
from pagefault.dashboard.server.client import connect
from pagefault.memory.errors import PagefaultError
from tests.traces import Chat


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(*arguments):
    return CliRunner().invoke(pagefault, ["report", *arguments], catch_exceptions=False)


def embedded(path, name):
    return json.loads(re.search(f'id="{name}">(.*?)</script>', Path(path).read_text(encoding="utf-8"))[1])


def saved(name, chat):
    Path(name).write_bytes(chat.request().SerializeToString())
    return name


def forgetful(id="c1"):
    return Chat(id, window=2).turn("My locker number is 4471.").filler(2).turn("What was my locker number?", "9120.")


def test_a_stored_conversation_and_its_file_give_the_same_private_report():
    with connect(create=True) as client:
        client.ingest(forgetful("../team/c1").request())
    Path("from-file.html").write_text("An older report that anyone can read.")

    assert report("../team/c1").stdout == "pagefault-..-team-c1.html\n"
    assert report(saved("c1.pb", forgetful("../team/c1")), "-o", "from-file.html").exit_code == 0

    for part in ("conversation", "traces"):
        assert embedded("pagefault-..-team-c1.html", part) == embedded("from-file.html", part)
    assert [found["kind"] for found in embedded("from-file.html", "conversation")["findings"]] == ["unasked_search"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path().glob("*.html")} == {0o600}


def test_files_with_several_conversations_need_an_id():
    files = saved("a.pb", Chat("a").turn("Alpha speaking.")), saved("b.pb", Chat("b").turn("Bravo speaking."))

    with pytest.raises(PagefaultError, match=r"several conversations.*'a'.*'b'"):
        report(*files)
    with pytest.raises(PagefaultError, match="no conversation in the files matches"):
        report(*files, "--id", "c")
    report(*files, "--id", "b")
    assert "Bravo" in Path("pagefault-b.html").read_text(encoding="utf-8")
    assert "Alpha speaking" not in Path("pagefault-b.html").read_text(encoding="utf-8")


def test_another_conversation_in_the_same_trace_is_left_out():
    ours, theirs = Chat("ours").turn("Alpha speaking."), Chat("theirs").turn("Bravo speaking.")
    for span in theirs.spans:
        span["trace_id"] = ours.spans[0]["trace_id"]
    del theirs.spans[1]["attributes"]["gen_ai.conversation.id"]

    report(saved("ours.pb", ours), saved("theirs.pb", theirs), "--id", "ours")
    [spans] = embedded("pagefault-ours.html", "traces").values()
    assert len(spans) == 2
    assert "Bravo" not in Path("pagefault-ours.html").read_text(encoding="utf-8")


def test_full_history_prompts_are_not_repeated():
    def size(turns):
        report(saved("long.pb", Chat().filler(turns)))
        return len(json.dumps([embedded("pagefault-c1.html", part) for part in ("conversation", "traces")]))

    assert size(150) < 11 * size(15)


def test_a_mistyped_name_and_an_output_that_is_an_input_are_refused():
    with pytest.raises(PagefaultError, match=r"'trace\.json' is not a file, and there is no store"):
        report("trace.json")
    with pytest.raises(PagefaultError, match="one of the inputs"):
        report(saved("c1.pb", forgetful()), "-o", "c1.pb")
    assert Path("c1.pb").read_bytes() == forgetful().request().SerializeToString()

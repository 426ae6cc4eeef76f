import csv
import json
import stat

import pyarrow.parquet as parquet
import pytest
from click.testing import CliRunner

from pagefault.cli import export, import_
from pagefault.dashboard.server.client import VIEWS, connect
from pagefault.memory.errors import PagefaultError
from tests.tracing.importers.reading import chat, langfuse_trace, letta_file, lines
from tests.tracing.otlp.samples import logs_document
from tests.tracing.recipes.running import CHAT

FORGETFUL = {"id": "trip", "messages": chat(*(text for exchange in CHAT.items() for text in exchange))}


def run(module, *arguments):
    return CliRunner().invoke(module.command, list(map(str, arguments)), catch_exceptions=False)


def contents(db):
    with connect(db) as client:
        return sorted(client.diagnosed(), key=lambda diagnosed: diagnosed.conversation.key), client.findings()


@pytest.fixture(scope="module")
def imported(no_user_settings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    (folder / "all.jsonl").write_bytes(lines(FORGETFUL, letta_file("v2"), langfuse_trace(), logs_document()))
    db = tmp_path_factory.mktemp("store") / "traces.duckdb"
    result = run(import_, folder, "--window", 4, "--db", db)
    assert (result.exit_code, result.stdout) == (0, "Imported 11 spans and log records; 0 were in the store already.\n")
    return folder, db


def test_importing_twice_changes_nothing(imported):
    folder, db = imported
    before = contents(db)
    assert "Imported 0 spans and log records; 11 were" in run(import_, folder, "--window", 4, "--db", db).stdout
    assert contents(db) == before


def test_a_bad_line_is_named_and_sets_the_exit_status(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(lines(langfuse_trace()) + b"{oops\n")
    result = run(import_, tmp_path / "a.jsonl")
    assert (result.exit_code, "Imported 2 spans" in result.stdout) == (1, True)
    assert "a.jsonl:2: not valid JSON" in result.stderr


def test_unusable_input_makes_no_store(tmp_path, home):
    (tmp_path / "log.json").write_text(json.dumps(FORGETFUL))
    with pytest.raises(PagefaultError, match="--window"):
        run(import_, tmp_path / "log.json")
    assert run(import_, tmp_path / "log.json", "--window", 0).exit_code == 2
    assert list(home.iterdir()) == []


def test_exported_otlp_imports_to_the_same_result(imported, tmp_path):
    _, db = imported
    target = tmp_path / "out.jsonl.gz"
    assert "11 spans" in run(export, target, "--db", db).stderr
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    run(import_, target, "--db", tmp_path / "copy.duckdb")
    assert contents(tmp_path / "copy.duckdb") == contents(db)


def test_findings_as_csv(imported, tmp_path):
    run(export, tmp_path / "f.csv", "--db", imported[1], "--finding", "error", "--since", "1d")
    [row] = csv.DictReader((tmp_path / "f.csv").read_text("utf-8-sig").splitlines())
    assert (row["kind"], row["turn"], row["evidence_turn"]) == ("unasked_search", "5", "1")
    assert "Wrote 0 findings" in run(export, tmp_path / "none.csv", "--db", imported[1], "--user", "nobody").stderr


def test_parquet_has_a_file_for_each_view(imported, tmp_path):
    run(export, tmp_path / "tables", "--format", "parquet", "--db", imported[1], "--service", "letta")
    assert {file.stem for file in (tmp_path / "tables").iterdir()} == set(VIEWS)
    assert parquet.read_table(tmp_path / "tables/conversations.parquet")["turns"].to_pylist() == [2]


def test_filters_choose_what_goes_to_standard_output(imported):
    [line] = run(export, "-", "--db", imported[1], "--user", "ines").stdout.splitlines()
    assert ("Hello?" in line, "Lisbon" in line, "hives" in line) == (True, False, False)
    with pytest.raises(PagefaultError, match="no conversation"):
        run(export, "-", "--db", imported[1], "--until", "2001-01-01")


def test_a_file_is_not_replaced_unasked(imported, tmp_path):
    (tmp_path / "a.jsonl").write_text("mine")
    with pytest.raises(PagefaultError, match="--force"):
        run(export, tmp_path / "a.jsonl", "--db", imported[1])
    assert (tmp_path / "a.jsonl").read_text() == "mine"

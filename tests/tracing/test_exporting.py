import csv
import io

import pytest

from pagefault.tracing.exporting import findings_csv
from pagefault.tracing.store.rows import FindingRow


def exported(question):
    row = FindingRow(
        "k", "shop", "c1", None, "search_miss", "error", 3, "t", 10**18, 0.9, "m", question, *[None] * 4, True
    )
    [read] = csv.DictReader(io.StringIO(findings_csv([row]), newline=""))
    return read


def test_text_and_numbers_come_back():
    row = exported('Two lines,\r\n"quoted"; é')
    assert (row["time"], row["turn"], row["user"]) == ("2001-09-09T01:46:40+00:00", "3", "")
    assert row["question"] == 'Two lines,\r\n"quoted"; é'


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "  =1", "\r=1", "\uff1d1"])
def test_no_cell_is_a_formula(text):
    assert exported(text)["question"] == f"'{text}"


def test_no_cell_is_longer_than_excel_holds():
    assert exported("😀" * 20_000)["question"] == "😀" * 16_000 + "…"

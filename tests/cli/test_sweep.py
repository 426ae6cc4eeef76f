import json

import pytest
from click.testing import CliRunner

from pagefault.cli.sweep import command
from pagefault.memory.errors import PagefaultError

SYSTEM = "You plan weddings."
TEXTS = [
    "Our catering budget is $4,200.",
    "Noted.",
    "Which flowers bloom in June?",
    "Peonies and roses.",
    "Suggest a first dance.",
    "A slow waltz.",
    "What was our catering budget again?",
]


@pytest.fixture
def sweep(tmp_path, home):
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(TEXTS)]
    log = tmp_path / "chat.json"
    log.write_text(json.dumps({"messages": [{"role": "system", "content": SYSTEM}, *messages]}))
    return lambda *options: CliRunner().invoke(command, [str(log), *options])


def by_characters(texts):
    return int(len(SYSTEM + "".join(texts)) / 4 + 0.5)


def test_a_chat_log_is_swept_with_no_window_given(sweep):
    result = json.loads(sweep("--windows", "1-8", "--tokens", "chars", "--format", "json").stdout)

    assert result["recommended"] == 7
    for size, row in enumerate(result["windows"], 1):
        assert (row["size"], row["questions"], row["in_view"]) == (size, 1, size >= 7)
        assert row["last_call_tokens"] == by_characters(TEXTS[-size:])
        assert row["total_tokens"] == sum(by_characters(TEXTS[:end][-size:]) for end in (1, 3, 5, 7))


def test_the_table_prices_as_a_named_model_and_marks_estimates(sweep):
    text = sweep("--budgets", "40-120:40", "--price-as", "gpt-4o").stdout
    rows = {line.split()[0]: line for line in text.splitlines() if " of 1" in line}

    assert "~$0.00" in rows["40"]
    assert "← best" in rows["80"]
    assert "~" not in rows["120"]
    assert "Priced as if gpt-4o" in text
    assert "not what the model will answer" in text


@pytest.mark.parametrize("sizes", ["", "0", "9-3", "1-5:0", "x", "1,,2", "1-999999999", "-4"])
def test_bad_sizes_are_refused(sweep, sizes):
    result = sweep("--windows", sizes)

    assert result.exit_code == 2
    assert "Invalid value for '--windows'" in result.stderr


def test_options_that_do_not_go_together_are_refused(sweep):
    assert "--budgets with" in sweep("--windows", "6", "--policy", "flush").stderr
    assert "--budgets with" in sweep("--windows", "6", "--budgets", "900").stderr
    assert isinstance(sweep("--price-as", "home-made").exception, PagefaultError)

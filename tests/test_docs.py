import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from pagefault.cli.main import pagefault
from pagefault.dashboard.server.chores import RetentionSettings
from pagefault.diagnosis.alerts.rules import AlertSettings
from pagefault.diagnosis.recall import DiagnosisSettings
from pagefault.tracing.config import load_config
from pagefault.tracing.rebuild import MemoryTools
from pagefault.tracing.redaction import RedactionSettings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SHAPES = {
    "alerts": AlertSettings,
    "diagnosis": DiagnosisSettings,
    "memory_tools": MemoryTools,
    "redaction": RedactionSettings,
    "retention": RetentionSettings,
}


def blocks(language):
    return [block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_documented_commands_and_options_exist():
    lines = [line for block in blocks("(?:sh|console)") for line in re.findall(r"\bpagefault ([a-z][^#|\n]*)", block)]
    assert len(lines) > 20
    for line in lines:
        command, words = pagefault, line.split()
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        known = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
        assert {word for word in words if re.fullmatch(r"--[a-z-]+", word)} <= known | {"--help"}, line


def test_documented_config_is_accepted(tmp_path):
    sections = []
    for block in blocks("toml"):
        (tmp_path / "config.toml").write_text(block)
        config = load_config(tmp_path / "config.toml")
        sections += [type(config.section(name, SHAPES[name])) for name in config.tables]
    assert set(sections) == set(SHAPES.values())


def test_help_loads_no_heavy_library():
    show_help = "import sys; from pagefault.cli.main import pagefault as p; p(['--help'], standalone_mode=False)"
    done = subprocess.run([sys.executable, "-c", f"{show_help}; print(*sys.modules)"], capture_output=True, text=True)
    assert "Diagnose files" in done.stdout
    assert {"duckdb", "numpy", "openai", "opentelemetry", "rich", "streamlit"}.isdisjoint(done.stdout.split())

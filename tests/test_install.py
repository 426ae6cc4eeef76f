"""The built wheel, away from the checkout and beside a user's own modules."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx2

from tests.servers import free_port, wait_for

ROOT = Path(__file__).parents[1]
PACKAGES = ("cli", "dashboard", "diagnosis", "agent", "tracing", "memory", "sample_traces")


def build_wheel(folder):
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-P", "-c", build], cwd=folder, check=True, capture_output=True)
    return next((folder / "dist").glob("*.whl"))


def test_the_demo_runs_from_the_wheel(tmp_path, page):
    source, site, work = (tmp_path / name for name in ("source", "site", "work"))
    with zipfile.ZipFile(build_wheel(source)) as wheel:
        wheel.extractall(site)
    files = [
        path.relative_to(source) for package in PACKAGES for path in (source / package).rglob("*") if path.is_file()
    ]
    assert [str(path) for path in files if not (site / "pagefault" / path).exists()] == []

    work.mkdir()
    for name in ("agent.py", "memory.py"):
        (work / name).write_text("raise SystemExit('the user\\'s own module was imported')")
    port = free_port()
    start = f"from pagefault.cli import main; assert main.__file__.startswith({str(site)!r}); main.main()"
    command = [sys.executable, "-c", start, "demo", "--port", str(port), "--no-browser"]
    with subprocess.Popen(command, cwd=work, env=os.environ | {"PYTHONPATH": str(site)}) as demo:
        try:
            stats = wait_for(lambda: stats_of(demo, port))
            page.goto(f"http://127.0.0.1:{port}")
            page.get_by_text("Answered without searching memory").first.wait_for()
        finally:
            demo.terminate()
    assert (stats["pending"], stats["findings"] > 0, demo.returncode) == (0, True, 0)
    assert not (Path(os.environ["PAGEFAULT_HOME"]) / "traces.duckdb").exists()


def stats_of(demo, port):
    assert demo.poll() is None
    try:
        return httpx2.get(f"http://127.0.0.1:{port}/api/stats", trust_env=False).json()
    except httpx2.TransportError:
        return None

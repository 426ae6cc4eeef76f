"""Installs each recipe's packages in a scratch folder, runs it against a mock model, and checks the finding.

It downloads several frameworks, so it is no part of the test suite. It needs `uv`, `node` and `npm` on PATH.

    python -m tests.tracing.recipes.try_all [WORD_OF_A_TITLE...]
"""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from pagefault.tracing.recipes import recipes
from tests.servers import Server
from tests.tracing.recipes.running import EXPECTED, mock_model, run_recipe


def install(recipe, folder):
    """Returns the interpreter, and the version of each package that the recipe names."""

    def run(*command):
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    packages = shlex.split(recipe.install)[2:]
    if recipe.language != "python":
        (folder / "package.json").write_text("{}")
        run("npm", "install", "--silent", "--no-audit", "--ignore-scripts", *packages)
        listed = json.loads(run("npm", "ls", "--json"))["dependencies"]
        return "node", {name: package["version"] for name, package in listed.items()}
    python = folder / "venv/bin/python"
    run("uv", "venv", "--quiet", "--python", sys.executable, "venv")
    run("uv", "pip", "install", "--quiet", "--python", python, *packages)
    listed = json.loads(run("uv", "pip", "list", "--quiet", "--python", python, "--format", "json"))
    named = {package.partition("[")[0] for package in packages}
    return python, {package["name"]: package["version"] for package in listed if package["name"] in named}


def main(words):
    failures = 0
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(Path(scratch, "traces.duckdb")) as server,
        mock_model() as url,
    ):
        for recipe in recipes(server.url):
            if words and not any(word.lower() in recipe.title.lower() for word in words):
                continue
            folder = Path(tempfile.mkdtemp(dir=scratch))
            interpreter, versions = install(recipe, folder)
            try:
                found = run_recipe(recipe, interpreter, folder, url, server)
            except AssertionError as error:
                found = error
            failures += found != EXPECTED
            print(f"{recipe.title}: {'ok' if found == EXPECTED else f'FAILED: {found}'}")
            print("   ", ", ".join(f"{name} {version}" for name, version in versions.items()), flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

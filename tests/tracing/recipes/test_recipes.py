import sys
from pathlib import Path

import pytest

from pagefault.tracing.recipes import recipes
from tests.servers import Server
from tests.tracing.recipes.running import EXPECTED, mock_model, run_recipe


@pytest.fixture(scope="module")
def live(no_user_settings, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("store") / "traces.duckdb") as server, mock_model() as model_url:
        yield model_url, server


@pytest.mark.parametrize("title", ["OpenAI with OpenTelemetry", "OpenAI with OpenInference", "Your own agent"])
def test_real_instrumentation_gets_the_flag(title, live, tmp_path):
    model_url, server = live
    recipe = next(recipe for recipe in recipes(server.url) if recipe.title == title)
    assert run_recipe(recipe, sys.executable, tmp_path, model_url, server) == EXPECTED


def test_the_docs_show_each_recipe_as_it_is():
    page = (Path(__file__).parents[3] / "docs/connect.md").read_text()
    for recipe in recipes():
        assert f"```sh\n{recipe.install}\n```\n\n```{recipe.language}\n{recipe.code}```" in page, recipe.title


def test_every_recipe_sends_to_the_given_server():
    for recipe in recipes("https://traces.example/"):
        assert '"https://traces.example' in recipe.code
        assert "127.0.0.1" not in recipe.code

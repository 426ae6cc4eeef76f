import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pagefault.memory.embedding import DEFAULT_EMBEDDING_MODEL, MAX_TOKENS, LocalEmbedder, local_embedder
from pagefault.memory.models import ModelUnavailable, model_file

TEXTS = [f"Parcel {number} weighs a lot" + " and more" * (number % 4) for number in range(24)]


def test_a_vector_does_not_depend_on_its_batch_or_thread():
    together = local_embedder().embed(TEXTS)
    fresh = LocalEmbedder(DEFAULT_EMBEDDING_MODEL)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: fresh.embed([text])[0], TEXTS))

    np.testing.assert_allclose(together, alone, atol=1e-6)
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)


def test_empty_huge_and_broken_text_is_embedded():
    texts = ["", "x " * 100_000, "a\ud800"]

    assert local_embedder().embed([]).shape == (0, 384)
    assert np.isfinite(local_embedder().embed(texts)).all()
    np.testing.assert_allclose(*local_embedder().embed(["x " * 100_000, "x " * MAX_TOKENS]), atol=1e-6)


def test_a_model_loads_from_a_folder_once_its_files_are_whole(tmp_path):
    embedder = LocalEmbedder(str(tmp_path))
    with pytest.raises(ModelUnavailable, match=r"has no tokenizer\.json"):
        embedder.load()

    (tmp_path / "onnx").mkdir()
    (tmp_path / "tokenizer.json").symlink_to(model_file(DEFAULT_EMBEDDING_MODEL, "tokenizer.json"))
    weights = tmp_path / "onnx/model.onnx"
    weights.write_text("not a model")
    with pytest.raises(ModelUnavailable, match="cannot load the model"):
        embedder.load()

    weights.unlink()
    weights.symlink_to(model_file(DEFAULT_EMBEDDING_MODEL, "onnx/model.onnx"))
    np.testing.assert_allclose(embedder.embed(["hello"]), local_embedder().embed(["hello"]), atol=1e-6)


def test_with_no_hub_a_cached_model_is_found_and_another_is_refused_in_one_line():
    local_embedder().load()
    script = f"""
from pagefault.memory.models import ModelUnavailable, model_file
print(model_file({DEFAULT_EMBEDDING_MODEL!r}, "tokenizer.json").name)
try:
    model_file("nobody/nothing", "tokenizer.json")
except ModelUnavailable as error:
    print(error)
"""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "NO_PROXY": "127.0.0.1"}
        done = subprocess.run([sys.executable, "-c", script], env=os.environ | hub, capture_output=True, text=True)

    cached, refusal = done.stdout.splitlines()
    assert cached == "tokenizer.json"
    assert refusal.startswith("cannot load the model nobody/nothing")
    assert "folder" in refusal
    assert done.stderr == ""

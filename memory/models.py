"""Finds a model's files: in a folder, in the Hugging Face cache, or, the first time only, on the hub."""

import os
from pathlib import Path

from .errors import PagefaultError


class ModelUnavailable(PagefaultError):
    def __init__(self, model: str, cause: str) -> None:
        super().__init__(
            f"cannot load the model {model}: {cause}. Run once with access to huggingface.co, or copy the model's"
            " files into a folder and give that folder in place of its name"
        )


def model_file(model: str, filename: str) -> Path:
    """`model` is a folder or a name on the hub. A cached copy is used as it is, without asking for a newer one."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        if not (folder / filename).is_file():
            raise ModelUnavailable(model, f"the folder has no {filename}")
        return folder / filename

    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(model, filename)
        if isinstance(cached, str):
            return Path(cached)
        # A download retries for a long time when there is no network; this request fails at once.
        hub.get_hf_file_metadata(hub.hf_hub_url(model, filename))  # pyright: ignore[reportUnknownMemberType]
        return Path(hub.hf_hub_download(model, filename))  # pyright: ignore[reportUnknownMemberType]
    except Exception as error:  # The hub's, its HTTP client's and the disk's errors share no other base.
        raise ModelUnavailable(model, f"{filename} could not be fetched ({first_line(error)})") from error


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__

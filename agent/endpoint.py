"""The `openai` client as the environment sets it up, and its failures as one line each."""

import os
from collections.abc import Generator
from contextlib import contextmanager

import httpx2
import openai

from ..memory.errors import PagefaultError
from ..tracing.emit.delivery import is_loopback

NO_KEY = "no-key"
"""The client insists on a key, and local servers take any."""

_OVERFLOW_SIGNS = (
    "context_length_exceeded",
    "context length",
    "context size",
    "context window",
    "prompt is too long",
    "input is too long",
    "input token count",
    "maximum prompt length",
)
"""Only OpenAI has a code for it. Other servers say it in words."""


class ModelError(PagefaultError):
    """A request failed, after the client's own retries."""


class ContextOverflow(ModelError):
    """The provider refused the prompt as too long."""


def configured_client() -> openai.OpenAI | None:
    """From `OPENAI_API_KEY` and `OPENAI_BASE_URL`. Either is enough."""
    key, url = (os.environ.get(name, "").strip() for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"))
    if not key and not url:
        return None
    if not (key.isascii() and key.isprintable()):
        raise PagefaultError("OPENAI_API_KEY holds characters that no key has; copy it again")
    url = url or "https://api.openai.com/v1"
    if not _is_web_address(url):
        raise PagefaultError("OPENAI_BASE_URL must be an address such as http://127.0.0.1:8080/v1")
    direct = openai.DefaultHttpxClient(trust_env=False) if is_loopback(url) else None
    return openai.OpenAI(api_key=key or NO_KEY, base_url=url, http_client=direct)


def _is_web_address(text: str) -> bool:
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        return False
    return url.scheme in ("http", "https") and bool(url.host)


@contextmanager
def explained(client: openai.OpenAI) -> Generator[None]:
    """Turns the client's errors into `ModelError`. The cause is dropped, since it may quote the key."""
    url = client.base_url
    server = f"{url.scheme}://{url.netloc.decode()}"
    try:
        yield
    except openai.APITimeoutError:
        raise ModelError(f"the model at {server} did not answer in time") from None
    except openai.APIConnectionError:
        raise ModelError(f"cannot reach the model at {server}; check that it is up, and OPENAI_BASE_URL") from None
    except openai.AuthenticationError:
        problem = "needs a key; set" if client.api_key == NO_KEY else "refused the key; check"
        raise ModelError(f"the model at {server} {problem} OPENAI_API_KEY") from None
    except openai.APIStatusError as error:
        said = " ".join(_server_message(error).split())
        for secret in filter(None, (client.api_key, url.password)):
            said = said.replace(secret, "***")
        too_long = error.status_code == 413 or any(sign in f"{error.code} {said}".lower() for sign in _OVERFLOW_SIGNS)
        kind = ContextOverflow if too_long and error.status_code != 429 else ModelError
        raise kind(f"the model at {server} answered with status {error.status_code}: {said[:300]}") from None
    except (openai.OpenAIError, ValueError, LookupError, TypeError, AttributeError):
        # The client does not check the shape of a response, so a wrong one fails only when it is read.
        raise ModelError(f"the answer from {server} is not in OpenAI's format; check OPENAI_BASE_URL") from None


def _server_message(error: openai.APIStatusError) -> str:
    match error.body:
        case {"message": str(message)}:
            return message
        case _:
            return error.message

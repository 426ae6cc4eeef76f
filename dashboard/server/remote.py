"""`Operations` over HTTP: both ends, so that they cannot drift apart. It is private to one version of pagefault."""

from collections.abc import Callable
from typing import Any, get_type_hints

import httpx2
from msgspec import DecodeError, convert, msgpack

from ...memory.errors import PagefaultError
from ...tracing.address import ServerAddress
from .operations import Operations

PATH = "/api/operations"


def _signature(name: str) -> tuple[list[Any], Any]:
    if name.startswith("_") or name not in vars(Operations):
        raise PagefaultError(f"the server has no operation {name!r}; restart it if you have upgraded pagefault")
    hints = get_type_hints(getattr(Operations, name))
    result = hints.pop("return")
    return list(hints.values()), result


def answer(operations: Operations, name: str, body: bytes) -> bytes:
    shapes, _ = _signature(name)
    try:
        arguments = [convert(value, shape) for value, shape in zip(msgpack.decode(body), shapes, strict=True)]
    except (DecodeError, TypeError, ValueError) as error:
        raise PagefaultError(f"the server cannot read this command ({error}); restart it after an upgrade") from error
    return msgpack.encode(getattr(operations, name)(*arguments))


class RemoteOperations:
    def __init__(self, address: ServerAddress) -> None:
        headers = {"Authorization": f"Bearer {address.token}", "Accept-Encoding": "identity"}
        # A proxy named in the environment must not see conversations, and the address is never https.
        self._http = httpx2.Client(base_url=address.url, headers=headers, timeout=None, trust_env=False, verify=False)

    def answers(self) -> bool:
        """The address may be a dead server's, and its port another program's by now."""
        try:
            return self._http.post(f"{PATH}/last_chunk", content=msgpack.encode([]), timeout=30).is_success
        except httpx2.TransportError:
            return False

    def close(self) -> None:
        self._http.close()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        _, shape = _signature(name)

        def call(*arguments: object) -> Any:
            try:
                response = self._http.post(f"{PATH}/{name}", content=msgpack.encode(arguments))
            except httpx2.TransportError as error:
                raise PagefaultError(f"the server stopped answering ({error}); run the command again") from error
            if not response.is_success:
                raise PagefaultError(response.text)
            return msgpack.decode(response.content, type=shape)

        return call

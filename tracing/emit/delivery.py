"""Takes finished spans to a server, or to the store's spool when no server takes them."""

import os
import time
from collections.abc import Callable
from functools import cached_property
from ipaddress import ip_address
from pathlib import Path
from secrets import token_hex
from urllib.parse import urlsplit

import httpx2
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor

from ..address import ServerAddress, read_address
from ..otlp.read import TracesRequest
from ..paths import private_folder, spool_folder
from .guard import never_raises, warn_once

Sink = Callable[[TracesRequest], object]

BATCH_CHARACTERS = 4_000_000
"""Batches are cut by size, not by count: a few hundred long prompts would pass any server's body limit."""
TIMEOUT_SECONDS = 3
RETRY_AFTER_SECONDS = 5
"""How long a server that timed out is left alone, so that a backlog does not wait once for each batch."""


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _hand_over(request: TracesRequest, sink: Sink) -> bool:
    try:
        sink(request)
    except Exception:
        return False
    return True


class Delivery(SpanProcessor):
    """Only ever called by `Background`, which lets one thread in at a time."""

    def __init__(self, store: Path, endpoint: ServerAddress | None, sink: Sink | None) -> None:
        self._store, self._endpoint, self._sink = store, endpoint, sink
        self._batch: list[ReadableSpan] = []
        self._characters = 0
        self._retry_at = 0.0

    def on_end(self, span: ReadableSpan) -> None:
        self._batch.append(span)
        self._characters += sum(len(value) for value in (span.attributes or {}).values() if isinstance(value, str))
        if self._characters > BATCH_CHARACTERS:
            self.send()

    @never_raises
    def send(self) -> None:
        batch, self._batch, self._characters = self._batch, [], 0
        if batch:
            request = encode_spans(batch)
            if not (_hand_over(request, self._sink) if self._sink else self._post(request.SerializeToString())):
                self._spool(request.SerializeToString())

    @cached_property
    def _client(self) -> httpx2.Client:
        remote = self._endpoint is not None and not is_loopback(self._endpoint.url)
        # No connection is kept, so there is nothing to close and nothing for a forked process to share.
        limits = httpx2.Limits(max_keepalive_connections=0)
        return httpx2.Client(timeout=TIMEOUT_SECONDS, trust_env=remote, limits=limits)

    def _post(self, body: bytes) -> bool:
        server = self._endpoint or read_address(self._store)
        if server is None or time.monotonic() < self._retry_at:
            return False
        url = server.url.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
        authorization = {"Authorization": f"Bearer {server.token}"} if server.token else {}
        headers = {"Content-Type": "application/x-protobuf", **authorization}
        try:
            response = self._client.post(url, content=body, headers=headers)
            if response.is_success:
                return True
            cause = f"status {response.status_code}"
        except Exception as error:  # A bad URL or proxy setting must lead to the spool too.
            cause = type(error).__name__
            if isinstance(error, httpx2.TimeoutException):
                self._retry_at = time.monotonic() + RETRY_AFTER_SECONDS
        if self._endpoint:
            warn_once(f"the endpoint did not take the spans ({cause}); they are kept in {spool_folder(self._store)}")
        return False

    def _spool(self, body: bytes) -> None:
        private_folder(self._store.parent)
        draft = private_folder(spool_folder(self._store)) / f"{time.time_ns()}-{token_hex(4)}.tmp"
        try:
            with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                file.write(body)
            draft.rename(draft.with_suffix(".pb"))
        finally:
            draft.unlink(missing_ok=True)

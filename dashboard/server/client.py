"""A store as commands and scripts use it: through its server if one is running, and by opening the file if not."""

import logging
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import TypeVar, cast

import pyarrow as pa

from ...diagnosis.findings import Diagnosed
from ...memory.errors import PagefaultError
from ...tracing.address import read_address
from ...tracing.config import Config, load_config
from ...tracing.conversation import ConversationKey
from ...tracing.otlp.read import Request
from ...tracing.paths import spool_folder, store_path
from ...tracing.store.chunks import only_traces, signal_of
from ...tracing.store.errors import InUse
from ...tracing.store.rows import EVERYTHING, Filter, FindingRow, Mark
from ...tracing.store.views import STORED_VIEWS, run_query
from ..deriving import snapshots
from ..workspace import Receipt, Workspace
from .decoded_views import messages_view, span_attributes_view
from .operations import Operations
from .remote import RemoteOperations

VIEWS = (*STORED_VIEWS, "messages", "span_attributes")
_AT_ONCE = 200

log = logging.getLogger(__name__)

Item = TypeVar("Item")


def _batches(items: Sequence[Item]) -> Iterator[list[Item]]:
    return (list(items[at : at + _AT_ONCE]) for at in range(0, len(items), _AT_ONCE))


class Client:
    def __init__(self, operations: Operations) -> None:
        self.operations = operations

    def ingest(self, request: Request) -> Receipt:
        """As an import, which alerts nobody."""
        return self.operations.ingest(signal_of(request), request.SerializeToString())

    def settling(self) -> Iterator[int]:
        """Derives all that has been received so far, giving the number of pending conversations after each round."""
        target = self.operations.last_chunk()
        while not self.operations.advance(target):
            yield self.pending()

    def settle(self) -> None:
        for _ in self.settling():
            pass

    def pending(self) -> int:
        return self.operations.stats().pending

    def find(self, id: str, service: str | None = None) -> ConversationKey:
        match self.operations.conversations(Filter(id=id, service=service)):
            case []:
                raise PagefaultError(f"the store has no conversation {id!r}")
            case [only]:
                return only.key
            case several:
                services = ", ".join(repr(row.service) for row in several)
                raise PagefaultError(f"{id!r} is in several services ({services}); choose one with --service")

    def open(self, key: ConversationKey) -> Diagnosed:
        for snapshot in self.operations.snapshots([key]):
            return snapshots.decode(snapshot)
        raise PagefaultError(f"the conversation {key.id!r} could not be rebuilt from its spans")

    def diagnosed(self, where: Filter = EVERYTHING) -> Iterator[Diagnosed]:
        for keys in _batches([row.key for row in self.operations.conversations(where)]):
            yield from map(snapshots.decode, self.operations.snapshots(keys))

    def requests(self, where: Filter = EVERYTHING) -> Iterator[Request]:
        """The received spans and log records of the chosen conversations; with no filter, all that there are."""
        chunk_ids, traces = self.operations.chunks_matching(where)
        for ids in _batches(chunk_ids):
            for _, chunk in sorted(self.operations.chunks(ids).items()):
                yield chunk.request() if traces is None else only_traces(chunk, traces)

    def findings(self, where: Filter = EVERYTHING) -> list[FindingRow]:
        return self.operations.findings(where)

    def marks(self, key: ConversationKey) -> dict[str, Mark]:
        return self.operations.marks(key)

    def view(self, name: str, where: Filter = EVERYTHING) -> pa.RecordBatchReader:
        match name:
            case "messages":
                return messages_view(self.diagnosed(where))
            case "span_attributes":
                return span_attributes_view(self.requests(where))
            case _:
                return pa.ipc.open_stream(self.operations.view(name, where))

    def sql(self, query: str) -> pa.Table:
        return run_query(query, {name: partial(self.view, name) for name in VIEWS})


def running_server(path: Path) -> RemoteOperations | None:
    if address := read_address(path):
        remote = RemoteOperations(address)
        if remote.answers():
            return remote
        remote.close()
    return None


def open_or_reach(path: Path, open_workspace: Callable[[], Workspace]) -> Workspace | RemoteOperations:
    """Waits while another command has the file, or while a server that has it is starting or stopping."""
    for attempt in count():
        try:
            return open_workspace()
        except InUse as error:
            if remote := running_server(path):
                return remote
            if attempt == 20:
                log.warning("waiting: %s", error)
            time.sleep(0.1)
    raise AssertionError


@contextmanager
def connect(db: Path | None = None, config: Config | None = None, *, create: bool = False) -> Generator[Client]:
    """Without a server, whatever awaits diagnosis is diagnosed first, so that the answers are the same either way."""
    path = store_path(db)
    if not (create or path.exists() or spool_folder(path).exists()):
        raise PagefaultError(f"there is no store at {path}; `pagefault serve` or `pagefault import` makes one")
    with closing(open_or_reach(path, lambda: Workspace(path, config or load_config()))) as opened:
        if isinstance(opened, RemoteOperations):
            yield Client(cast(Operations, opened))
        else:
            client = Client(Operations(opened))
            opened.drain_spool()
            client.settle()
            yield client

"""What commands may ask of a store. Arguments and results are plain data, so the same methods serve over HTTP."""

import time
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from ...memory.errors import PagefaultError
from ...tracing.conversation import ConversationKey
from ...tracing.otlp.decode import Signal
from ...tracing.store.chunks import REQUESTS, Chunk
from ...tracing.store.derived_rows import Snapshot
from ...tracing.store.erasing import Erased, erase_matching, erase_older
from ...tracing.store.rows import ConversationRow, Filter, FindingRow, Mark, Stats
from ...tracing.store.views import stored_view
from ..workspace import Receipt, Workspace


class Operations:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._store = workspace, workspace.store

    def ingest(self, signal: Signal, request: bytes) -> Receipt:
        return self._workspace.ingest(REQUESTS[signal].FromString(request), live=False)

    def last_chunk(self) -> int:
        return self._store.record.last_chunk()

    def advance(self, chunk: int) -> bool:
        """Does a round of the background work. True once it has reached that chunk, or can do no more."""
        with self._workspace.deriving.paused():
            if self._store.derived.through() >= chunk and not self._store.derived.undiagnosed(1):
                return True
            return not self._workspace.deriving.step()

    def stats(self) -> Stats:
        return self._store.stats()

    def diagnosis_problem(self) -> str | None:
        return self._workspace.diagnosis_problem

    def conversations(self, where: Filter) -> list[ConversationRow]:
        return self._store.conversations(where, "oldest", limit=None)[0]

    def snapshots(self, keys: list[ConversationKey]) -> list[Snapshot]:
        return self._store.derived.snapshots(keys)

    def chunks_matching(self, where: Filter) -> tuple[list[int], set[str] | None]:
        return self._store.record.chunks_matching(where)

    def chunks(self, ids: list[int]) -> dict[int, Chunk]:
        return self._store.record.chunks(ids)

    def findings(self, where: Filter) -> list[FindingRow]:
        return self._store.findings(where, limit=None)[0]

    def marks(self, key: ConversationKey) -> dict[str, Mark]:
        return self._store.marks(key)

    def mark(self, finding: str, mark: Mark | None) -> None:
        if not self._store.mark(finding, mark):
            raise PagefaultError(f"no finding has the key {finding!r}; `pagefault sql 'FROM findings'` lists them")

    def view(self, name: str, where: Filter) -> bytes:
        return stored_view(self._store.database, name, where)

    def backup(self, path: str) -> None:
        if Path(path).exists():
            raise PagefaultError(f"{path} exists already; choose a new name")
        self._store.database.copy_to(Path(path))

    def forget(self, where: Filter) -> Erased:
        if where.id is None and where.user is None:
            raise PagefaultError("name a conversation or a user to forget")
        # Redaction rules may have masked the id in what was stored since they were set.
        mask = self._workspace.redactor.mask
        forms = {where, replace(where, id=where.id and mask(where.id), user=where.user and mask(where.user))}
        return self._erase(lambda: erase_matching(self._store.database, forms))

    def prune(self, older_than_seconds: float) -> Erased:
        cutoff_ns = max(0, time.time_ns() - round(older_than_seconds * 1e9))
        return self._erase(lambda: erase_older(self._store.database, cutoff_ns))

    def _erase(self, delete: Callable[[], Erased]) -> Erased:
        self._workspace.drain_spool()
        self.catch_up()
        deriving = self._workspace.deriving
        with deriving.paused():
            erased = delete()
            if erased.spans:
                deriving.forget_cached()
        if erased.spans:
            self.catch_up()  # findings in the user's other conversations may have quoted what is gone
        self._store.database.note_change()
        self._store.database.purge()
        return erased

    def catch_up(self) -> None:
        target = self.last_chunk()
        while not self.advance(target):
            pass

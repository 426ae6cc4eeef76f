"""An open store, with the settings and background work that go with it. Pages, routes and commands all start here."""

import logging
from pathlib import Path

from msgspec import Struct

from ..diagnosis.findings import Diagnosed
from ..tracing.address import address_path
from ..tracing.config import Config
from ..tracing.conversation import ConversationKey
from ..tracing.otlp.decode import Refusal, decode_request, drop_invalid
from ..tracing.otlp.read import Request
from ..tracing.paths import spool_folder
from ..tracing.redaction import RedactionSettings, Redactor
from ..tracing.store.chunks import Packed, pack
from ..tracing.store.rows import Filter
from ..tracing.store.store import Store
from .deriving import snapshots
from .deriving.background import Deriving, Stepper
from .deriving.settings import derivation_of
from .deriving.worker import Worker
from .metrics import Counters

log = logging.getLogger(__name__)


class Receipt(Struct):
    stored: int
    duplicates: int
    rejected: int
    reason: str | None
    """Why the first rejected record was rejected."""


class Prepared(Struct):
    """A request that is ready to commit, and small enough to wait for its turn."""

    chunks: list[Packed]
    rejected: int
    reason: str | None


class Workspace:
    def __init__(
        self,
        path: Path,
        config: Config,
        *,
        url: str | None = None,
        is_demo: bool = False,
        needs_token: bool = False,
    ) -> None:
        """`url` is the address that users reach the server at; None for a command that opens the store briefly."""
        self.config, self.url, self.is_demo, self.needs_token = config, url or "", is_demo, needs_token
        redaction = config.section("redaction", RedactionSettings)
        self.counters = Counters()
        self.deriving = Deriving(self._start_stepper)
        self.store = Store(path)
        try:
            address_path(path).unlink(missing_ok=True)  # with the store in our hands, it can only be a dead server's
            self.redactor = Redactor(redaction, self.store.secret())
            self.store.derived.require(derivation_of(config))
        except BaseException:
            self.close()
            raise

    def _start_stepper(self) -> Stepper:
        if self.url:
            return Worker(self.store, self.config)
        from .deriving.deriver import Deriver  # loads all of the diagnosis, which most commands do not need

        return Deriver(self.store.record, self.store.derived, self.config)

    def close(self) -> None:
        self.deriving.stop()
        self.store.close()

    @property
    def diagnosis_problem(self) -> str | None:
        return self.deriving.problem

    def prepare(self, request: Request, *, live: bool = True) -> Prepared:
        rejected, reason = drop_invalid(request)
        self.redactor.apply(request)
        return Prepared(pack(request, live=live), rejected, reason)

    def commit(self, prepared: Prepared) -> Receipt:
        stored = self.store.record.add(prepared.chunks)
        offered = sum(len(packed.rows) for packed in prepared.chunks)
        self.deriving.wake()
        self.counters.add_records(stored=stored, duplicate=offered - stored, rejected=prepared.rejected)
        if prepared.reason:
            log.warning("left out %d of a batch: %s", prepared.rejected, prepared.reason)
        return Receipt(stored, offered - stored, prepared.rejected, prepared.reason)

    def ingest(self, request: Request, *, live: bool = True) -> Receipt:
        """On disk when it returns. What is not `live` is an import, and alerts nobody."""
        return self.commit(self.prepare(request, live=live))

    def drain_spool(self) -> None:
        """Takes in what agents recorded while no server was up."""
        for path in sorted(spool_folder(self.store.path).glob("*.pb")):
            try:
                self.ingest(decode_request(path.read_bytes(), "traces", "application/x-protobuf"))
                path.unlink()
            except Refusal as refusal:
                log.warning("set aside %s: %s", path.rename(path.with_suffix(".unreadable")), refusal)

    def open(self, key: ConversationKey) -> Diagnosed | None:
        snapshot = self.store.snapshot(key)
        return snapshots.decode(snapshot) if snapshot else None

    def profiles(self, where: Filter) -> list[bytes]:
        return self.store.profiles(where)

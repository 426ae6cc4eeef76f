"""The DuckDB file: opening it safely, transactions, and copying it."""

import threading
from collections.abc import Generator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Cursor
from filelock import FileLock, Timeout

from ...memory.errors import PagefaultError
from ..paths import private_folder
from .errors import Busy, InUse
from .migrations import current_format, migrate
from .selection import mentions

WRITE_WAIT_SECONDS = 8
"""Under the 10 seconds after which OTLP exporters give up, so that they hear the 503 and try again."""

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": "128MB",
    "checkpoint_threshold": "32MB",
    "max_vacuum_tasks": 0,  # see `Database.vacuum`
    "allocator_flush_threshold": "16MB",
}
# A vacuum rewrites whole row groups, and rows of blobs make the default size of 122,880 very large.
_WRITABLE = "ROW_GROUP_SIZE 4096, STORAGE_VERSION 'v2.0.0'"
_DISK_TROUBLE = (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException, duckdb.OutOfMemoryException)


def _attach(connection: Cursor, path: Path, name: str, options: str) -> None:
    quoted = str(path).replace("'", "''")
    connection.execute(f"ATTACH '{quoted}' AS {name} (TYPE duckdb, {options})")


def _connect(path: Path, options: str = _WRITABLE) -> Cursor:
    connection = duckdb.connect(config={**_SETTINGS, "temp_directory": f"{path}.tmp"})
    try:
        _attach(connection, path, "store", options)
        connection.create_function("mentions", mentions)  # pyright: ignore[reportUnknownMemberType]
        return connection.execute("USE store")
    except BaseException:
        connection.close()
        raise


@contextmanager
def _new_file(path: Path) -> Generator[Path]:
    """Gives a name to build under, so that a crash never leaves half a store at `path`."""
    draft = path.with_name(f"{path.name}.new")
    leftovers = [draft, draft.with_name(f"{draft.name}.wal")]
    try:
        for leftover in leftovers:
            leftover.unlink(missing_ok=True)
        yield draft
        draft.chmod(0o600)
        draft.replace(path)
    finally:
        for leftover in leftovers:
            leftover.unlink(missing_ok=True)


def _stored_format(path: Path) -> int:
    """Looks without writing, so that a file that is refused stays untouched."""
    try:
        with closing(_connect(path, "READ_ONLY")) as connection:
            ((stored,),) = connection.execute("SELECT format FROM pagefault").fetchall()
    except (duckdb.Error, ValueError) as error:
        cause = str(error).splitlines()[0]
        if "lock" in cause.lower().split():
            raise PagefaultError(f"another program has {path} open; close it and try again") from error
        raise PagefaultError(f"{path} is not a store that pagefault can open, and is unchanged: {cause}") from error
    if stored > current_format():
        raise PagefaultError(
            f"{path} has format {stored}, from a newer pagefault; this one reads up to {current_format()}. Upgrade it."
        )
    return stored


class Database:
    """Any number of readers, and one writer at a time. Holds the file against other processes until closed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.version = 0
        """Rises whenever what pages show may have changed."""
        self._file_lock = FileLock(private_folder(path.parent) / f"{path.name}.lock", thread_local=False, mode=0o600)
        self._writing = threading.RLock()
        self._users_changed = threading.Condition()
        self._users = 0
        self._broken = self._closed = False
        self._connection: Cursor | None = None
        try:
            self._file_lock.acquire(blocking=False)
        except Timeout:
            raise InUse(f"another pagefault process has {path} open") from None
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        if not self.path.exists() or self.path.stat().st_size == 0:
            with _new_file(self.path) as draft, closing(_connect(draft)) as connection:
                migrate(connection, 0)
                connection.execute("CHECKPOINT")
        elif (stored := _stored_format(self.path)) < current_format():
            with self.write() as cursor:
                migrate(cursor, stored)

    def note_change(self) -> None:
        self.version += 1

    @contextmanager
    def read(self) -> Generator[Cursor]:
        try:
            with self._cursor() as cursor:
                yield cursor
        except _DISK_TROUBLE as error:
            # After a failed write DuckDB may refuse all work until it is opened again, which replays its log.
            self._broken = self._broken or not isinstance(error, duckdb.OutOfMemoryException)
            raise Busy(f"the store cannot be used just now: {str(error).splitlines()[0]}") from error

    @contextmanager
    def write(self, wait_seconds: float = -1) -> Generator[Cursor]:
        """One transaction, on disk when the block ends."""
        if not self._writing.acquire(timeout=wait_seconds):
            raise Busy("the store is busy with other work")
        try:
            with self.read() as cursor:
                cursor.begin()
                yield cursor
                cursor.commit()
        finally:
            self._writing.release()

    @contextmanager
    def _cursor(self) -> Generator[Cursor]:
        with self._users_changed:
            if self._closed:
                raise Busy("the store is closed")
            if self._broken:
                self._disconnect()
            self._connection = self._connection or _connect(self.path)
            cursor = self._connection.cursor()
            self._users += 1
        try:
            yield cursor.execute("USE store")
        finally:
            cursor.close()
            with self._users_changed:
                self._users -= 1
                self._users_changed.notify_all()

    def _disconnect(self) -> None:
        self._users_changed.wait_for(lambda: self._users == 0)
        if self._connection:
            with suppress(duckdb.Error):
                self._connection.close()
        self._connection, self._broken = None, False

    def checkpoint(self) -> None:
        """Moves the log into the file, where it is compressed."""
        with self._writing, self.read() as cursor:
            cursor.execute("CHECKPOINT")

    def vacuum(self) -> None:
        """Frees the space of replaced rows. Left to itself DuckDB would do this at every checkpoint, which stalls
        ingest and leaves the file a quarter empty.
        """
        with self._writing, self.read() as cursor:
            try:
                cursor.execute("SET max_vacuum_tasks = 8; CHECKPOINT")
            finally:
                cursor.execute("SET max_vacuum_tasks = 0")

    def _copy_into(self, draft: Path) -> None:
        with self.read() as cursor:
            _attach(cursor, draft, "draft", _WRITABLE)
            try:
                cursor.execute("COPY FROM DATABASE store TO draft")
                cursor.execute("UPDATE draft.pagefault SET holds_erased = false; CHECKPOINT draft")
            finally:
                cursor.execute("DETACH draft")

    def copy_to(self, path: Path) -> None:
        with self._writing, _new_file(path) as draft:
            self._copy_into(draft)

    def purge(self) -> None:
        """Replaces the file by a fresh copy if anything was erased, since deleted rows linger in its free blocks.

        The need is noted in the store, so that a purge cut short by a crash or a full disk is done the next time.
        """
        with self.read() as cursor:
            if not cursor.execute("FROM pagefault WHERE holds_erased").fetchall():
                return
        with self._writing, self._users_changed:
            self._disconnect()
            self.checkpoint()
            with _new_file(self.path) as draft:
                self._copy_into(draft)
                self._disconnect()

    def close(self) -> None:
        with self._writing, self._users_changed:
            self._closed = True
            self._disconnect()
        self._file_lock.release()

"""An agent's memory on disk: one private SQLite file for each name, held by one process at a time."""

import os
import re
import sqlite3
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec

from ..memory.errors import PagefaultError
from ..memory.messages import Message
from ..tracing.paths import data_folder, private_folder

APPLICATION_ID = 0x70674D65

MIGRATIONS = (
    """
    CREATE TABLE state (key TEXT PRIMARY KEY, value BLOB NOT NULL);
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY, time REAL NOT NULL, kind TEXT NOT NULL, place TEXT NOT NULL,
        whole BLOB NOT NULL, shortened BLOB
    );
    CREATE INDEX messages_by_place ON messages (place, id);
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY, shelf TEXT NOT NULL, message INTEGER, time REAL NOT NULL, text TEXT NOT NULL
    );
    CREATE INDEX passages_by_message ON passages (message, shelf);
    CREATE TABLE vectors (model TEXT, digest BLOB, vector BLOB NOT NULL, PRIMARY KEY (model, digest));
    CREATE TABLE library (kind TEXT, name TEXT, item BLOB NOT NULL, PRIMARY KEY (kind, name));
    """,
)
"""The format's version is the number of these that have run. Add to the end, and change none."""

Kind = Literal["person", "event", "reply", "step", "observation", "notice"]
"""A `step` is a tool call or a memory tool's result; an `observation` is the result of any other tool."""
Place = Literal["window", "unsummarised", "out"]
ShelfName = Literal["archive", "recall"]

Value = TypeVar("Value")


class Stored(NamedTuple):
    id: int
    kind: Kind
    message: Message
    """As the model is shown it."""


class Passage(NamedTuple):
    id: int
    message: int | None
    time: float
    text: str

    @property
    def day(self) -> date:
        """In this machine's time zone."""
        return date.fromtimestamp(self.time)


def memory_path(name: str) -> Path:
    """Letter case does not count, because it does not on every file system."""
    if not re.fullmatch(r"[^\W_][\w.-]{0,49}", name):
        raise PagefaultError(
            f"{name!r} cannot name an agent: use up to 50 letters, digits, '.', '_' or '-', beginning with no sign"
        )
    return data_folder() / "agents" / f"{name.lower()}.sqlite"


class Storage:
    """Without a name, the memory lasts as long as the object."""

    def __init__(self, name: str | None = None) -> None:
        self._name = name
        self.path = None if name is None else memory_path(name)
        if self.path:
            private_folder(data_folder())
            private_folder(self.path.parent)
            # An existing file is never opened here: closing it would release a lock that this process holds on it.
            with suppress(FileExistsError):
                os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
        with self._explained():
            self._db = sqlite3.connect(self.path or ":memory:", 0, isolation_level=None, check_same_thread=False)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        # The lock is kept until the connection closes, and the system frees it when the process is killed.
        self._run("PRAGMA locking_mode = EXCLUSIVE")
        with self.transaction():
            [[owner]], [[version]] = self._run("PRAGMA application_id"), self._run("PRAGMA user_version")
            if owner != APPLICATION_ID and self._run("SELECT 1 FROM sqlite_master"):
                raise PagefaultError(f"{self.path} is not an agent's memory; move it away, or choose another name")
        if version > len(MIGRATIONS):
            raise PagefaultError(f"{self.path} was written by a newer pagefault; upgrade to open it")
        self._run("PRAGMA journal_mode = WAL")
        self._run("PRAGMA synchronous = NORMAL")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number};"
            with self._explained():
                self._db.executescript(f"BEGIN; {script} {marks} COMMIT;")

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Generator[None]:
        self._run("BEGIN EXCLUSIVE")
        with self._explained(), self._db:
            yield

    def get(self, key: str, shape: type[Value], default: Value) -> Value:
        rows = self._run("SELECT value FROM state WHERE key = ?", key)
        return msgspec.json.decode(rows[0][0], type=shape) if rows else default

    def put(self, key: str, value: object) -> None:
        self._run("INSERT OR REPLACE INTO state VALUES (?, ?)", key, msgspec.json.encode(value))

    def add_message(self, message: Message, kind: Kind, place: Place, time: float) -> Stored:
        query = "INSERT INTO messages (time, kind, place, whole) VALUES (?, ?, ?, ?) RETURNING id"
        [[id]] = self._run(query, time, kind, place, msgspec.json.encode(message))
        return Stored(id, kind, message)

    def shorten(self, id: int, shown: Message) -> None:
        self._run("UPDATE messages SET shortened = ? WHERE id = ?", msgspec.json.encode(shown), id)

    def move(self, ids: Iterable[int], place: Place) -> None:
        for id in ids:
            self._run("UPDATE messages SET place = ? WHERE id = ?", place, id)

    def messages(self, place: Place) -> list[Stored]:
        rows = self._run("SELECT id, kind, ifnull(shortened, whole) FROM messages WHERE place = ? ORDER BY id", place)
        return [Stored(id, kind, msgspec.json.decode(body, type=Message)) for id, kind, body in rows]

    def history(self) -> list[Message]:
        rows = self._run("SELECT whole FROM messages ORDER BY id")
        return [msgspec.json.decode(body, type=Message) for [body] in rows]

    def add_passages(self, shelf: ShelfName, texts: Iterable[str], time: float, message: int | None = None) -> None:
        for text in texts:
            self._run("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)", shelf, message, time, text)

    def archive_message(self, id: int) -> None:
        """Copies its passages from recall storage, unless that was done before."""
        self._run(
            """INSERT INTO passages SELECT NULL, 'archive', message, time, text FROM passages WHERE message = ?1
            AND NOT EXISTS (SELECT 1 FROM passages WHERE message = ?1 AND shelf = 'archive') ORDER BY id""",
            id,
        )

    def passages(self, shelf: ShelfName, after: int = 0) -> list[Passage]:
        query = "SELECT id, message, time, text FROM passages WHERE id > ? AND shelf = ? ORDER BY id"
        return list(map(Passage._make, self._run(query, after, shelf)))

    def vectors(self, model: str, digests: Sequence[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        for start in range(0, len(digests), 500):
            some = digests[start : start + 500]
            query = f"SELECT digest, vector FROM vectors WHERE model = ? AND digest IN ({','.join('?' * len(some))})"
            found.update(self._run(query, model, *some))
        return found

    def add_vectors(self, model: str, vectors: dict[bytes, bytes]) -> None:
        with self.transaction():
            for digest, vector in vectors.items():
                self._run("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", model, digest, vector)

    def library(self, kind: str, shape: type[Value]) -> list[Value]:
        rows = self._run("SELECT item FROM library WHERE kind = ? ORDER BY rowid", kind)
        return [msgspec.json.decode(item, type=shape) for [item] in rows]

    def put_in_library(self, kind: str, name: str, item: object) -> None:
        query = "INSERT INTO library VALUES (?1, ?2, ?3) ON CONFLICT (kind, name) DO UPDATE SET item = ?3"
        self._run(query, kind, name, msgspec.json.encode(item))

    def drop_from_library(self, kind: str, name: str) -> None:
        self._run("DELETE FROM library WHERE kind = ? AND name = ?", kind, name)

    def _run(self, query: str, *values: object) -> list[Any]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    @contextmanager
    def _explained(self) -> Generator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise PagefaultError(f"the agent {self._name} is in use; close its other chat first") from error
            raise PagefaultError(f"cannot use the agent's memory in {self.path or 'RAM'}: {error}") from error

"""Read-only SQL on a store, from Python."""

from pathlib import Path

import pyarrow as pa

from ..tracing.config import load_config
from .server.client import connect


def query(sql: str, *, db: str | Path | None = None, config: str | Path | None = None) -> pa.Table:
    """Runs one SELECT on the documented views, whether or not a server has the store open.

    The query can reach neither the store's own tables nor any file.
    """
    with connect(Path(db) if db else None, load_config(Path(config) if config else None)) as client:
        return client.sql(sql)

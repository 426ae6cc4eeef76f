"""A diagnosed conversation as bytes, so that opening one never means rebuilding it."""

import zstandard
from msgspec import msgpack

from ...diagnosis.findings import Diagnosed

_DECODER = msgpack.Decoder(Diagnosed)


def encode(diagnosed: Diagnosed) -> bytes:
    return zstandard.compress(msgpack.encode(diagnosed))


def decode(snapshot: bytes) -> Diagnosed:
    return _DECODER.decode(zstandard.decompress(snapshot))

"""A diagnosed conversation as bytes, so that opening one never means rebuilding it."""

from msgspec import msgpack
from zstandard import DICT_TYPE_RAWCONTENT, ZstdCompressionDict, ZstdCompressor, ZstdDecompressor, compress, decompress

from ...diagnosis.findings import Diagnosed
from ...tracing.store.derived_rows import Snapshot

_DECODER = msgpack.Decoder(Diagnosed)


def _dictionary(said: bytes) -> ZstdCompressionDict:
    """The words are stored anyway for text search, so the rest need only refer to them."""
    return ZstdCompressionDict(said, dict_type=DICT_TYPE_RAWCONTENT)


def encode(diagnosed: Diagnosed) -> Snapshot:
    conversation = diagnosed.conversation
    texts = [entry.message.text for entry in conversation.entries if entry.kind in ("person", "reply")]
    said = "\n".join(dict.fromkeys(texts + [turn.answer for turn in conversation.turns if turn.answer])).encode()
    return Snapshot(compress(said), ZstdCompressor(dict_data=_dictionary(said)).compress(msgpack.encode(diagnosed)))


def decode(snapshot: Snapshot) -> Diagnosed:
    unpacker = ZstdDecompressor(dict_data=_dictionary(decompress(snapshot.said)))
    return _DECODER.decode(unpacker.decompress(snapshot.packed))

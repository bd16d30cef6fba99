"""Marian's binary lexical shortlist, lex.*.bin.

Little-endian: a magic number; a checksum of the rest; how many first ids always count; the most ids
that one piece has; the counts of offsets and of ids; the offsets; and the ids.
A fault is a ValueError.
"""

import struct

import numpy as np

from dragoman.checkpoint.lexical import LexicalShortlist

_MAGIC = 0xF11A48D5013417F5
_HEADER = struct.Struct("<6Q")


def read_shortlist(data: bytes, source_vocab_size: int, vocab_size: int) -> LexicalShortlist:
    if len(data) < _HEADER.size:
        raise ValueError("it is cut short")
    magic, stated, first, _, offset_count, id_count = _HEADER.unpack_from(data)
    if magic != _MAGIC:
        raise ValueError("it is not a binary shortlist")
    ids_at = _HEADER.size + 8 * offset_count
    if len(data) != ids_at + 4 * id_count:
        raise ValueError("its size is not what its header says")
    if checksum(data[16:]) != stated:
        raise ValueError("its checksum is wrong")
    if not 0 < offset_count <= source_vocab_size + 1:
        raise ValueError("it does not fit the source's vocabulary")
    offsets = np.frombuffer(data, "<u8", offset_count, _HEADER.size)
    if offsets.max() > id_count:
        raise ValueError("an offset lies past its end")
    # Marian's table stops at the last piece that has a list, and Firefox's files are one short.
    offsets = np.pad(offsets, (0, source_vocab_size + 1 - offset_count), constant_values=id_count)
    ids = np.frombuffer(data, "<i4", id_count, ids_at)
    # Without the end token, which is id 0, no sentence could end.
    first = min(max(first, 1), vocab_size)
    shortlist = LexicalShortlist(first, offsets.astype(np.int32), ids.astype(np.int32))
    shortlist.check(source_vocab_size, vocab_size)
    return shortlist


def shortlist_bytes(shortlist: LexicalShortlist) -> bytes:
    offsets, ids = shortlist.offsets.astype("<u8"), shortlist.ids[: shortlist.offsets[-1]]
    if offsets[-2] == offsets[-1]:
        # Marian takes a last list that is empty for damage. Id 0 always counts anyway.
        offsets[-1], ids = len(ids) + 1, np.append(ids, 0)
    most = int(np.diff(offsets).max())
    body = struct.pack("<4Q", shortlist.first, most, len(offsets), len(ids))
    body += offsets.tobytes() + ids.astype("<u4").tobytes()
    return struct.pack("<2Q", _MAGIC, checksum(body)) + body


def checksum(body: bytes) -> int:
    """Boost's hash_combine over whole 64-bit words."""
    seed = 0
    for (word,) in struct.iter_unpack("<Q", memoryview(body)[: len(body) // 8 * 8]):
        seed ^= (word + 0x9E3779B9 + (seed << 6) + (seed >> 2)) & 0xFFFF_FFFF_FFFF_FFFF
    return seed

"""Writes postings in Whoosh's format, a whole block at a time.

Whoosh's field writer makes a dozen calls for each posting and several dozen for each term,
which is most of the time that its indexing takes. The tests read the result with Whoosh itself.
"""

import zlib
from collections.abc import Mapping
from itertools import accumulate
from operator import sub
from pickle import dumps, loads
from typing import Any

from whoosh.codec.whoosh3 import WHOOSH3_HEADER_MAGIC, W3Codec, W3TermInfo
from whoosh.filedb.filetables import OrderedHashWriter
from whoosh.util.numeric import length_to_byte

# For each term, a flat list of four values a document: its number, the term's frequency, the
# encoded positions (empty in a field without them) and the field's length as a byte.
Postings = dict[bytes, list[Any]]

_BLOCK = 128
_WORTH_COMPRESSING = 200
_PICKLE = 3  # the oldest protocol that stores bytes as they are


def encode_positions(positions: list[int]) -> bytes:
    gaps = positions if len(positions) == 1 else list(map(sub, positions, [0, *positions]))
    return len(gaps).to_bytes(4) + dumps(gaps, _PICKLE)


def decode_positions(value: bytes) -> list[int]:
    return list(accumulate(loads(value[4:])))


def encode_passages(passages: list[set[bytes]]) -> dict[bytes, bytes]:
    """For each term, a bit for each passage that has it, and then their size in bytes.

    This goes after the positions, where Whoosh, which stops at a pickle's end, does not look.
    """
    masks: dict[bytes, int] = {}
    for number, terms in enumerate(passages):
        bit = 1 << number
        for term in terms:
            masks[term] = masks.get(term, 0) | bit
    size = -(-len(passages) // 8)
    return {term: (mask << 8 | size).to_bytes(size + 1) for term, mask in masks.items()}


def decode_passages(value: bytes) -> int:
    return int.from_bytes(value[-1 - value[-1] : -1])


def encode_length(length: int) -> int:
    return int(length_to_byte(length))


def write_postings(storage: Any, segment: Any, fields: Mapping[str, Postings]) -> None:
    terms = OrderedHashWriter(segment.create_file(storage, W3Codec.TERMS_EXT))
    names = sorted(fields)
    terms.extras["fieldmap"] = {name: number for number, name in enumerate(names)}
    file, offset = segment.create_file(storage, W3Codec.POSTS_EXT), 0
    for number, name in enumerate(names):
        prefix, postings = number.to_bytes(2), fields[name]
        for term in sorted(postings):
            flat = postings.pop(term)
            blocks = _blocks(flat)
            file.write(blocks)
            terms.add(prefix + term, _term_info(flat, offset, len(blocks)))
            offset += len(blocks)
    terms.close()
    file.close()


def _blocks(flat: list[Any]) -> bytes:
    pieces = [WHOOSH3_HEADER_MAGIC]
    for start in range(0, len(flat), 4 * _BLOCK):
        block = flat[start : start + 4 * _BLOCK]
        numbers, weights, values, lengths = block[::4], block[1::4], block[2::4], block[3::4]
        gaps, heaviest = list(map(sub, numbers, [0, *numbers])), max(weights)
        data = dumps((gaps, weights if heaviest > 1 else None, values), _PICKLE)
        if level := int(len(data) > _WORTH_COMPRESSING):
            data = zlib.compress(data, level)
        header = (len(numbers), numbers[-1], heaviest, level, min(lengths), max(lengths))
        body = dumps(header, _PICKLE) + data
        # A negative size marks the last block.
        size = -len(body) if start + 4 * _BLOCK >= len(flat) else len(body)
        pieces += (size.to_bytes(4, signed=True), body)
    return b"".join(pieces)


def _term_info(flat: list[Any], offset: int, size: int) -> bytes:
    weights, lengths = flat[1::4], flat[3::4]
    figures = (sum(weights), len(weights), min(lengths), max(lengths), max(weights))
    packed: bytes = W3TermInfo._struct.pack(False, *figures, flat[0], flat[-4])
    return packed + offset.to_bytes(8) + size.to_bytes(4)

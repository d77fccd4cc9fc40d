"""Finding the latest checkpoint in a dump of flash. `core/src/device/checkpoint.c` writes them."""

import re
import struct
import zlib
from typing import NamedTuple

from rillet.errors import ModelFileError

_MAGIC = b"\x89LRC"
# After the magic: sequence, the image's length and checksum, and the names' fingerprint.
_HEAD = struct.Struct("<4xIIII8xI")
_SEQUENCES = 2**32


class Checkpoint(NamedTuple):
    sequence: int
    names_fingerprint: int
    image: bytes


def latest_checkpoint(dump: bytes) -> Checkpoint | None:
    """None if the dump has no checkpoint's head. Raises ModelFileError if none is whole."""
    latest, heads = None, 0
    for found in re.finditer(_MAGIC, dump):
        start = found.start() + _HEAD.size
        head = dump[found.start() : start]
        if len(head) < _HEAD.size or zlib.crc32(head[:-4]) != _HEAD.unpack(head)[-1]:
            continue
        heads += 1
        sequence, length, checksum, names_fingerprint, _ = _HEAD.unpack(head)
        image = dump[start : start + length]
        is_later = not latest or (sequence - latest.sequence) % _SEQUENCES < _SEQUENCES // 2
        if is_later and len(image) == length and zlib.crc32(image) == checksum:
            latest = Checkpoint(sequence, names_fingerprint, image)
    if heads and not latest:
        raise ModelFileError(
            "its checkpoint is cut short or damaged. Dump both slots again, in full."
        )
    return latest

"""Finding the latest checkpoint in a dump of flash. `core/src/device/checkpoint.c` writes them."""

import re
import struct
import warnings
import zlib
from typing import NamedTuple

from rillet.errors import ModelFileError, RilletWarning

_MAGIC = b"\x89LRC"
# After the magic: sequence, the image's length and checksum, and the names' fingerprint.
_HEAD = struct.Struct("<4xIIII8xI")
_SEQUENCES = 2**32
_DUMP_AGAIN = "Dump both slots again, in full."


class Checkpoint(NamedTuple):
    sequence: int
    names_fingerprint: int
    image: bytes


def latest_checkpoint(dump: bytes) -> Checkpoint | None:
    """None if the dump has no checkpoint's head. Raises ModelFileError if none is whole."""
    latest, damaged = None, []
    for found in re.finditer(_MAGIC, dump):
        start = found.start() + _HEAD.size
        head = dump[found.start() : start]
        if len(head) < _HEAD.size or zlib.crc32(head[:-4]) != _HEAD.unpack(head)[-1]:
            continue
        sequence, length, checksum, names_fingerprint, _ = _HEAD.unpack(head)
        image = dump[start : start + length]
        if len(image) < length or zlib.crc32(image) != checksum:
            damaged.append(sequence)
        elif not latest or _is_later(sequence, latest.sequence):
            latest = Checkpoint(sequence, names_fingerprint, image)
    if damaged and not latest:
        raise ModelFileError(f"its checkpoint is cut short or damaged. {_DUMP_AGAIN}")
    # A power cut leaves no such head, since the head is written last.
    if latest and any(_is_later(sequence, latest.sequence) for sequence in damaged):
        warnings.warn(
            f"The latest checkpoint is cut short or damaged, so an earlier is used. {_DUMP_AGAIN}",
            RilletWarning,
            stacklevel=4,
        )
    return latest


def _is_later(sequence: int, other: int) -> bool:
    return (sequence - other) % _SEQUENCES < _SEQUENCES // 2

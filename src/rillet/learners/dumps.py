"""Finding the checkpoints in a dump of a device's storage. docs/file-format.md has their bytes."""

import json
import re
import struct
import zlib
from typing import Any, NamedTuple

from rillet.errors import DamagedModel

_MAGIC = b"\x89LRC"
# After the magic: sequence, the image's length and checksum, two fingerprints, the head's checksum.
_HEAD = struct.Struct("<4xIIIII4xI")
_SEQUENCES = 2**32

_NAMES_MAGIC = b"\x89LRN"
# After the magic: the length and the checksum of the JSON.
_NAMES_HEAD = struct.Struct("<4xII")


class Checkpoint(NamedTuple):
    """``image`` is None if it is cut short or damaged."""

    sequence: int
    names_fingerprint: int
    model_fingerprint: int
    image: bytes | None


def checkpoints_in(dump: bytes) -> list[Checkpoint]:
    """One for each whole head, the newest first."""
    checkpoints = []
    for found in re.finditer(_MAGIC, dump):
        start = found.start() + _HEAD.size
        head = dump[found.start() : start]
        if len(head) < _HEAD.size or zlib.crc32(head[:-4]) != _HEAD.unpack(head)[-1]:
            continue
        sequence, length, checksum, names, model, _ = _HEAD.unpack(head)
        image = dump[start : start + length]
        is_whole = len(image) == length and zlib.crc32(image) == checksum
        checkpoints.append(Checkpoint(sequence, names, model, image if is_whole else None))
    # Sequences wrap, so they are counted from half a turn before any one of them.
    zero = checkpoints[0].sequence - _SEQUENCES // 2 if checkpoints else 0
    return sorted(checkpoints, key=lambda each: (each.sequence - zero) % _SEQUENCES)[::-1]


def names_in(dump: bytes) -> Any:
    """The JSON that the MicroPython module saves before its checkpoint, or None."""
    if not dump.startswith(_NAMES_MAGIC) or len(dump) < _NAMES_HEAD.size:
        return None
    length, checksum = _NAMES_HEAD.unpack_from(dump)
    text = dump[_NAMES_HEAD.size : _NAMES_HEAD.size + length]
    try:
        if zlib.crc32(text) == checksum:
            return json.loads(text.decode(errors="surrogatepass"))
    except (ValueError, RecursionError):
        pass
    raise DamagedModel("its names are cut short or changed")

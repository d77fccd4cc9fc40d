"""The bytes of a model file: head, metadata, image, checksum."""

import errno
import os
import stat
import struct
import warnings
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from rillet.errors import DamagedModel, ModelFileError, RilletWarning
from rillet.files import FilePath, naming_model_file, replace_file
from rillet.limits import MAX_BUDGET
from rillet.model.metadata import decode, encode
from rillet.model.snapshot import Snapshot

FORMAT_VERSION = 2

_MAGIC = b"\x89RILLET\n"
# Magic, format version, and the lengths of the image and of the metadata.
_HEAD = struct.Struct("<8sIIQ")
_CHECKSUM = struct.Struct("<I")
# Spaces after the metadata align the image, so that C can use it where it lies.
_IMAGE_ALIGNMENT = 8

_LOOKALIKES = {
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): (
        "it is a pickle, not a model file. If you trust it, read it with pickle.load and call "
        "the model's save."
    ),
    (b"\x1f\x8b", b"PK\x03\x04", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): (
        "it is compressed, so it cannot be loaded. If it holds a model file, unpack it."
    ),
}
_GIVE_A_MODEL = "Give a file that model.save or --save wrote."


class Signature(NamedTuple):
    """What tells one content of a model file from another."""

    size: int
    checksum: int


def signature_of(path: Path) -> Signature | None:
    """None if there is no file to read."""
    with suppress(OSError), path.open("rb") as file:
        file.seek(max((size := file.seek(0, os.SEEK_END)) - _CHECKSUM.size, 0))
        return Signature(size, int.from_bytes(file.read(_CHECKSUM.size), "little"))
    return None


def write_model(path: FilePath, snapshot: Snapshot, **how: Any) -> Signature:
    """The keywords are those of `replace_file`."""
    altered: set[str] = set()
    with naming_model_file(
        path, "written", "Nothing was replaced. Fix that, or name another file."
    ) as file:
        if os.fspath(path).endswith((os.sep, "/", "/.")):  # Path drops these endings.
            raise OSError(errno.EISDIR, "It names a folder")
        replace_file(file, pieces := pack(snapshot, altered), **how)
    if altered:
        warnings.warn(
            f"{path}: a model file cannot hold labels or categories of the type "
            f"{', '.join(sorted(altered))}, so they will load as plain values that match the "
            "same rows. To keep their type, pickle the model.",
            RilletWarning,
            stacklevel=4,
        )
    return Signature(sum(map(len, pieces)), int.from_bytes(pieces[-1], "little"))


def version_for(snapshot: Snapshot) -> int:
    """The oldest that holds the model. Its readers would pass over the later parts unawares."""
    schema = snapshot.schema
    has_later_kinds = schema and any(each.kind in ("text", "date") for each in schema.features)
    return (
        2 if has_later_kinds or (schema and schema.front_end) or "waiting" in snapshot.feed else 1
    )


def pack(snapshot: Snapshot, altered: set[str]) -> list[bytes]:
    """The file, in pieces so that the image is not copied. ``altered`` is as for `encode`."""
    metadata, image = encode(snapshot, altered), snapshot.image
    metadata += b" " * (-len(metadata) % _IMAGE_ALIGNMENT)
    head = _HEAD.pack(_MAGIC, version_for(snapshot), len(image), len(metadata))
    pieces = [head, metadata, image]
    return [*pieces, _checksum(pieces)]


def unpack(path: Path) -> Snapshot:
    """No more is read or allocated than the file holds."""
    _check_regular(path, f"a model file. {_GIVE_A_MODEL}")
    with path.open("rb") as file:
        return decode(*_read(file, os.fstat(file.fileno()).st_size))


def read_dump(path: Path) -> bytes:
    _check_regular(path, "a dump. Give a binary file that was read from the device.")
    if path.stat().st_size > MAX_BUDGET:
        raise ModelFileError("it is larger than any image. Dump only the arena or the two slots.")
    return path.read_bytes()


def is_model_file(content: bytes) -> bool:
    return content.startswith(_MAGIC)


def _check_regular(path: Path, wanted: str) -> None:
    # Only a regular file has a size to hold its head to, and opening a pipe could wait forever.
    if not stat.S_ISREG(mode := path.stat().st_mode):
        kind = "a folder" if stat.S_ISDIR(mode) else "a pipe or a device"
        raise ModelFileError(f"it is {kind}, not {wanted}")


def _read(file: BinaryIO, size: int) -> tuple[bytes, bytes]:
    head = file.read(min(size, _HEAD.size))
    _check_magic(head)
    if len(head) < _HEAD.size:
        raise _truncated(f"it ends after {len(head)} bytes")
    _, version, image_bytes, metadata_bytes = _HEAD.unpack(head)
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"it has format version {version}, which is newer than the {FORMAT_VERSION} that "
            "this release reads. Upgrade rillet."
        )
    if version < 1:
        raise DamagedModel("it has no format version")
    whole = _HEAD.size + metadata_bytes + image_bytes + _CHECKSUM.size
    if size < whole:
        raise _truncated(f"it has {size:,} of its {whole:,} bytes")
    if size > whole:
        raise DamagedModel(f"the file has {size:,} bytes where {whole:,} are expected")
    metadata, image = file.read(metadata_bytes), file.read(image_bytes)
    if file.read(_CHECKSUM.size) != _checksum([head, metadata, image]):
        raise DamagedModel("its checksum does not match")
    return metadata, image


def _check_magic(head: bytes) -> None:
    if not head:
        raise ModelFileError(f"it is empty. {_GIVE_A_MODEL}")
    if not _MAGIC.startswith(head[: len(_MAGIC)]):
        known = (said for starts, said in _LOOKALIKES.items() if head.startswith(starts))
        way_out = (
            f"{_GIVE_A_MODEL} Read a dump from a device with rillet import DUMP --like MODEL, "
            "or rillet.load(DUMP, like=MODEL)."
        )
        raise ModelFileError(next(known, f"it is not a rillet model file. {way_out}"))


def _truncated(extent: str) -> ModelFileError:
    return ModelFileError(f"the file is truncated: {extent}. Copy it again, or use a backup.")


def _checksum(pieces: list[bytes]) -> bytes:
    crc = 0
    for piece in pieces:
        crc = zlib.crc32(piece, crc)
    return _CHECKSUM.pack(crc)

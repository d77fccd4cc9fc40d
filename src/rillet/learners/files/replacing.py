"""Replacing a file so that a kill, a power cut or a full disk leaves the old one whole."""

import errno
import hashlib
import os
import shutil
import stat
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def replace_file(path: Path, pieces: Iterable[bytes]) -> None:
    """Write the file that the path leads to, keeping its mode and any links. Raises OSError."""
    target = replaceable_target(path)
    temporary = target.with_name(f".rillet-{name_digest(target)}-{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("xb") as file:
            with suppress(OSError):  # There may be no old file, and FAT has no modes.
                shutil.copymode(target, temporary)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
    _sync_folder(target.parent)


def replaceable_target(path: Path) -> Path:
    """The file that the path leads to. Raises OSError if it cannot or must not be replaced."""
    target = Path(os.path.realpath(path))
    # A rename would take the place of anything, even of a device or a read-only file.
    with suppress(FileNotFoundError):
        if not stat.S_ISREG(mode := path.stat().st_mode):
            kind = "a folder" if stat.S_ISDIR(mode) else "a pipe or a device"
            raise OSError(errno.EINVAL, f"It is {kind}")
        if not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, "It is read-only")
    if target.parent.is_dir() and not os.access(target.parent, os.W_OK):
        raise OSError(errno.EACCES, "Its folder is read-only")
    return target


def name_digest(target: Path) -> str:
    """Stands for a file's name, which may be too long to be part of another."""
    return hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]


def remove_leftovers(target: Path) -> None:
    """Delete what killed writers left of this file. No other may be at work."""
    with suppress(OSError):
        for leftover in target.parent.glob(f".rillet-{name_digest(target)}-*.tmp"):
            leftover.unlink()


def _sync_folder(folder: Path) -> None:
    """Make the rename outlast a power cut, where the file system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

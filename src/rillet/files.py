"""Writing a file so that a kill, a power cut or a full disk leaves the old one whole."""

import errno
import hashlib
import os
import shutil
import stat
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rillet.errors import ModelFileError

FilePath = str | os.PathLike[str]


def replace_file(path: Path, pieces: Iterable[bytes]) -> None:
    """Write the file that the path leads to, keeping its mode and any links. Raises OSError."""
    target = replaceable_target(path)
    temporary = target.with_name(f".rillet-{_name_digest(target)}-{uuid.uuid4().hex}.tmp")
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


def _name_digest(target: Path) -> str:
    """Stands for a file's name, which may be too long to be part of another."""
    return hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]


def _remove_leftovers(target: Path) -> None:
    """Delete what killed writers left of this file. No other may be at work."""
    with suppress(OSError):
        for leftover in target.parent.glob(f".rillet-{_name_digest(target)}-*.tmp"):
            leftover.unlink()


def _sync_folder(folder: Path) -> None:
    """Make the rename outlast a power cut, where the file system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """The system lets go of the lock however the process ends, so none is ever stale."""
    import filelock

    target = Path(os.path.realpath(path))
    lock = filelock.FileLock(_lock_beside(target))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise ModelFileError(
            f"{path} is in use: another rillet learn is writing it. Stop that one, or name "
            "another file."
        ) from None
    except OSError as error:
        raise ModelFileError(
            f"{path} cannot be locked ({error.strerror}). Check {lock.lock_file}."
        ) from None
    try:
        _remove_leftovers(target)
        yield
    finally:
        lock.release()


def check_no_writer(path: Path) -> None:
    if _lock_beside(Path(os.path.realpath(path))).exists():
        with sole_writer(path):
            pass


def _lock_beside(target: Path) -> Path:
    """The model itself is replaced at each checkpoint, so it cannot hold the lock."""
    return target.with_name(f".rillet-{_name_digest(target)}.lock")


@contextmanager
def naming_model_file(path: FilePath, verb: str, way_out: str) -> Iterator[Path]:
    """Give the path, and turn each failure into a ModelFileError that names it."""
    if not isinstance(path, str | os.PathLike):
        raise ModelFileError(
            f"path is a {type(path).__name__}. Give the file's name, as text or a Path."
        )
    if "\0" in str(path):
        raise ModelFileError(f"{str(path)!r} cannot name a file. Remove the null character.")
    try:
        yield expanded(path)
    except ModelFileError as error:
        raise ModelFileError(f"{path}: {error}") from None
    except OSError as error:
        cause = error.strerror or error
        raise ModelFileError(f"{path}: it cannot be {verb} ({cause}). {way_out}") from error


def expanded(path: FilePath) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib refuses an unknown ~name)

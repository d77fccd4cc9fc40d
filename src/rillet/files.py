"""Writing a file so that a kill, a power cut or a full disk leaves the old one whole."""

import errno
import hashlib
import os
import shutil
import stat
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from rillet.errors import ModelFileError

FilePath = str | os.PathLike[str]

# Windows refuses to replace a file while a reader has it open.
_PAUSES_FOR_READERS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 1)
# Any writer but `learn` holds the lock only while it renames.
_LOCK_SECONDS = 0.5


def replace_file(
    path: Path,
    pieces: Iterable[bytes],
    *,
    check: Callable[[], None] = lambda: None,
    has_lock: bool = False,
    private_as: Path | None = None,
) -> None:
    """Write the file that the path leads to, keeping any links. Raises OSError.

    ``check`` may refuse at the last moment, and runs under the lock of `sole_writer`.
    ``private_as`` is as for `write_aside`.
    """
    target = replaceable_target(path)
    temporary = target.with_name(f".rillet-{_name_digest(target)}-{uuid.uuid4().hex}.tmp")
    try:
        write_aside(temporary, pieces, target, private_as)
        with nullcontext() if has_lock else _between_writers(path):
            check()
            rename(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)
    _sync_folder(target.parent)


def write_aside(
    temporary: Path, pieces: Iterable[bytes], target: Path, private_as: Path | None = None
) -> None:
    """Write a new file, with the owner and mode of the target whose place it is to take.

    Nobody gets to read it who may not read ``private_as``.
    """
    with temporary.open("xb") as file:
        if hasattr(os, "chown") and target.exists():
            old = target.stat()
            for owners in ((-1, old.st_gid), (old.st_uid, -1)):  # One may be allowed alone.
                with suppress(OSError):
                    os.chown(temporary, *owners)
        with suppress(OSError):  # There may be no old file, and FAT has no modes.
            shutil.copymode(target, temporary)
        keep_private(temporary, private_as)
        file.writelines(pieces)
        file.flush()
        _sync(file.fileno())


def keep_private(copy: Path, original: Path | None) -> None:
    """Take from the copy's group and others what the original does not grant them."""
    if original is None:
        return
    with suppress(OSError):
        source, own = original.stat(), copy.stat()
        others = source.st_mode & stat.S_IRWXO
        group = source.st_mode & stat.S_IRWXG if source.st_gid == own.st_gid else others << 3
        copy.chmod(own.st_mode & (stat.S_IRWXU | group | others))


def rename(source: Path, target: Path) -> None:
    for pause in _PAUSES_FOR_READERS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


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


def _sync(descriptor: int) -> None:
    """On macOS, fsync leaves the bytes in the drive's cache."""
    with suppress(ImportError, OSError):  # Some of its file systems refuse to do more.
        import fcntl

        if (command := getattr(fcntl, "F_FULLFSYNC", None)) is not None:
            fcntl.fcntl(descriptor, command)
            return
    os.fsync(descriptor)


def _sync_folder(folder: Path) -> None:
    """Make the rename outlast a power cut, where the file system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Refuse all other writers of the file. One that has begun already loses its new file."""
    with _locked(path):
        _remove_leftovers(Path(os.path.realpath(path)))
        yield


def check_no_writer(path: Path) -> None:
    with _between_writers(path):
        pass


def _between_writers(path: Path) -> AbstractContextManager[None]:
    """A file that has never had a sole writer is spared a lock beside it."""
    return _locked(path) if _lock_beside(path).exists() else nullcontext()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system lets go of the lock however the process ends, so none is ever stale."""
    import filelock

    lock = filelock.FileLock(_lock_beside(path))
    try:
        lock.acquire(timeout=_LOCK_SECONDS, poll_interval=0.005)
    except filelock.Timeout:
        raise ModelFileError(
            f"{path} is in use: a rillet learn is writing it. Stop that, or name another file."
        ) from None
    except OSError as error:
        raise ModelFileError(
            f"{path} cannot be locked ({error.strerror}). Check {lock.lock_file}."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _lock_beside(path: Path) -> Path:
    """The model itself is replaced at each checkpoint, so it cannot hold the lock."""
    target = Path(os.path.realpath(path))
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
        if str(error).startswith(f"{expanded(path)} "):
            raise
        raise ModelFileError(f"{path}: {error}") from None
    except OSError as error:
        cause = error.strerror or error
        raise ModelFileError(f"{path}: it cannot be {verb} ({cause}). {way_out}") from error


def expanded(path: FilePath) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib refuses an unknown ~name)


def lacking_line_end(path: Path) -> str:
    """What to append first, so that a line which a kill cut short spoils no other."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                file.seek(-1, os.SEEK_END)
                return "" if file.read() == b"\n" else "\n"
    return ""

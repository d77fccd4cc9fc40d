"""One writer at a time for a model file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rillet.errors import ModelFileError
from rillet.learners.files.replacing import name_digest, remove_leftovers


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
        remove_leftovers(target)
        yield
    finally:
        lock.release()


def check_no_writer(path: Path) -> None:
    if _lock_beside(Path(os.path.realpath(path))).exists():
        with sole_writer(path):
            pass


def _lock_beside(target: Path) -> Path:
    """The model itself is replaced at each checkpoint, so it cannot hold the lock."""
    return target.with_name(f".rillet-{name_digest(target)}.lock")

"""Errors that name the model file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rillet.errors import ModelFileError

FilePath = str | os.PathLike[str]


@contextmanager
def naming(path: FilePath, verb: str, way_out: str) -> Iterator[Path]:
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

"""Bytes that are still being written: a service's pipe, and a file that grows."""

import io
import os
import select
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from rillet.running.stopping import StopSignals

_POLL_SECONDS = 0.1
# More than any pipe or socket holds.
_ALL_THAT_WAITS = 1 << 23
_SECONDS_TO_END_A_LINE = 1.0
_BYTES_COMPARED = 256
_MOST_POLLS = 10


def is_ready(file: Any, seconds: float) -> bool:
    """Whether a pipe has bytes, or has ended, within that time. Windows cannot tell."""
    with suppress(OSError, ValueError):
        return bool(select.select([file], [], [], seconds)[0])
    return False


def is_true_pipe(file: Any) -> bool:
    """Whether what it holds would be gone with the process, and can be waited for."""
    with suppress(OSError, ValueError):
        return os.name == "posix" and not stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    return False


class Pipe(io.RawIOBase):
    """After a signal it gives what has been sent already, and then ends."""

    def __init__(self, descriptor: int, stop: StopSignals) -> None:
        self._descriptor, self._stop = descriptor, stop
        self._rest: io.BytesIO | None = None
        self._ends_a_line = True
        stop.leave_to_the_input()

    @property
    def was_stopped(self) -> bool:
        return self._rest is not None

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def readinto(self, buffer: Any) -> int:
        while self._rest is None:
            if self._stop.number is not None:
                self._rest = io.BytesIO(self._last_bytes())
            elif is_ready(self, _POLL_SECONDS):
                data = self._next(len(buffer))
                buffer[: len(data)] = data
                return len(data)
        return self._rest.readinto(buffer)

    def _next(self, most: int) -> bytes:
        data = os.read(self._descriptor, most)
        self._ends_a_line = not data or data.endswith((b"\n", b"\r"))
        return data

    def _last_bytes(self) -> bytes:
        data = bytearray(self._next(_ALL_THAT_WAITS) if is_ready(self, 0) else b"")
        # No further than the line's end, so that whoever reads next starts with a whole row.
        deadline = time.monotonic() + _SECONDS_TO_END_A_LINE
        while not self._ends_a_line and (left := deadline - time.monotonic()) > 0:
            data += self._next(1) if is_ready(self, left) else b""
        # From now on the sender is told that nothing reads, where it would lose its rows.
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), self._descriptor)
        return bytes(data)


class GrowingFile(io.RawIOBase):
    """It ends only once the path leads to another file, or the file has started again."""

    def __init__(self, path: Path, file: Any) -> None:
        self._path, self._file = path, file
        self._latest = b""

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return int(self._file.tell())

    def has_more(self) -> bool:
        return os.fstat(self._file.fileno()).st_size > self.tell()

    def readinto(self, buffer: Any) -> int:
        while True:
            is_replaced = self._is_replaced()  # Before reading, so that its last rows are not lost.
            # A file that was emptied may have grown past its old length since. One read has both
            # the old end and the new bytes, so that they are of the same file.
            self._file.seek(self.tell() - len(self._latest))
            both = self._file.read(len(self._latest) + len(buffer))
            if not both.startswith(self._latest):
                return 0
            data, self._latest = both[len(self._latest) :], both[-_BYTES_COMPARED:]
            if data or is_replaced:
                buffer[: len(data)] = data
                return len(data)
            time.sleep(_POLL_SECONDS)

    def _is_replaced(self) -> bool:
        """A logger may go on writing to the old file until it has begun the new one."""
        with suppress(OSError):
            named = self._path.stat()
            return named.st_size > 0 and not os.path.samestat(named, os.fstat(self._file.fileno()))
        return False


def wait_until_steady(path: Path) -> None:
    """A file that is being saved again must be whole to be known. A busy log is never steady."""
    size = -1
    with suppress(OSError):
        for _ in range(_MOST_POLLS):
            if size == (size := path.stat().st_size):
                return
            time.sleep(3 * _POLL_SECONDS)

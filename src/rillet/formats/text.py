"""From a file's bytes, compressed or not, to blocks of whole lines."""

import codecs
import math
import select
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes, is_binary

from rillet.errors import StreamError
from rillet.formats import compression
from rillet.limits import MAX_ROW_CHARACTERS

BLOCK_CHARACTERS = 1 << 20

_ENCODING_REMARKS = {"utf_8": (), "utf_16": ("UTF-16",), "cp1252": ("Windows-1252",)}
_READ_BYTES = 1 << 16
_POURING_BYTES = 4096
_POURING_SECONDS = 0.002


class TextReader:
    """The lines of a file, or of standard input if the path is None.

    Attributes
    ----------
    line : int
        The number of the next line.
    is_pipe : bool
        Whether the text can be read only once, and may be slow to come.
    remarks : tuple of str
        The encoding's name, unless it is UTF-8.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.line = 1
        self._ended = self._is_pouring = False
        self._taken_since_row = 0
        self._failure: str | None = None
        with ExitStack() as resources:
            try:
                self.is_pipe = path is None or not path.is_file()
                self._size = 0 if path is None else path.stat().st_size
                self._file: Any = (
                    sys.stdin.buffer if path is None else resources.enter_context(path.open("rb"))
                )
            except IsADirectoryError:
                raise StreamError("this is a directory. Name a file of rows.") from None
            except OSError as error:
                raise StreamError(f"cannot open the file: {error.strerror}.") from None
            try:
                self._read = compression.unpacked(self._file, resources)
            except StreamError:
                raise
            except compression.ZIP_DAMAGE as error:
                raise StreamError(compression.damaged(error)) from None
            head = self._next_bytes()
            while not self._ended and len(head) < BLOCK_CHARACTERS:
                if self.is_pipe and (b"\n" in head or b"\r" in head):
                    break
                head += self._next_bytes()
            compression.check_is_not_binary(head)
            encoding = _encoding(head, whole=self._ended and not self._failure)
            self.remarks: tuple[str, ...] = _ENCODING_REMARKS[encoding]
            # Escapes keep bytes that do not fit the encoding distinct from each other.
            self._decoder = codecs.getincrementaldecoder(encoding)("backslashreplace")
            self._ended_in_return = False
            self._text = self._decoded(head).removeprefix("\ufeff")
            self.close = resources.pop_all().close

    def take(self, size: int = BLOCK_CHARACTERS) -> str:
        """About ``size`` characters of whole lines, or those that a pipe has; "" at the end."""
        if self._taken_since_row > 2 * MAX_ROW_CHARACTERS:
            raise StreamError(
                f"line {self.line}: no row has come in {2 * MAX_ROW_CHARACTERS:,} characters, "
                "which is the limit. Remove the blank lines or comments."
            )
        parts, length, has_line = [self._text], len(self._text), "\n" in self._text
        while not self._ended and not (has_line and (length >= size or self._has_paused())):
            if not has_line and length > MAX_ROW_CHARACTERS:
                raise StreamError(
                    f"line {self.line} is over the limit of {MAX_ROW_CHARACTERS:,} characters. "
                    "Put each row on its own line."
                )
            parts.append(self._decoded(self._next_bytes()))
            length += len(parts[-1])
            has_line = has_line or "\n" in parts[-1]
        text = "".join(parts)
        if self._failure and not has_line:
            raise StreamError(f"line {self.line}: {self._failure}")
        if self._ended and not self._failure and text and not text.endswith("\n"):
            text += "\n"
        end = text.rfind("\n") + 1
        self._text = text[end:]
        self.line += text.count("\n")
        self._taken_since_row += end
        return text[:end]

    def note_row(self) -> None:
        """What was taken held a row. Text that never does is refused, since it may not end."""
        self._taken_since_row = 0

    def put_back(self, lines: str) -> None:
        """Return the end of what was taken, to be taken again."""
        self._text = lines + self._text
        self.line -= lines.count("\n")
        self._taken_since_row -= len(lines)

    def progress(self) -> float | None:
        if self.is_pipe:
            return None
        return 1.0 if self._ended else min(1.0, int(self._file.tell()) / max(1, self._size))

    def _decoded(self, data: bytes) -> str:
        """io's newline decoder would hold a live row that ends in CR until the next one came."""
        if not (text := self._decoder.decode(data, self._ended)):
            return text
        rest = text.removeprefix("\n") if self._ended_in_return else text
        self._ended_in_return = text.endswith("\r")
        return rest.replace("\r\n", "\n").replace("\r", "\n") if "\r" in rest else rest

    def _has_paused(self) -> bool:
        """Whether a pipe has no more for now. Rows that pour in are cheaper in large blocks."""
        if self.is_pipe and self._is_pouring:
            with suppress(OSError, ValueError):  # Windows cannot ask this of a pipe.
                return not select.select([self._file], [], [], _POURING_SECONDS)[0]
        return self.is_pipe

    def _next_bytes(self) -> bytes:
        try:
            data = self._read(_READ_BYTES)
        except compression.DAMAGE as error:
            # The lines before the damage are good, and may be all that is wanted.
            data, self._failure = b"", compression.damaged(error)
        self._ended, self._is_pouring = not data, len(data) >= _POURING_BYTES
        return data


def _encoding(head: bytes, *, whole: bool) -> str:
    if not whole:
        # Cut at a line end and an even length, so that no character is split.
        end = max(head.rfind(b"\n"), head.rfind(b"\r"))
        head = head[: end + end % 2] if end > 0 else head
    among: dict[str, Any] = {"cp_isolation": [*_ENCODING_REMARKS], "preemptive_behaviour": False}
    # Rows are not prose: judged as such, UTF-8 that is rich in ° or ± passes for Windows-1252. So
    # it is given one character to judge by, and the first encoding that fits every byte wins.
    best = from_bytes(head, steps=1, chunk_size=1, threshold=math.inf, **among).best()
    # Other alphabets fit Windows-1252 too, as nonsense.
    is_nonsense = best and best.encoding == "cp1252" and is_binary(head, threshold=1.0, **among)
    # A serial line may drop a few zeros into text, but a binary file is full of them.
    start = str(best)[:1024]
    if best is None or is_nonsense or start.count("\0") > max(2, len(start) // 8):
        raise StreamError(
            "this is not text in UTF-8, UTF-16 or Windows-1252. "
            "Save the data as CSV, JSON Lines, ARFF, Parquet or xlsx."
        )
    return best.encoding

"""From a file's bytes, compressed or not, to blocks of whole lines."""

import codecs
import math
import sys
import time
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa
from charset_normalizer import from_bytes, is_binary

from rillet._native.core import occurrences
from rillet.errors import RilletWarning, StreamError
from rillet.formats import compression
from rillet.formats.live import GrowingFile, Pipe, is_ready, is_true_pipe
from rillet.limits import MAX_ROW_CHARACTERS
from rillet.running.stopping import StopSignals

BLOCK_CHARACTERS = 1 << 20

_ENCODING_REMARKS = {"utf_8": (), "utf_16": ("UTF-16",), "cp1252": ("Windows-1252",)}
_READ_BYTES = 1 << 16
# Each block has a fixed cost, so those of a file with long lines are larger.
_ROWS_WORTH_A_BLOCK, _MOST_BLOCKS_IN_ONE = 1 << 14, 3
_BYTES_THAT_TELL_A_FILE = 1 << 14
_POURING_BYTES = 4096
_POURING_SECONDS = 0.002
_LOOKING_AHEAD_SECONDS = 1.0


class TextReader:
    """The lines of a file, or of standard input if the path is None.

    ``follows`` and ``stop`` are as in `ReadOptions`. It ``waits`` at the end of a file.

    Attributes
    ----------
    line : int
        The number of the next line.
    is_pipe : bool
        Whether the text can be read only once, and may be slow to come.
    remarks : tuple of str
        The encoding's name, unless it is UTF-8.
    is_compressed : bool
    first_bytes : bytes
    characters : int
        How many have been decoded.
    """

    def __init__(
        self,
        path: Path | None,
        *,
        follows: bool = False,
        waits: bool = False,
        stop: StopSignals | None = None,
    ) -> None:
        self.path = path
        self.line, self.characters = 1, 0
        self._ended = self._is_pouring = self._lacks_line_end = False
        self._patience = _LOOKING_AHEAD_SECONDS
        self._live: Pipe | GrowingFile | None = None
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
            self._holds_back = follows and not self.is_pipe
            if stop and self.is_pipe and is_true_pipe(self._file):
                self._live = Pipe(self._file.fileno(), stop)
                pa.enable_signal_handlers(False)  # It would drop the block that it is parsing.
            elif path and waits:
                self._live = GrowingFile(path, resources.enter_context(path.open("rb", 0)))
            try:
                self._read, self.is_compressed = compression.unpacked(
                    self._live or self._file, resources
                )
            except StreamError:
                raise
            except compression.ZIP_DAMAGE as error:
                raise StreamError(compression.damaged(error)) from None
            head = self._next_bytes()
            while not self._ended and len(head) < BLOCK_CHARACTERS:
                is_live = self.is_pipe or (waits and self._has_paused())
                if is_live and (b"\n" in head or b"\r" in head):
                    break
                head += self._next_bytes()
            compression.check_is_not_binary(head)
            self.first_bytes = head[:_BYTES_THAT_TELL_A_FILE]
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
        # What a service has taken from a pipe it must answer before it can stop.
        size = size // 2 if isinstance(self._live, Pipe) else size
        if self.line > 1 and not (self.is_pipe or self._live):
            for_enough_rows = self.characters // self.line * _ROWS_WORTH_A_BLOCK
            size = max(size, min(for_enough_rows, _MOST_BLOCKS_IN_ONE * BLOCK_CHARACTERS))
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
            text = self._with_last_line(text)
        end = text.rfind("\n") + 1
        if self._lacks_line_end:  # That line comes alone, so that its row can be told.
            end = text.rfind("\n", 0, -1) + 1 or end
        taken, self._text = text[:end], text[end:]
        self.line += occurrences(taken, "\n")
        self._taken_since_row += end
        return taken

    @property
    def took_cut_line(self) -> bool:
        """Whether the latest line to be taken was the last, and had no end."""
        return self._lacks_line_end and not self._text

    def has_more(self) -> bool:
        """Whether `take` would come back at once. All the waiting for that is brief."""
        if self._ended or "\n" in self._text:
            return True
        began = time.monotonic()
        is_there = is_ready(self._file, max(self._patience, 0))
        self._patience -= time.monotonic() - began
        return is_there

    def note_row(self) -> None:
        """What was taken held a row. Text that never does is refused, since it may not end."""
        self._taken_since_row = 0

    def put_back(self, lines: str) -> None:
        """Return the end of what was taken, to be taken again."""
        self._text = lines + self._text
        self.line -= lines.count("\n")
        self._taken_since_row -= len(lines)

    def progress(self) -> float | None:
        if self.is_pipe or self._live:
            return None
        return 1.0 if self._ended else min(1.0, int(self._file.tell()) / max(1, self._size))

    def _with_last_line(self, text: str) -> str:
        whole, end, last = text.rpartition("\n")
        if self._was_stopped():
            warnings.warn(
                f"The pipe was stopped in the middle of a line, so {last[:40]!r} is not read.",
                RilletWarning,
                stacklevel=2,
            )
        elif not self._holds_back:
            self._lacks_line_end = True
            return text + "\n"
        return whole + end

    def _was_stopped(self) -> bool:
        return isinstance(self._live, Pipe) and self._live.was_stopped

    def _decoded(self, data: bytes) -> str:
        """io's newline decoder would hold a live row that ends in CR until the next one came."""
        if not (text := self._decoder.decode(data, self._ended)):
            return text
        self.characters += len(text)
        rest = text.removeprefix("\n") if self._ended_in_return else text
        self._ended_in_return = text.endswith("\r")
        return rest.replace("\r\n", "\n").replace("\r", "\n") if "\r" in rest else rest

    def _has_paused(self) -> bool:
        """Whether a pipe has no more for now. Rows that pour in are cheaper in large blocks."""
        if isinstance(self._live, GrowingFile):
            return not self._live.has_more()
        return self.is_pipe and not (self._is_pouring and is_ready(self._file, _POURING_SECONDS))

    def _next_bytes(self) -> bytes:
        try:
            data = self._read(_READ_BYTES)
        except compression.DAMAGE as error:
            # The lines before the damage are good, and may be all that is wanted.
            data, self._failure = b"", None if self._was_stopped() else compression.damaged(error)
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

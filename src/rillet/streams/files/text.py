"""From a file's bytes, compressed or not, to blocks of whole lines."""

import bz2
import codecs
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import charset_normalizer
import pyarrow as pa

from rillet.errors import StreamError
from rillet.limits import MAX_ROW_CHARACTERS

BLOCK_CHARACTERS = 1 << 20

_READ_BYTES = 1 << 16
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


class TextReader:
    """The lines of a file, or of standard input if the path is None.

    Attributes
    ----------
    line : int
        The number of the next line.
    is_pipe : bool
        Whether the text can be read only once, and may be slow to come.
    """

    def __init__(self, path: Path | None) -> None:
        self.line = 1
        self._text = ""
        self._ended = False
        self._failure: str | None = None
        with ExitStack() as resources:
            try:
                self.is_pipe = path is None or not path.is_file()
                self._size = 0 if path is None else path.stat().st_size
                self._file: Any = (
                    sys.stdin.buffer if path is None else resources.enter_context(path.open("rb"))
                )
            except IsADirectoryError:
                raise StreamError("this is a directory. Name a CSV or ARFF file.") from None
            except OSError as error:
                raise StreamError(f"cannot open the file: {error.strerror}.") from None
            try:
                self._read = _decompressed(self._file, resources)
            except (*_DAMAGE, RuntimeError) as error:  # zipfile raises that for a password.
                raise StreamError(_damaged(error)) from None
            head = self._next_bytes()
            while not self._ended and len(head) < BLOCK_CHARACTERS:
                if self.is_pipe and b"\n" in head:
                    break
                head += self._next_bytes()
            self.encoding = _encoding(head, whole=self._ended and not self._failure)
            # Escapes keep bytes that do not fit the encoding distinct from each other.
            decoder = codecs.getincrementaldecoder(self.encoding)("backslashreplace")
            self._decoder = io.IncrementalNewlineDecoder(decoder, translate=True)
            self._text = self._decoder.decode(head, self._ended).removeprefix("\ufeff")
            self.close = resources.pop_all().close

    def take(self, size: int = BLOCK_CHARACTERS) -> str:
        """About ``size`` characters of whole lines, or those that a pipe has; "" at the end."""
        parts, length, has_line = [self._text], len(self._text), "\n" in self._text
        while not self._ended and not (has_line and (self.is_pipe or length >= size)):
            if not has_line and length > MAX_ROW_CHARACTERS:
                raise StreamError(
                    f"line {self.line} is over the limit of {MAX_ROW_CHARACTERS:,} characters. "
                    "Put each row on its own line."
                )
            parts.append(self._decoder.decode(self._next_bytes(), self._ended))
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
        return text[:end]

    def put_back(self, lines: str) -> None:
        """Return the end of what was taken, to be taken again."""
        self._text = lines + self._text
        self.line -= lines.count("\n")

    def progress(self) -> float | None:
        if self.is_pipe:
            return None
        return 1.0 if self._ended else min(1.0, int(self._file.tell()) / max(1, self._size))

    def _next_bytes(self) -> bytes:
        try:
            data = self._read(_READ_BYTES)
        except _DAMAGE as error:
            # The lines before the damage are good, and may be all that is wanted.
            data, self._failure = b"", _damaged(error)
        self._ended = not data
        return data


def _damaged(error: Exception) -> str:
    return f"the file is damaged or cut short ({error}). Copy or compress it again."


def _decompressed(file: Any, resources: ExitStack) -> Callable[[int], bytes]:
    """A function that reads the content. The first bytes tell the format; a pipe has no name."""
    if not hasattr(file, "peek"):
        file = io.BufferedReader(file)
        resources.callback(file.detach)
    magic = file.peek(10)
    if magic.startswith(b"\x1f\x8b"):
        return resources.enter_context(gzip.GzipFile(fileobj=file)).read1
    if magic.startswith(b"BZh") and magic[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        return resources.enter_context(bz2.BZ2File(file)).read1
    if magic.startswith(b"\xfd7zXZ"):
        return resources.enter_context(lzma.LZMAFile(file)).read1
    if magic.startswith(b"\x28\xb5\x2f\xfd"):
        file = resources.enter_context(pa.CompressedInputStream(file, "zstd"))
        return lambda size: bytes(file.read(size))
    if magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        if not file.seekable():
            raise StreamError("a zip archive cannot be read from a pipe. Name the file instead.")
        archive = resources.enter_context(zipfile.ZipFile(file))
        file = resources.enter_context(archive.open(_only_member(archive)))
    return lambda size: bytes(file.read1(size))


def _only_member(archive: zipfile.ZipFile) -> str:
    names = [n for n in archive.namelist() if not n.endswith("/") and not n.startswith("__MACOSX/")]
    if "xl/workbook.xml" in names:
        raise StreamError("this is an Excel workbook. Save the sheet as CSV.")
    if len(names) != 1:
        raise StreamError(f"the archive holds {len(names)} files, not one. Unpack the one to read.")
    return names[0]


def _encoding(head: bytes, *, whole: bool) -> str:
    if not whole:
        # Cut at a line end and an even length, so that no character is split.
        end = max(head.rfind(b"\n"), head.rfind(b"\r"))
        head = head[: end + end % 2] if end > 0 else head
    matches = charset_normalizer.from_bytes(
        head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0, preemptive_behaviour=False
    )
    possible = {name for match in matches for name in match.could_be_from_charset}
    for encoding in ("utf_16", "utf_8", "cp1252"):
        if encoding in possible and head[:1024].decode(encoding, "ignore").count("\0") < 3:
            return encoding
    raise StreamError(
        "this is not text in UTF-8, UTF-16 or Windows-1252. Save the data as CSV or ARFF."
    )

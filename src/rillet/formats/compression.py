"""The bytes inside a file that may be compressed."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import pyarrow as pa

from rillet.errors import StreamError

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
PARQUET_MAGIC = b"PAR1\x15"
SOUND_MAGIC = re.compile(rb"(?:RIF[FX]|RF64)....WAVE|fLaC[\0\x80]", re.DOTALL)
WORKBOOK_PART = "xl/workbook.xml"
# What unpacking raises for a file that is not whole, or that claims a huge dictionary.
DAMAGE = (
    *(OSError, EOFError, MemoryError, UnicodeDecodeError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException),
)
# zipfile raises these too: for a password, an unknown method or an absurd offset.
ZIP_DAMAGE = (*DAMAGE, RuntimeError, ValueError, OverflowError)

_OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"


def damaged(error: BaseException) -> str:
    cause = str(error).strip().partition("\n")[0][:120] or type(error).__name__
    return f"the file is damaged or cut short ({cause}). Copy or save it again."


def unpacked(file: Any, resources: ExitStack) -> tuple[Callable[[int], bytes], bool]:
    """A function that reads the content, and whether that is compressed."""
    if not hasattr(file, "peek"):
        file = io.BufferedReader(file)
        resources.callback(file.detach)
    read = _unpacking(file, resources)
    return read or file.read1, read is not None


def _unpacking(file: Any, resources: ExitStack) -> Callable[[int], bytes] | None:
    """The first bytes tell the format, since a pipe has no name."""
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
    if magic.startswith(ZIP_MAGIC):
        if not file.seekable():
            raise StreamError(
                "a zip archive or a workbook cannot be read from a pipe. Name the file instead."
            )
        archive = resources.enter_context(zipfile.ZipFile(file))
        file = resources.enter_context(archive.open(_only_member(archive)))
        return lambda size: bytes(file.read1(size))
    return None


def check_is_not_binary(content: bytes) -> None:
    """Name the formats that people may bring, and that cannot be read as a run of bytes."""
    if content.startswith((PARQUET_MAGIC, *ZIP_MAGIC)):
        raise StreamError(
            "Parquet and workbooks cannot be read from a pipe or an archive. "
            "Name the unpacked file instead."
        )
    if SOUND_MAGIC.match(content):
        raise StreamError(
            "a sound file cannot be read from a pipe or an archive. Name the unpacked file instead."
        )
    if content.startswith(_OLD_OFFICE_MAGIC):
        raise StreamError(
            "this is an .xls workbook, or one with a password. Save it as plain .xlsx or CSV."
        )


def _only_member(archive: zipfile.ZipFile) -> str:
    names = [n for n in archive.namelist() if not n.endswith("/") and not n.startswith("__MACOSX/")]
    if WORKBOOK_PART in names:
        raise StreamError("a workbook cannot be read from standard input. Name the file instead.")
    if "content.xml" in names or "xl/workbook.bin" in names:
        raise StreamError("this is an .ods or .xlsb workbook. Save it as .xlsx or CSV.")
    if len(names) != 1:
        raise StreamError(f"the archive holds {len(names)} files, not one. Unpack the one to read.")
    return names[0]

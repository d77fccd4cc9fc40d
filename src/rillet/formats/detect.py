"""Files and pipes, whose content tells their format. Importing this loads PyArrow."""

import os
import re
import zipfile
from contextlib import suppress
from pathlib import Path

from rillet.errors import NoRows, StreamError
from rillet.formats import ReadOptions, Source
from rillet.formats.arff import ARFF_START, DATA_LINE, ArffSource
from rillet.formats.compression import (
    PARQUET_MAGIC,
    SOUND_MAGIC,
    WORKBOOK_PART,
    ZIP_DAMAGE,
    ZIP_MAGIC,
)
from rillet.formats.csv import CsvSource, shows_header
from rillet.formats.jsonl import JSON_DOCUMENT, JSON_START, JsonLinesSource, shows_features
from rillet.formats.pairs import PairsSource, has_pairs
from rillet.formats.text import TextReader
from rillet.limits import MAX_ROW_CHARACTERS, SAMPLE_ROWS

# An ARFF file may start with any number of them.
_ONLY_COMMENTS = re.compile(r"(?>\s++|%.*+)*+")
_LIBSVM = re.compile(
    r"(?>\s++|#.*+)*+[-+]?[\d.,]++(?: qid:\d++)?(?>[ \t]++\d++:[-+]?[\d.]++(?:[eE][-+]?\d++)?)++"
    r"[ \t]*+(?:#.*+)?\n"
)


def open_file(path: Path | None, options: ReadOptions) -> Source:
    """A file or a folder, or standard input if the path is None."""
    if path and path.is_dir():
        from rillet.formats.folder import FolderSource

        return FolderSource(Path(os.path.abspath(path)), options, _open_one)  # noqa: PTH100
    source = _open_one(path and path.absolute(), options)
    source.files = [Path(os.path.abspath(path))] if path and not source.is_pipe else []  # noqa: PTH100
    return source


def _open_one(path: Path | None, options: ReadOptions) -> Source:
    magic = _first_bytes(path) if path else b""
    if path and SOUND_MAGIC.match(magic):
        from rillet.formats.wav import WavSource

        return WavSource(path, options)
    if path and magic.startswith(PARQUET_MAGIC):
        from rillet.formats.parquet import ParquetSource

        return ParquetSource(path, options)
    if path and magic.startswith(ZIP_MAGIC) and _is_workbook(path):
        from rillet.formats.xlsx import XlsxSource

        return XlsxSource(path, options)
    reader = TextReader(path, follows=options.follows, stop=options.stop)
    try:
        return _open_text(reader, options)
    except BaseException:
        reader.close()
        raise


def _first_bytes(path: Path) -> bytes:
    with suppress(OSError):  # The text reader says what is wrong.
        if path.is_file():
            with path.open("rb") as file:
                return file.read(12)
    return b""


def _is_workbook(path: Path) -> bool:
    with suppress(*ZIP_DAMAGE), zipfile.ZipFile(path) as archive:
        return WORKBOOK_PART in archive.namelist()
    return False


def _open_text(reader: TextReader, options: ReadOptions) -> Source:
    """Waits for no more of a pipe than its first row."""
    head = ""
    while len(head) <= MAX_ROW_CHARACTERS and not _shows_format(head, options, reader.is_pipe):
        if not (block := reader.take()):
            break
        head += block
    if not head.strip():
        if len(head) > MAX_ROW_CHARACTERS:
            raise StreamError(
                f"it starts with over {MAX_ROW_CHARACTERS:,} blank characters, which is the limit. "
                "Remove them."
            )
        raise NoRows("there is nothing to read: it is empty. Give a header and some rows.")
    reader.put_back(head)
    if ARFF_START.match(head):
        return ArffSource(reader, head, options)
    if JSON_DOCUMENT.match(head):
        raise StreamError(
            "this is a JSON array or indented JSON, not JSON Lines. Put each row's object on a "
            "line of its own, as jq -c does."
        )
    if JSON_START.match(head):
        return JsonLinesSource(reader, head, options)
    if (first := _LIBSVM.match(head)) and re.search(r"\s[01]:|:.*:|:-?\d*\.", first[0]):
        raise StreamError(
            "this is the LIBSVM (SVMlight) format, which cannot be read. Save it as CSV, or as "
            "sparse ARFF."
        )
    if has_pairs(head):
        return PairsSource(reader, head, options)
    return CsvSource(reader, head, options)


def _shows_format(head: str, options: ReadOptions, is_pipe: bool) -> bool:
    if not head.strip():
        return False
    if ARFF_START.match(head):
        return DATA_LINE.search(head) is not None
    if has_pairs(head):
        return is_pipe or head.count("\n") >= SAMPLE_ROWS
    if JSON_START.match(head):
        return head.count("\n") >= SAMPLE_ROWS or (is_pipe and shows_features(head, options))
    return shows_header(head, options) and not _ONLY_COMMENTS.fullmatch(head)

"""A file or a pipe as a source of tables."""

import re
import weakref
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pyarrow as pa

from rillet.errors import StreamError
from rillet.limits import MAX_ROW_CHARACTERS, SAMPLE_ROWS
from rillet.rows.columns import Table
from rillet.streams.files.arff import ARFF_START, DATA_LINE, read_arff_header
from rillet.streams.files.csv_header import check_header_is_not_data, read_csv_header
from rillet.streams.files.delimited import Format, read_tables
from rillet.streams.files.text import TextReader
from rillet.streams.source import ReadOptions, Source

_ENCODING_NAMES = {"utf_16": "UTF-16", "cp1252": "Windows-1252"}
_NOT_A_COMMENT = re.compile(r"^[ \t]*[^%\s]", re.MULTILINE)


class FileSource(Source):
    """A CSV or ARFF file, or standard input if the path is None."""

    def __init__(self, path: Path | None, options: ReadOptions) -> None:
        self._path = None if path is None else path.absolute()
        reader = TextReader(path)
        self._close = weakref.finalize(self, reader.close)
        self._started: Iterator[Table] | None = None
        try:
            self._format = form = _read_header(reader, options)
            tables = read_tables(reader, form)
            first = next(tables, None)
            if first is None:
                other_way = "" if form.declared else " or, if that line is data, pass --no-header"
                raise StreamError(f"there is a header but no rows. Add rows{other_way}.")
            if reader.is_pipe:
                self.sample, self._started = first.slice(0, 1), chain([first], tables)
            else:
                self.sample = _sample(first, tables)
            if options.header and not form.declared:
                check_header_is_not_data(self.sample)
        except BaseException:
            self._close()
            raise
        if not reader.is_pipe:
            self._close()
        self._is_pipe = reader.is_pipe
        self.can_read_ahead = not reader.is_pipe
        self._progress: float | None = None if reader.is_pipe else 0.0
        self.notations = form.notations
        self.semicolons = form.delimiter == ";"
        encoding = _ENCODING_NAMES.get(reader.encoding)
        self.remarks = (encoding, *form.remarks) if encoding else form.remarks

    def tables(self) -> Iterator[Table]:
        if not self._is_pipe:
            with closing(TextReader(self._path)) as reader:
                for table in read_tables(reader, self._format):
                    self._progress = reader.progress()
                    yield table
            return
        tables, self._started = self._started, None
        if tables is None:
            raise StreamError("a pipe can be read only once. Save the rows to a file.")
        with closing(self):
            yield from tables

    def progress(self) -> float | None:
        return self._progress

    def close(self) -> None:
        self._started = None
        self._close()


def _read_header(reader: TextReader, options: ReadOptions) -> Format:
    """Waits for no more of a pipe than its first row, and leaves the reader at the start."""
    head = ""
    while len(head) <= MAX_ROW_CHARACTERS and not _shows_format(head, options.header):
        if not (block := reader.take()):
            break
        head += block
    reader.put_back(head)
    if not head.strip():
        raise StreamError("there is nothing to read: it is empty. Give a header and some rows.")
    if ARFF_START.match(head):
        return read_arff_header(head)
    if re.match(r'\s*(?:\[\s*)?\{\s*"', head):
        raise StreamError("this looks like JSON. Save the data as CSV or ARFF.")
    return read_csv_header(head, options)


def _shows_format(head: str, has_header: bool) -> bool:
    if ARFF_START.match(head):
        return DATA_LINE.search(head) is not None
    lines = _NOT_A_COMMENT.finditer(head)
    return all(next(lines, None) for _ in range(1 + has_header))


def _sample(first: Table, rest: Iterator[Table]) -> Table:
    parts = [first]
    try:
        while sum(part.rows for part in parts) < SAMPLE_ROWS and (part := next(rest, None)):
            parts.append(part)
    except StreamError:
        pass  # It is raised if that row is reached.
    if len(parts) == 1:
        return first.slice(0, SAMPLE_ROWS)

    def place(row: int) -> str:
        for part in parts:
            if row < part.rows:
                break
            row -= part.rows
        return part.place(row)

    pieces = zip(*(part.columns for part in parts), strict=True)
    columns = [pa.concat_arrays(piece) for piece in pieces]
    return replace(first, columns=columns, rows=len(columns[0]), place=place).slice(0, SAMPLE_ROWS)

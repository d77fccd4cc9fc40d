"""From blocks of delimited text to tables of text columns."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from rillet.errors import StreamError
from rillet.limits import MAX_ROW_CHARACTERS
from rillet.rows.columns import Column, Table
from rillet.rows.notation import Notation
from rillet.schema import Feature
from rillet.streams.description import counted
from rillet.streams.files.text import BLOCK_CHARACTERS, TextReader

# Each column of a block has a fixed cost, so a wide file needs larger blocks.
_CHARACTERS_PER_COLUMN = 1_024


@dataclass(frozen=True)
class Format:
    """What the top of a file says about its rows.

    Attributes
    ----------
    first_line
        The number of the line after the header.
    padding
        The number of empty fields at the end of a typical row.
    to_csv
        Rewrites a block of lines, given its first line's number, line for line.
        Returns the error that stopped it, if any, with the lines before that.
    """

    names: tuple[str, ...]
    first_line: int
    delimiter: str = ","
    padding: int = 0
    declared: dict[str, Feature] = field(default_factory=dict)
    notations: Mapping[str, Notation] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    to_csv: Callable[[str, int], tuple[str, StreamError | None]] | None = None


def read_tables(reader: TextReader, form: Format) -> Iterator[Table]:
    """The rows after the header. Those before a bad line are yielded before its error."""
    size = max(BLOCK_CHARACTERS, _CHARACTERS_PER_COLUMN * len(form.names))
    unfinished = ""
    while True:
        line = reader.line - unfinished.count("\n")
        block = reader.take(size)
        if unfinished and (not block or len(unfinished) > MAX_ROW_CHARACTERS):
            raise StreamError(
                f"line {line}: a quote opens and is never closed. "
                'Close it, and write a quote inside quotes as "".'
            )
        if not block:
            return
        while line < form.first_line and block:
            line, block = line + 1, block.partition("\n")[2]
        block, error = form.to_csv(block, line) if form.to_csv else (unfinished + block, None)
        end = _end_of_last_row(block, form.delimiter)
        block, unfinished = block[:end], block[end:]
        yield from _parse(block, line, form)
        if error:
            raise error


def split_rows(text: str, line: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and fields of each row that is not blank."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    start = line
    try:
        for fields in reader:
            if any(map(str.strip, fields)):
                yield start, fields
            start = line + reader.line_num
    except csv.Error as error:
        raise StreamError(f"line {start}: {error}. Check for a quote that is not closed.") from None


def _end_of_last_row(block: str, delimiter: str) -> int:
    """A block may end inside a quoted field that spans lines."""
    if '"' not in block:
        return len(block)
    mark = re.escape(delimiter)
    opening = rf'(?:(?<![^{mark}\n])|(?<={mark} ))"'
    row = rf'(?:[^"\n]++|{opening}(?:[^"]++|"")*+"|(?!{opening})")*+\n'
    rows = re.match(f"(?:{row})*+", block)
    assert rows is not None
    return rows.end()


def _parse(block: str, line: int, form: Format) -> Iterator[Table]:
    def place(row: int) -> str:
        return f"line {next(islice(split_rows(block, line, form.delimiter), row, None))[0]}"

    columns, error = _split_quickly(block, form), None
    if columns is None:
        columns, error = _split_carefully(block, line, form)
    if rows := len(columns[0]):
        yield Table(form.names, columns, rows, place, form.declared, from_text=True)
    if error:
        raise error


def _split_quickly(block: str, form: Format) -> list[Column] | None:
    """The columns, or None if the block has anything that PyArrow refuses or would misread."""
    mark = re.escape(form.delimiter)
    has_blank_row = re.search(rf'\n[ "]*{mark}[ "{mark}]*\n', "\n" + block)
    if has_blank_row or ('"' in block and f'{form.delimiter} "' in block):
        return None
    data = block.encode()
    width = len(form.names)
    keys = [str(position) for position in range(width + form.padding)]
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(data),
            pa.csv.ReadOptions(column_names=keys, use_threads=False, block_size=len(data) + 1),
            pa.csv.ParseOptions(delimiter=form.delimiter, newlines_in_values=True),
            pa.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=["", "?"],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [each.chunk(0) if each.num_chunks == 1 else each.combine_chunks() for each in table]
    if any(column.null_count < len(column) for column in columns[width:]):
        return None
    return columns[:width]


def _split_carefully(
    block: str, line: int, form: Format
) -> tuple[list[Column], StreamError | None]:
    width = len(form.names)
    rows, failure = [], None
    try:
        for number, fields in split_rows(block, line, form.delimiter):
            if len(fields) < width or any(map(str.strip, fields[width:])):
                raise StreamError(_ragged(number, len(fields), form))
            rows.append(fields)
    except StreamError as error:
        failure = error
    return [pa.array([row[p] for row in rows], pa.string()) for p in range(width)], failure


def _ragged(line: int, fields: int, form: Format) -> str:
    width = len(form.names)
    way_out = (
        f"It ends before column {form.names[fields]!r}. Add the missing fields, even if empty."
        if fields < width
        else f"It goes on after column {form.names[-1]!r}. "
        f"Put quotes around any value that contains {form.delimiter!r}."
    )
    return f"line {line} has {counted(fields, 'field')}, not {width:,}. {way_out}"

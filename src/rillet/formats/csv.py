"""CSV: its delimiter, its header, and its rows as columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rillet.errors import BadRow, StreamError
from rillet.formats import Piece, ReadOptions, Source
from rillet.formats.file_source import TextSource, gather_rows
from rillet.formats.header import ROWS_EXAMINED, Header, check_width, find_header
from rillet.formats.spacing import Spacing, find_spacing, shows_spacing
from rillet.formats.text import BLOCK_CHARACTERS, TextReader
from rillet.limits import MAX_COLUMNS, MAX_FIELD_CHARACTERS, MAX_ROW_CHARACTERS
from rillet.rows.cells import is_number
from rillet.rows.table import DELIMITED_GAPS, Column, Table, arrow_numbers
from rillet.schema import Feature
from rillet.text import counted

_DELIMITER_REMARKS = {",": (), ";": ("semicolons",), "\t": ("tabs",), "|": ("pipes",)}
_MOST_TITLES = 10
# The sniffer's time grows with the square of a field's length, and a line's start shows enough.
_SNIFFED_PER_LINE = 2_048
_SNIFFED_IN_ALL = 32_768
# Each column of a block has a fixed cost, so a wide file needs larger blocks.
_CHARACTERS_PER_COLUMN = 1_024
# A block whose numbers are not plain is split twice, so the next ones are not tried.
_BLOCKS_AFTER_A_MESS = 64


class Lines(NamedTuple):
    """Whole lines, and the number of the first."""

    text: str
    first: int


class CsvSource(TextSource):
    """A file or a pipe whose first lines are ``head``."""

    def __init__(self, reader: TextReader, head: str, options: ReadOptions) -> None:
        self._spacing = _spacing_of(head, options)
        delimiter, header = _read_header(head, self._spacing, options, reader.is_pipe)
        impatient = (reader.is_pipe or options.follows) and options.skips_bad_rows
        self._quoting = _Quoting(header, delimiter, impatient=impatient)
        self._parser = RowParser(header, delimiter, parting="spaces" if self._spacing else "")
        self.semicolons = delimiter == ";"
        self.remarks = ("spaces",) if self._spacing else _DELIMITER_REMARKS[delimiter]
        self.remarks += header.remarks
        self.nameless = header.nameless
        super().__init__(reader, options, guessed_header=True)

    def _parse(self, reader: TextReader) -> Iterator[Piece]:
        blocks = self._parser.blocks(reader)
        if spacing := self._spacing:
            blocks = (Lines(spacing.with_tabs(text), first) for text, first in blocks)
        return self._parser.parse(self._quoting.whole_rows(blocks), self)


def shows_header(head: str, options: ReadOptions) -> bool:
    """Whether these lines reach the first row, so that no title can pass for the header."""
    wanted = 1 + options.header
    enough = wanted if len(options.stored.feature_names) == 1 else _MOST_TITLES
    if len(list(islice(re.finditer(r"\S.*", head), enough))) == enough:
        return True
    # The text may end inside quotes, and what they hold is no evidence.
    lines = re.findall(r"[^\n]+", re.sub(r'"[^"]*"?', "x", head))
    has_comments = any(line.startswith(("#", "%")) for line in lines)
    if has_comments and (lines[-1][0] in "#%" or not re.search(r"(?:^|[,;|\s])[-+]?\d", lines[-1])):
        return False  # The names may be among the comments, or below them.
    for mark in _DELIMITER_REMARKS:
        # Either may end with empty fields that the other lacks.
        shapes = ({line.count(mark), line.rstrip(f"{mark} ").count(mark)} for line in lines)
        counts = Counter(count for shape in shapes for count in shape if count)
        if max(counts.values(), default=0) >= wanted:
            return True
    return shows_spacing(_first_lines(head), has_header=options.header)


def split_rows(text: str, line: int, delimiter: str) -> Iterator[tuple[int, list[str] | BadRow]]:
    """The line number and fields of each row that is not blank."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    start = line
    while True:
        try:
            if (fields := next(reader, None)) is None:
                return
            if "".join(fields).strip():
                yield start, fields
        except csv.Error:
            too_long = f"a field is over the limit of {MAX_FIELD_CHARACTERS:,} characters"
            yield start, BadRow(f"line {start}: {too_long}. Shorten it, or close its quote.")
        start = line + reader.line_num


def _first_lines(head: str) -> list[str]:
    return head.split("\n", ROWS_EXAMINED)[:-1]


def _spacing_of(head: str, options: ReadOptions) -> Spacing | None:
    lines, stored = _first_lines(head), options.stored
    has_one_word = [not each.holds_numbers for each in stored.features or ()] == [True]
    if has_one_word and "spaces" not in stored.description.partition("; read with ")[2]:
        return None  # That column may come alone, with spaces in its values.
    # Very long lines show as much in fewer.
    ends = accumulate(map(len, lines), initial=0)
    lines = [line for line, end in zip(lines, ends, strict=False) if end < 16 * _SNIFFED_IN_ALL]
    return find_spacing(lines, has_header=options.header)


def _read_header(
    head: str, spacing: Spacing | None, options: ReadOptions, is_pipe: bool
) -> tuple[str, Header]:
    head = spacing.with_tabs(head) if spacing else head
    lines = _first_lines(head)
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_COLUMNS:
            check_width(1 + max(map(line.count, _DELIMITER_REMARKS)), f"line {number}")
    delimiter = "\t" if spacing else _sniff_delimiter(lines)
    top = list(islice(split_rows(head, 1, delimiter), ROWS_EXAMINED))
    if not top:
        raise StreamError("every field is empty. Give a header and at least one row.")
    if isinstance(top[0][1], BadRow):  # Any other is raised if that row is reached.
        raise top[0][1]
    rows = [(number, fields) for number, fields in top if not isinstance(fields, BadRow)]
    return delimiter, find_header(rows, options, unit="line", is_pipe=is_pipe)


def _sniff_delimiter(lines: list[str]) -> str:
    """CleverCSV's own `sniff` also guesses at quotes and escapes, and gives up on a tie."""
    sample = "\n".join(line[:_SNIFFED_PER_LINE] for line in lines if line.strip())
    sample = sample[:_SNIFFED_IN_ALL].replace("\0", "")  # Its parser refuses zeros.
    if sum(mark in sample for mark in _DELIMITER_REMARKS) < 2:
        return max(_DELIMITER_REMARKS, key=sample.count)  # No choice, so spare the 0.1 s import.

    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    dialects = {mark: SimpleDialect(mark, '"', "") for mark in _DELIMITER_REMARKS}
    scores = ConsistencyDetector().compute_consistency_scores(sample, list(dialects.values()))
    return max(dialects, key=lambda mark: scores[dialects[mark]].Q or 0)


@dataclass
class RowParser:
    """From the lines after a header to tables.

    The csv module says what a row means. PyArrow is several times as fast, but takes no padding
    before a quote and no rows of another width, so it splits only the blocks without them.
    Where their numbers are plain it converts those too, and `cells` would give the same values.
    ``parting`` is what the file has between its fields, if that was not the delimiter.
    """

    header: Header
    delimiter: str = ","
    declared: dict[str, Feature] = field(default_factory=dict)
    parting: str = ""
    _blocks_as_text: int = field(default=0, init=False)

    def blocks(self, reader: TextReader) -> Iterator[Lines]:
        """The text after the header. A block may end inside quotes."""
        size = max(BLOCK_CHARACTERS, _CHARACTERS_PER_COLUMN * len(self.header.names))
        line = reader.line
        while block := reader.take(min(size, 2 * MAX_ROW_CHARACTERS)):
            *skipped, block = block.split("\n", max(0, self.header.first_row - line))
            yield Lines(block, line + len(skipped))
            line = reader.line

    def parse(self, blocks: Iterable[Lines | BadRow], source: Source) -> Iterator[Piece]:
        """Each block must hold whole rows. The source's plain numbers may come converted."""
        for lines in blocks:
            if isinstance(lines, BadRow):
                yield lines
            elif lines.text.lstrip(f" \n{self.delimiter}"):
                yield from self._pieces_of(lines, source.plain_numbers)

    def _pieces_of(self, lines: Lines, plain_numbers: frozenset[str]) -> Iterator[Piece]:
        @cache
        def numbers() -> list[int]:
            return [number for number, _ in split_rows(*lines, self.delimiter)]

        columns = None
        if self._blocks_as_text:
            self._blocks_as_text -= 1
        elif plain_numbers and not (columns := self._with_numbers(lines.text, plain_numbers)):
            self._blocks_as_text = _BLOCKS_AFTER_A_MESS
        if (columns := columns or self._regular_columns(lines.text)) is None:
            rows = split_rows(*lines, self.delimiter)
            yield from gather_rows(((n, self._checked(n, row)) for n, row in rows), self._joined)
        elif len(columns[0]):
            yield self._table(columns, lambda row: f"line {numbers()[row]}")

    def _with_numbers(self, block: str, wanted: frozenset[str]) -> list[Column] | None:
        """None unless the wanted columns hold only finite numbers and gaps, as they mostly do."""
        names, margin = self.header.names, self.header.margin
        places = [at for at, name in enumerate(names) if name in wanted]
        # A header that comes again must fail to convert, since it is known by its text.
        doubtful = (name for name in names if is_number(name) or name in self.header.nameless)
        if len([*islice(doubtful, len(places))]) == len(places) or _may_have_a_long_line(block):
            return None
        if (columns := self._regular_columns(block, {margin + at for at in places})) is None:
            return None
        for at in places:
            gaps, columns[at] = columns[at].null_count, arrow_numbers(columns[at])
            if np.count_nonzero(np.isfinite(columns[at])) + gaps < len(columns[at]):
                return None
        return columns

    def _regular_columns(self, block: str, numeric: Collection[int] = ()) -> list[Column] | None:
        """None if the block has anything that PyArrow refuses or would misread."""
        mark, margin, end = re.escape(self.delimiter), self.header.margin, self.header.end
        # PyArrow drops a byte-order mark, and opens no quote after a space.
        has_quotes = '"' in block  # One character is far quicker to seek than two.
        if block[0] == "\ufeff" or (
            has_quotes and ' "' in block and re.search(rf'[\n{mark}] ++"', "\n" + block)
        ):
            return None
        data = block.encode()
        types = {
            str(at): pa.float64() if at in numeric else pa.string()
            for at in range(end + self.header.padding)
        }
        try:
            table = pa.csv.read_csv(
                pa.BufferReader(data),
                pa.csv.ReadOptions(
                    column_names=[*types], use_threads=False, block_size=len(data) + 1
                ),
                pa.csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True),
                pa.csv.ConvertOptions(
                    column_types=types,
                    null_values=DELIMITED_GAPS,
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        columns = [one.chunk(0) if one.num_chunks == 1 else one.combine_chunks() for one in table]
        if any(each.null_count < len(each) for each in columns[:margin] + columns[end:]):
            return None
        blank = rf'[ "]*{mark}[ "{mark}]*' if end > 1 else '[ "]+'
        may_be_blank = has_quotes or all(columns[at].null_count for at in numeric)
        if may_be_blank and re.search(rf"\n{blank}\n", "\n" + block):
            return None
        texts = (each for at, each in enumerate(columns) if at not in numeric)
        return None if any(map(_has_a_long_field, texts)) else columns[margin:end]

    def _checked(self, line: int, fields: list[str] | BadRow) -> list[str] | BadRow:
        if isinstance(fields, BadRow):
            return fields
        names, margin, end = self.header.names, self.header.margin, self.header.end
        if len(fields) < end:
            name = names[max(0, len(fields) - margin)]
            way_out = f"It ends before column {name!r}. Add the missing fields, even if empty."
        elif "".join(fields[end:]).strip():
            way_out = (
                f"It goes on after column {names[-1]!r}. "
                f"Put quotes around any value that contains {self.parting or repr(self.delimiter)}."
            )
        elif "".join(fields[:margin]).strip():
            return BadRow(f"line {line} has a value in a first column that has no name. Name it.")
        else:
            return fields
        return BadRow(f"line {line} has {counted(len(fields), 'field')}, not {end:,}. {way_out}")

    def _joined(self, numbers: list[int], rows: list[list[str]]) -> Table:
        wanted = range(self.header.margin, self.header.end)
        columns = [pa.array([row[at] for row in rows], pa.string()) for at in wanted]
        return self._table(columns, lambda row: f"line {numbers[row]}")

    def _table(self, columns: list[Column], place: Callable[[int], str]) -> Table:
        names, rows = self.header.names, len(columns[0])
        return Table(names, columns, rows, place, self.declared, from_text=True, is_delimited=True)


def _may_have_a_long_line(block: str) -> bool:
    half = MAX_FIELD_CHARACTERS // 2
    return any(block.find("\n", at, at + half) < 0 for at in range(0, len(block), half))


def _has_a_long_field(column: Column) -> bool:
    if column.buffers()[2] is None or column.buffers()[2].size <= MAX_FIELD_CHARACTERS:
        return False
    return bool((pc.max(pc.binary_length(column)).as_py() or 0) > MAX_FIELD_CHARACTERS)


class _Quoting:
    """Tells quoted fields that span lines from quotes that were never meant to.

    A live feed must not stall on one garbled line. So if it is ``impatient``, a quote counts as
    never closed once a whole row has followed it.
    """

    def __init__(self, header: Header, delimiter: str, *, impatient: bool) -> None:
        self._delimiter = delimiter
        self._widths = range(header.end, header.end + header.padding + 2)
        self._impatient = impatient
        self._lines, self._row, self._quoted = _quote_patterns(delimiter)

    def whole_rows(self, blocks: Iterable[Lines]) -> Iterator[Lines | BadRow]:
        """The same text, cut only between rows."""
        unfinished, line = "", 0
        for taken, first in chain(blocks, [Lines("", 0)]):
            block, line = unfinished + taken, line if unfinished else first
            unfinished, start = "", 0
            while start < len(block):
                end = self._next_open_quote(block, start)
                yield Lines(block[start:end], line)
                if end == len(block):
                    break
                line += block.count("\n", start, end)
                if taken and self._may_yet_close(block, end):
                    unfinished = block[end:]
                    break
                yield BadRow(
                    f"line {line}: a quote opens and is never closed, or its row is cut short. "
                    'Close it, and write a quote inside quotes as "".'
                )
                start, line = block.index("\n", end) + 1, line + 1

    def _next_open_quote(self, block: str, start: int) -> int:
        """The start of the first row that leaves a quote open, or else the block's end."""
        if block.find('"', start) < 0:
            return len(block)
        while True:
            lines = self._lines.match(block, start)
            assert lines is not None
            row = self._row.match(block, start := lines.end())
            if row is None or not self._is_whole(row[0]):
                return start
            if self._has_lost_patience(row[0].split("\n")[1:-2]):
                return start
            start = row.end()

    def _may_yet_close(self, block: str, start: int) -> bool:
        """Whether the row at ``start`` is worth waiting for."""
        if len(block) - start > MAX_ROW_CHARACTERS or self._row.match(block, start):
            return False
        return not self._has_lost_patience(block[start:].split("\n")[1:-1])

    def _has_lost_patience(self, lines_inside: list[str]) -> bool:
        return self._impatient and any(map(self._is_whole, lines_inside))

    def _is_whole(self, row: str) -> bool:
        bare = self._quoted.sub("", row)
        return '"' not in bare and bare.count(self._delimiter) + 1 in self._widths


def _quote_patterns(delimiter: str) -> tuple[re.Pattern[str], ...]:
    mark = re.escape(delimiter)
    opening = rf'(?<![^{mark}\n]) *+"'

    def row(inside: str) -> str:
        return rf'(?>{opening}(?>{inside}++|"")*+"|(?!{opening})(?:[^"\n ]++| ++|"))*+\n'

    one_line, any_lines = row(r'[^"\n]'), row('[^"]')
    quoted = rf'{opening}(?>[^"]++|"")*+"(?= *+(?:[{mark}\n]|$))|(?<=[^{mark}\n "])"(?![^"]*")'
    return re.compile(f"(?>{one_line})*+"), re.compile(any_lines), re.compile(quoted)

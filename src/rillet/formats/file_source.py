"""What all files have in common: a sample, then as many passes as are wanted."""

import weakref
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from rillet.errors import BadRow, CutRow, NoRows, StreamError
from rillet.formats import Opening, Piece, Purpose, ReadOptions, Source
from rillet.formats.header import check_header_is_not_data
from rillet.formats.repeated_headers import without_headers
from rillet.formats.text import TextReader
from rillet.limits import SAMPLE_ROWS
from rillet.rows.table import Table, joined_tables

Pieces = Generator[Piece, None, None]

_Row = TypeVar("_Row")
_Run = TypeVar("_Run")


class FileSource(Source):
    """A subclass reads its header, and then calls `_start`."""

    _share_read: float | None = None
    _started: Iterator[Piece] | None = None

    @abstractmethod
    def _read(self) -> Pieces:
        """Open the file again, and pass over its rows."""

    def pieces(self) -> Iterator[Piece]:
        if self.is_pipe:
            started, self._started = self._started, None
            if started is None:
                raise StreamError("a pipe can be read only once. Save the rows to a file.")
            with closing(self):
                yield from started
        else:
            with closing(self._read()) as pieces:
                yield from pieces

    def progress(self) -> float | None:
        return self._share_read

    def close(self) -> None:
        self._started = None

    def _start(self, pieces: Pieces, options: ReadOptions, *, guessed_header: bool) -> None:
        """Take the sample. Of a pipe it is the first good rows to come, so that nothing waits."""
        self.can_read_ahead = self.can_repeat = not self.is_pipe
        self.has_header_row = guessed_header
        passed: list[Piece] = []
        for piece in pieces:
            passed.append(piece)
            if isinstance(piece, Table) or not options.skips_bad_rows or len(passed) > SAMPLE_ROWS:
                break
        if not passed:
            other_way = " or, if that line is data, pass --no-header" if guessed_header else ""
            raise NoRows(f"there is a header but no rows. Add rows{other_way}.")
        if not isinstance(first := passed[-1], Table):
            raise StreamError(str(passed[0]))
        if self.is_pipe:
            self.sample, self._started = first.slice(0, SAMPLE_ROWS), chain(passed, pieces)
        else:
            with closing(pieces):
                self.sample = _sample(first, pieces)
            self.opening, self._share_read = Opening.of(self.sample), 0.0
        if guessed_header and options.header:
            check_header_is_not_data(without_headers(self, self.sample))


class TextSource(FileSource):
    """A file or a pipe of text, given a reader that stands at its start."""

    def __init__(self, reader: TextReader, options: ReadOptions, *, guessed_header: bool) -> None:
        self._path, self.is_pipe = reader.path, reader.is_pipe
        self._first_reader, self._waits = reader, False
        self._is_resumed = options.purpose is Purpose.LEARN
        self._close_reader = weakref.finalize(self, reader.close)
        self.remarks = reader.remarks + self.remarks
        self._start(self._pass_over(reader), options, guessed_header=guessed_header)
        if not reader.is_pipe:
            self._close_reader()

    @abstractmethod
    def _parse(self, reader: TextReader) -> Iterator[Piece]:
        """The rows after the header, and in their places those that cannot be read."""

    def has_more(self) -> bool:
        return self._first_reader.has_more()

    def follow(self) -> None:
        if self._first_reader.is_compressed and not self.is_pipe:
            super().follow()
        self._waits = True

    def close(self) -> None:
        super().close()
        self._close_reader()

    def _read(self) -> Pieces:
        with closing(TextReader(self._path, waits=self._waits)) as reader:
            # Which rows are new was found in an earlier pass, and holds for no other file.
            if not self._is_resumed or reader.first_bytes.startswith(
                self._first_reader.first_bytes
            ):
                yield from self._pass_over(reader)
            elif not self._waits:
                raise StreamError("it was replaced while it was being read. Run the command again.")

    def _pass_over(self, reader: TextReader) -> Pieces:
        for piece in self._parse(reader):
            reader.note_row()
            self._share_read, self.characters_read = reader.progress(), reader.characters
            is_cut = reader.took_cut_line
            if isinstance(piece, Table):
                yield replace(piece, is_cut=True) if is_cut else piece
            else:
                yield CutRow(str(piece)) if is_cut else piece


def gather_rows(
    rows: Iterable[tuple[int, _Row | BadRow]],
    join: Callable[[list[int], list[_Row]], _Run],
    most: int | None = None,
) -> Iterator[_Run | BadRow]:
    """Join each run of good rows, given their numbers. Bad rows stay in their places."""
    numbers: list[int] = []
    run: list[_Row] = []
    for number, row in rows:
        if not isinstance(row, BadRow):
            numbers.append(number)
            run.append(row)
        if run and (isinstance(row, BadRow) or len(run) == most):
            yield join(numbers, run)
            numbers, run = [], []
        if isinstance(row, BadRow):
            yield row
    if run:
        yield join(numbers, run)


def _sample(first: Table, rest: Iterator[Piece]) -> Table:
    parts, rows = [first], first.rows
    with suppress(StreamError):  # It is raised if that row is reached.
        for _ in range(SAMPLE_ROWS):
            if rows >= SAMPLE_ROWS or (part := next(rest, None)) is None:
                break
            if isinstance(part, Table):
                parts.append(part)
                rows += part.rows
    # A key that takes a spare feature is no column until it comes.
    whole = joined_tables(parts).slice(0, SAMPLE_ROWS)
    return replace(whole, names=first.names, columns=whole.columns[: len(first.names)])

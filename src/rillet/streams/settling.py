"""A new layout for as long as the first values of a stream's columns are still coming."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from rillet.errors import StreamError, WrongColumns
from rillet.formats import Piece, ReadOptions, Source
from rillet.rows.table import Table, count_from, joined_tables
from rillet.streams.encoding import Encoding
from rillet.streams.layout import Layout
from rillet.streams.sampling import Sample

# So much of a pipe or a followed file is held while a column waits for its values.
_MOST_CHARACTERS_HELD = 1 << 23
_TABLES_HELD_APART = 256
_MOST_FAULTS_HEEDED = 20


class Settling:
    """It is given the stream's pieces from the start, though ``first`` has their first rows."""

    def __init__(self, source: Source, first: Table, options: ReadOptions) -> None:
        self._source, self._options, self._sample = source, options, Sample(first)
        self.encoding = Encoding(Layout(source, first, options))
        self._held: list[Table] = []
        self._held_apart = self._position = self._faults = 0
        self._laid_out = self._sample.size
        if self._sample.is_full:
            self._note_full()

    @property
    def layout(self) -> Layout:
        return self.encoding.layout

    @property
    def has_faults(self) -> bool:
        """Whether a row did not fit the layout of its time."""
        return self._faults > 0

    def wants_more(self) -> bool:
        if not self.layout.inferred or not self._sample.wants_more():
            return False
        is_live = self._source.is_pipe or self._options.follows
        is_long = is_live and self._source.characters_read > _MOST_CHARACTERS_HELD
        return not self._sample.is_full or not is_long

    def look_through(self, pieces: Iterable[Piece]) -> None:
        """For a file, in a pass of its own."""
        if not self._sample.is_full or not self.wants_more():
            return
        with suppress(StreamError):  # It is raised if that row is reached.
            for piece in pieces:
                self.add(piece)
                if not self.wants_more() or self._position >= (self._options.max_rows or math.inf):
                    break
        self.lay_out()

    def look_ahead(self, pieces: Iterator[Piece], least_rows: int) -> Iterator[Piece]:
        """For a pipe whose rows are in no hurry, or of which so many are needed anyway.

        Gives all its pieces.
        """
        taken: list[Piece] = []
        failure, least_rows = None, least_rows or self.wants_more()  # The first is there already.
        try:
            while self._position < least_rows or (self.wants_more() and self._source.has_more()):
                if (piece := next(pieces, None)) is None:
                    break
                taken.append(piece)
                self.add(piece)
                if self._position >= (self._options.max_rows or math.inf):
                    break
        except WrongColumns:
            raise
        except StreamError as error:
            failure = error
        self.lay_out()

        def all_pieces() -> Iterator[Piece]:
            while taken:
                yield taken.pop(0)
            if failure:
                raise failure
            yield from pieces

        return all_pieces()

    def add(self, piece: Piece) -> None:
        if not isinstance(piece, Table):
            return
        first, self._position = self._position, self._position + piece.rows
        table = piece.slice(min(max(self._sample.rows - first, 0), piece.rows), piece.rows)
        if not self._sample.is_full:
            table = self._sample.add_first(table)
            if self._sample.is_full:
                self.lay_out()
                self._note_full()
        if table.rows:
            self._sample.add_later(table)

    def review(self, table: Table) -> None:
        """Add the rows that are about to be given out. To lay it out each time would be slow."""
        self.add(table)
        is_due = not self.wants_more()
        if not self._sample.is_full:
            is_due |= len(table.names) > len(self.layout.names)
            if not is_due and self.encoding.fault_of(table):
                self._faults += 1
                is_due = self._faults <= _MOST_FAULTS_HEEDED
        sizes = zip(self._sample.size, self._laid_out, strict=True)
        if is_due or any(now > then and now >= 2 * then for now, then in sizes):
            self.lay_out()

    def lay_out(self) -> None:
        if self._sample.size == self._laid_out:
            return
        table, options = self._sample.table(), self._options
        if table.names != self.layout.names:  # A key that comes late is not the last column.
            target = options.columns.target or self.layout.schema.target
            self._options = replace(options, columns=replace(options.columns, target=target))
        self.encoding = Encoding(Layout(self._source, table, self._options))
        self._laid_out = self._sample.size

    def hold(self, table: Table) -> None:
        """Keep rows that are given out, for a later layout."""
        self._held.append(table)
        if (apart := self._held_apart + 1) == _TABLES_HELD_APART:
            # Each table's places hold on to its text.
            first = 1 + sum(each.rows for each in self._held[:-apart])
            joined = joined_tables(self._held[-apart:])
            self._held[-apart:] = [replace(joined, place=count_from(first))]
        self._held_apart = apart % _TABLES_HELD_APART

    def held(self) -> Iterator[Table]:
        """With all the columns that there are by now."""
        return (table.widened(self.layout.names) for table in self._held)

    def _note_full(self) -> None:
        self._sample.wait_for(self.layout.inferred)
        self._laid_out = self._sample.size

"""More than one pass over a pipe or an iterator, by way of a temporary file."""

import os
import pickle
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import IO

from rillet.rows.batch import Batch
from rillet.rows.bookmarks import Bookmark
from rillet.streams.reader import Reader, Tally
from rillet.streams.window_reader import WindowReader

_BYTES_IN_MEMORY = 1 << 24


def repeatable(reader: Reader, to_close: ExitStack) -> Reader:
    """The reader itself, if it is."""
    if reader.can_repeat:
        return reader
    if isinstance(reader, WindowReader):  # Its samples may be wanted too, or in other windows.
        reader.samples.leaves_trail = reader.leaves_trail
        return reader.over(repeatable(reader.samples, to_close), reader.front_end)
    spool = to_close.enter_context(SpooledTemporaryFile(_BYTES_IN_MEMORY))  # noqa: SIM115
    return _SpooledReader(reader, spool)


class _SpooledReader(Reader):
    """Each pass has the rows that earlier ones took, and then takes more. One runs at a time."""

    can_repeat = True

    def __init__(self, origin: Reader, spool: IO[bytes]) -> None:
        super().__init__(origin.name, origin.schema, origin.columns)
        self.task, self.drifts, self.is_pipe = origin.task, origin.drifts, origin.is_pipe
        self.max_rows = origin.max_rows
        self._origin, self._taken = origin, Tally()
        self._rest = origin.batches(self._taken)
        self._spool = spool

    def bookmark(self, position: int, tally: Tally) -> Bookmark:
        is_level = position == self._taken.rows_passed
        return self._origin.bookmark(position, self._taken if is_level else tally)

    def _read(self, passed: Sequence[range], tally: Tally) -> Iterator[Batch]:
        assert not passed
        end = self._spool.seek(0, os.SEEK_END)
        self._spool.seek(0)
        while self._spool.tell() < end:
            batch, tally.rows_passed, tally.unlabelled_rows = pickle.load(self._spool)
            yield batch
        for batch in self._rest:
            counts = self._taken.rows_passed, self._taken.unlabelled_rows
            pickle.dump((batch, *counts), self._spool, pickle.HIGHEST_PROTOCOL)
            if self._taken.trail:
                self._taken.trail.reach(int(batch.positions[0]))
            tally.rows_passed, tally.unlabelled_rows = counts
            yield batch
        tally.rows_passed = self._taken.rows_passed
        tally.unlabelled_rows = self._taken.unlabelled_rows

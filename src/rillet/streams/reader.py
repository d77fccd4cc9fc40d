"""A stream's rows as batches. Every command reads through one of these."""

import os
import sys
import warnings
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rillet.errors import BadRow, RilletWarning, StreamError
from rillet.formats import Opening, ReadOptions, naming
from rillet.rows.batch import Batch
from rillet.rows.bookmarks import Bookmark, Trail, name_checksum
from rillet.rows.cells import canonical
from rillet.rows.columns import Columns
from rillet.rows.hashing import Hashes
from rillet.rows.windows import Pending
from rillet.schema import Schema
from rillet.tasks import Task
from rillet.tasks.classification import CLASSIFICATION
from rillet.text import counted


@dataclass(frozen=True)
class Drift:
    """A known change of concept, centred on ``row`` and spread over ``width`` rows."""

    row: int
    width: int


@dataclass
class Tally:
    """How far one pass has got, and how many of those rows it has skipped for lack of a label.

    Of a signal, ``rows_passed`` counts samples. ``inner_samples`` of them end no window.
    """

    rows_passed: int = 0
    unlabelled_rows: int = 0
    inner_samples: int = 0
    trail: Trail | None = None

    @property
    def rows_given(self) -> int:
        return self.rows_passed - self.inner_samples - self.unlabelled_rows

    def advance(self, position: int, windows: int = 0) -> None:
        """To a later sample, past so many windows."""
        self.inner_samples += position - self.rows_passed - windows
        self.rows_passed = position


class Reader(ABC):
    """The inner face of a `Stream`. Each pass starts again, unless it is of a pipe or an iterator.

    Attributes
    ----------
    columns
        How they are read.
    rows
        How many there will be, where that is known in advance.
    max_rows
        Reading stops once so many have been given or passed over.
    can_read_ahead
        Whether reading never waits for input or runs the user's code.
    can_repeat
        Whether there may be more than one pass.
    is_followed
        Whether a pass waits at the end of a file, after `follow`.
    leaves_trail
        Whether a pass that is given a tally notes its rows there, for `bookmark`.
    origin
        The source that it was opened from, and how.
    pending
        The samples that a signal goes on from.
    """

    task: Task = CLASSIFICATION
    drifts: tuple[Drift, ...] = ()
    rows: int | None = None
    max_rows: int | None = None
    opening: Opening | None = None
    origin: tuple[object, ReadOptions] | None = None
    pending: Pending | None = None
    can_read_ahead = can_repeat = is_pipe = is_followed = leaves_trail = False

    def __init__(self, name: str, schema: Schema, columns: Columns | None = None) -> None:
        self.name, self.schema = name, schema
        self.columns = (
            columns or Columns(target=schema.target, features=schema.features).described()
        )
        self._choose: Callable[[Batch], NDArray[np.bool_]] | None = None
        self._latest = deque([Tally()], maxlen=1)  # Shared with the limited copies.

    @property
    def tally(self) -> Tally:
        """That of the latest pass to begin."""
        return self._latest[0]

    @property
    def window(self) -> int | None:
        """The samples in a row, if rows are windows."""
        return self.schema.front_end.window if self.schema.front_end else None

    @property
    def hop(self) -> int:
        """How many positions a row usually takes."""
        return self.schema.front_end.hop if self.schema.front_end else 1

    @property
    def unit(self) -> str:
        """What its positions count."""
        return "sample" if self.window else "row"

    @property
    def samples(self) -> "Reader":
        """The reader of the source's own rows, which is this one unless its rows are windows."""
        return self

    def read(
        self, passed: Sequence[range] = (), tally: Tally | None = None
    ) -> Generator[Batch | BadRow, None, None]:
        """The rows but those in the rising spans ``passed``, in bounded, non-empty batches."""
        if tally and self.leaves_trail:
            tally.trail = self.trail(self.blank_bookmark())
        self._latest.append(tally := tally or Tally())
        with naming(self.name):
            yield from self._read(passed, tally)
        if passed and tally.rows_passed < passed[-1].stop and self._rows_left(tally.rows_given):
            warnings.warn(
                f"{self.name} has only {counted(tally.rows_passed, self.unit)}, but "
                f"{passed[-1].stop:,} were to be passed over as already read. To read it again, "
                "give --from-start.",
                RilletWarning,
                stacklevel=2,
            )

    def batches(self, tally: Tally | None = None) -> Iterator[Batch]:
        """All the rows. One that cannot be read is an error."""
        for piece in self.read((), tally):
            if isinstance(piece, BadRow):
                raise piece
            if batch := piece.take(np.flatnonzero(self._choose(piece))) if self._choose else piece:
                yield batch

    def only(self, choose: Callable[[Batch], NDArray[np.bool_]]) -> Self:
        """A reader whose `batches` have just the chosen rows."""
        reader = copy(self)
        reader._choose, reader.rows, reader.drifts = choose, None, ()  # noqa: SLF001
        return reader

    def limited(self, max_rows: int | None) -> Self:
        """A reader of the same rows that gives no more than so many."""
        if max_rows is None:
            return self
        reader = copy(self)
        reader.max_rows = min(max_rows, self.max_rows or max_rows)
        if self.rows is not None:
            reader.rows = min(self.rows, max_rows)
            reader.drifts = tuple(drift for drift in self.drifts if drift.row < reader.rows)
        return reader

    def share_done(self, rows_used: int) -> float | None:
        """How far a caller is that has used so many rows, where that can be told."""
        return rows_used / whole if (whole := self.rows or self.max_rows) else None

    def follow(self) -> None:  # noqa: B027 (only a file can grow)
        """From now on, wait at the end for more, if the options say so."""

    def blank_bookmark(self) -> Bookmark:
        path = self.name
        with suppress(OSError, ValueError):  # It may be on another drive.
            path = os.path.relpath(path)
        generator = self.opening.generator if self.opening else None
        return Bookmark(0, name_checksum(path), generator, self.is_pipe)

    def trail(self, start: Bookmark) -> Trail | None:
        """For a tally. None if the stream is known by its name."""
        return None

    def bookmark(self, position: int, tally: Tally) -> Bookmark:
        """What the first rows of a pass are known by, for resuming after them."""
        if tally.trail:
            return tally.trail.bookmark(position)
        return replace(self.blank_bookmark(), rows=position)

    def headers_among(self, rows: int) -> int:
        """How many of the first rows repeat the header, which release 0.1.0 counted as rows."""
        return 0

    def pending_at(self, position: int) -> Pending | None:
        """For a pipe of samples: those that wait for their window at the latest step's end."""
        return None

    def file_hashes(self, most_rows: int | None) -> Iterator[tuple[str, Hashes]]:
        """Of each file's rows, with its path, as far as they can be read, in a pass of its own."""
        return iter(())

    def row_hashes(self, most_rows: int | None) -> Iterator[Hashes]:
        return (hashes for _, hashes in self.file_hashes(most_rows))

    def names(self, wanted_by: str) -> tuple[list[Hashable], dict[str, list[Hashable]]]:
        """All the classes, and each feature's categories: the schema's, then those that appear.

        It takes a pass over the stream, unless the schema lists them all.
        """
        classes = _distinct({}, self.schema.classes or ())
        nominal = [each for each in self.schema.features if not each.holds_numbers]
        categories = {each.name: _distinct({}, each.categories) for each in nominal}
        if not (classes or self.task.has_numeric_target) or not all(categories.values()):
            if not self.can_read_ahead:
                raise StreamError(
                    f"{self.name}: {wanted_by} needs the classes and categories before the first "
                    "row, and this can be read only once. Give a file, or list them in --schema."
                )
            for batch in self.batches():
                _distinct(classes, batch.targets.classes)
                for column, values in batch.categories.items():
                    _distinct(categories.setdefault(batch.features[column].name, {}), values)
        return [*classes.values()], {name: [*each.values()] for name, each in categories.items()}

    def close(self) -> None:  # noqa: B027 (most readers hold nothing)
        """Let go of an open pipe. A file is open only during a pass."""

    @abstractmethod
    def _read(self, passed: Sequence[range], tally: Tally) -> Iterator[Batch | BadRow]: ...

    def _rows_left(self, rows_given: int) -> int:
        return (self.max_rows or sys.maxsize) - rows_given


class BatchReader(Reader):
    """For labelled rows that are numbers already."""

    can_read_ahead = can_repeat = True

    @abstractmethod
    def _batches(self) -> Iterator[Batch]: ...

    def _read(self, passed: Sequence[range], tally: Tally) -> Iterator[Batch]:
        for batch in self._batches():
            first = tally.rows_passed
            tally.rows_passed += min(len(batch), self._rows_left(first))
            batch = replace(batch, positions=range(first, first + len(batch)))
            for span in outside(passed, range(first, tally.rows_passed)):
                yield batch.slice(span.start - first, span.stop - first)
            if not self._rows_left(tally.rows_given):
                return


class MemoryReader(Reader):
    """Some of another reader's rows, which keep their positions."""

    can_repeat = True

    def __init__(self, origin: Reader, rows: Batch) -> None:
        super().__init__(origin.name, origin.schema, origin.columns)
        self.task, self.rows, self._rows = origin.task, len(rows), rows

    def _read(self, passed: Sequence[range], tally: Tally) -> Iterator[Batch]:
        assert not passed
        tally.rows_passed = len(self._rows)
        yield self._rows


def outside(spans: Sequence[range], rows: range) -> Iterator[range]:
    """The parts of these rows that are in none of the rising spans."""
    start = rows.start
    first = bisect_right(spans, start, key=attrgetter("stop"))
    last = bisect_left(spans, rows.stop, key=attrgetter("start"))
    for span in (*spans[first:last], range(rows.stop, rows.stop)):
        if start < (stop := min(span.start, rows.stop)):
            yield range(start, stop)
        start = max(start, span.stop)


def _distinct(
    known: dict[str | None, Hashable], values: Iterable[Hashable]
) -> dict[str | None, Hashable]:
    for value in values:
        known.setdefault(canonical(value), value)
    return known

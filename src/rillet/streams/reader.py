"""A stream's rows as batches. Every command reads through one of these."""

import sys
import warnings
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rillet.errors import BadRow, RilletWarning, StreamError
from rillet.formats import Opening, Purpose, ReadOptions, Source, naming
from rillet.rows.batch import Batch, Positions, Targets
from rillet.rows.cells import canonical
from rillet.rows.columns import Columns
from rillet.rows.encoder import BadValues
from rillet.rows.table import Table
from rillet.schema import Schema
from rillet.streams.layout import Layout
from rillet.tasks import TargetChecks, Task
from rillet.tasks.classification import CLASSIFICATION
from rillet.text import counted


@dataclass(frozen=True)
class Drift:
    """A known change of concept, centred on ``row`` and spread over ``width`` rows."""

    row: int
    width: int


@dataclass
class Tally:
    """How far one pass has got, and how many of those rows it has skipped for lack of a label."""

    rows_passed: int = 0
    unlabelled_rows: int = 0

    @property
    def rows_given(self) -> int:
        return self.rows_passed - self.unlabelled_rows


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
    """

    task: Task = CLASSIFICATION
    drifts: tuple[Drift, ...] = ()
    rows: int | None = None
    max_rows: int | None = None
    opening: Opening | None = None
    can_read_ahead = is_pipe = False

    def __init__(self, name: str, schema: Schema, columns: Columns | None = None) -> None:
        self.name, self.schema = name, schema
        self.columns = (
            columns or Columns(target=schema.target, features=schema.features).described()
        )
        self._latest = deque([Tally()], maxlen=1)  # Shared with the limited copies.

    @property
    def tally(self) -> Tally:
        """That of the latest pass to begin."""
        return self._latest[0]

    def read(self, start: int = 0, tally: Tally | None = None) -> Iterator[Batch | BadRow]:
        """The rows after the first ``start``, in non-empty batches of bounded size."""
        self._latest.append(tally := tally or Tally())
        if self._rows_left(start) <= 0:
            return
        with naming(self.name):
            yield from self._read(start, tally)
        if tally.rows_passed < start:
            warnings.warn(
                f"{self.name} has only {tally.rows_passed:,} rows, fewer than were read of it. "
                "To read it again, give --from-start.",
                RilletWarning,
                stacklevel=2,
            )

    def batches(self, tally: Tally | None = None) -> Iterator[Batch]:
        """All the rows. One that cannot be read is an error."""
        for piece in self.read(0, tally):
            if isinstance(piece, BadRow):
                raise piece
            yield piece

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

    def bookmark(self, rows_passed: int) -> str | None:
        """What tells this stream from others, for resuming it; None if nothing can."""
        return self.opening.bookmark(rows_passed) if self.opening else None

    def names(self, wanted_by: str) -> tuple[list[Hashable], dict[str, list[Hashable]]]:
        """All the classes, and each feature's categories: the schema's, then those that appear.

        It takes a pass over the stream, unless the schema lists them all.
        """
        classes = _distinct({}, self.schema.classes or ())
        nominal = [each for each in self.schema.features if each.kind != "numeric"]
        categories = {each.name: _distinct({}, each.categories) for each in nominal}
        if not classes or not all(categories.values()):
            if not self.can_read_ahead:
                raise StreamError(
                    f"{self.name}: {wanted_by} needs the classes and categories before the first "
                    "row, and this can be read only once. Give a file, or list them in --schema."
                )
            for batch in self.batches():
                _distinct(classes, batch.targets.classes)
                for column, values in batch.categories.items():
                    _distinct(categories[batch.features[column].name], values)
        return [*classes.values()], {name: [*each.values()] for name, each in categories.items()}

    def close(self) -> None:  # noqa: B027 (most readers hold nothing)
        """Let go of an open pipe. A file is open only during a pass."""

    @abstractmethod
    def _read(self, start: int, tally: Tally) -> Iterator[Batch | BadRow]: ...

    def _rows_left(self, rows_given: int) -> int:
        return (self.max_rows or sys.maxsize) - rows_given


class BatchReader(Reader):
    """For labelled rows that are numbers already."""

    can_read_ahead = True

    @abstractmethod
    def _batches(self) -> Iterator[Batch]: ...

    def _read(self, start: int, tally: Tally) -> Iterator[Batch]:
        for batch in self._batches():
            first = tally.rows_passed
            tally.rows_passed += min(len(batch), self._rows_left(first))
            if tally.rows_passed > start:
                batch = replace(batch, positions=range(first, first + len(batch)))
                yield batch.slice(max(start - first, 0), tally.rows_passed - first)
            if not self._rows_left(tally.rows_given):
                return


class TableReader(Reader):
    """For a format's raw columns, which it encodes by their `Layout`."""

    def __init__(self, name: str, source: Source, options: ReadOptions) -> None:
        self.source, self._options, self.task = source, options, options.task
        try:
            self.layout = layout = Layout(source, options)
            self.first_targets = layout.targets(source.sample)
            self._check_targets(name)
        except StreamError:
            source.close()
            raise
        source.sample = Table(source.sample.names, (), 0)  # A wide sample is large.
        super().__init__(name, layout.schema, layout.columns)
        self.can_read_ahead, self.is_pipe = source.can_read_ahead, source.is_pipe
        self.opening = source.opening
        self.rows = None if layout.target is None else source.labelled_rows(layout.target)

    def share_done(self, rows_used: int) -> float | None:
        shares = super().share_done(rows_used), None if self.rows else self.source.progress()
        return max((share for share in shares if share is not None), default=None)

    def close(self) -> None:
        self.source.close()

    def _check_targets(self, name: str) -> TargetChecks:
        sample = None if self.layout.target_is_certain else self.first_targets
        return self.task.checks(name, str(self.layout.schema.target), sample)

    def _read(self, start: int, tally: Tally) -> Iterator[Batch | BadRow]:
        checks = self._check_targets(self.name)
        for piece in self.source.pieces():
            first = tally.rows_passed
            tally.rows_passed += piece.rows if isinstance(piece, Table) else 1
            if tally.rows_passed <= start:
                continue
            if isinstance(piece, BadRow):
                yield self._bad_row(str(piece))
            else:
                table = piece.slice(max(start - first, 0), piece.rows)
                yield from self._encoded(*self._wanted(table, tally), checks)
            if not self._rows_left(tally.rows_given):
                checks.finish(is_whole=False)
                return
        is_scored = self._options.purpose is Purpose.SCORE
        checks.finish(is_whole=is_scored)
        if is_scored and not tally.rows_given:
            raise StreamError(
                f"column {self.schema.target!r} has no label in {counted(tally.rows_passed, 'row')}"
                ", so there is nothing to learn. Choose the label's column with --target."
            )

    def _wanted(self, table: Table, tally: Tally) -> tuple[Table, Targets, Positions]:
        """The rows that the purpose wants, up to the limit. No others are encoded or judged."""
        first, targets = tally.rows_passed - table.rows, self.layout.targets(table)
        is_scored = self._options.purpose is Purpose.SCORE
        rows = np.flatnonzero(targets.known) if is_scored else np.arange(table.rows)
        if len(rows) >= (left := self._rows_left(first - tally.unlabelled_rows)):
            rows = rows[:left]
            tally.rows_passed = first + int(rows[-1]) + 1
        tally.unlabelled_rows += tally.rows_passed - first - len(rows)
        if len(rows) == table.rows:
            return table, targets, range(first, tally.rows_passed)
        table = table.take(rows)
        return table, self.layout.targets(table), first + rows

    def _encoded(
        self, table: Table, targets: Targets, positions: Positions, checks: TargetChecks
    ) -> Iterator[Batch | BadRow]:
        batch, faults = None, dict[int, str]()
        while table.rows and not batch:  # Features, targets and weights each have their turn.
            try:
                batch = self.layout.encode(table, targets, positions)
                checks.add(targets)
            except BadValues as error:
                bad = error.rows if self._options.skips_bad_rows else error.rows[:1]
                faults |= {int(positions[row]): error.message(row) for row in bad}
                reach = table.rows if self._options.skips_bad_rows else bad[0] + 1
                good = np.delete(np.arange(reach), bad)
                table, positions = table.take(good), np.asarray(positions)[good]
                targets = self.layout.targets(table)
        start = 0
        for position in (*sorted(faults), sys.maxsize):
            stop = bisect_left(positions, position)
            if batch and stop > start:
                yield batch.slice(start, stop) if faults else batch
            if position in faults:
                yield self._bad_row(faults[position])
            start = stop

    def _bad_row(self, fault: str) -> BadRow:
        if not self._options.skips_bad_rows:
            raise StreamError(fault)
        return BadRow(f"{self.name}: {fault}")


def _distinct(
    known: dict[str | None, Hashable], values: Iterable[Hashable]
) -> dict[str | None, Hashable]:
    for value in values:
        known.setdefault(canonical(value), value)
    return known

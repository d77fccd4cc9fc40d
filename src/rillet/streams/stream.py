"""What the evaluation may ask of a stream."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Self

from rillet.rows.batch import Batch
from rillet.rows.reading import ColumnReading
from rillet.schema import Schema


@dataclass(frozen=True)
class Drift:
    """A known change of concept, centred on ``row`` and spread over ``width`` rows."""

    row: int
    width: int


class Stream(ABC):
    """Labelled rows in order.

    Iterating gives ``(x, y)`` pairs, where ``x`` is a dict that has None for a
    missing value. Each iteration starts again, unless the source is a pipe or
    an iterator.

    Attributes
    ----------
    name : str
    schema : Schema
        The feature columns and how each is read.
    drifts : tuple of Drift
        Known changes of concept, for the catalogue's streams.
    rows : int or None
        How many rows there will be, where that is known in advance.
    unlabelled_rows : int
        Rows skipped so far because they have no label.
    """

    name: str
    schema: Schema
    drifts: tuple[Drift, ...] = ()
    rows: int | None = None
    unlabelled_rows: int = 0
    # Whether reading never waits for input or runs the user's code.
    _can_read_ahead = False

    @abstractmethod
    def _batches(self) -> Iterator[Batch]:
        """Non-empty batches of labelled rows, from the start, each of bounded size."""

    @abstractmethod
    def _progress(self) -> float | None:
        """The share of the stream read so far, where that can be told."""

    @abstractmethod
    def describe(self) -> str:
        """One line of plain text on how the columns are read."""

    def _share_done(self, rows_used: int) -> float | None:
        """How far a reader is that has used so many rows, where that can be told."""
        return rows_used / self.rows if self.rows else self._progress()

    def _reading(self) -> ColumnReading:
        return ColumnReading(self.describe())

    def _position(self, rows_used: int) -> int:
        """Where to resume after so many labelled rows: those, and the ones skipped among them.

        They must reach at least to the start of the batch before the latest.
        """
        return rows_used + self.unlabelled_rows

    def _bookmark(self, rows_passed: int) -> str | None:
        """What tells this stream from others, for resuming it; None if nothing can."""
        return None

    def __iter__(self) -> Iterator[tuple[dict[str, Any], Hashable]]:
        for batch in self._batches():
            assert batch.labels is not None
            names = [feature.name for feature in batch.features]
            for numbers, label in zip(batch.values, batch.labels.tolist(), strict=True):
                row: list[Any] = [None if math.isnan(each) else each for each in numbers.tolist()]
                for position, categories in batch.categories.items():
                    if row[position] is not None:
                        row[position] = categories[int(row[position])]
                yield dict(zip(names, row, strict=True)), batch.classes[label]

    def close(self) -> None:  # noqa: B027 (most streams hold nothing)
        """Let go of an open pipe. A file is open only while it is being iterated."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Stream {self.name}: {self.describe()}>"

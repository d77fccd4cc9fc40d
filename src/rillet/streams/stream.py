"""What the evaluation may ask of a stream."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from rillet.rows.batch import Batch
from rillet.schema import Schema


@dataclass(frozen=True)
class Drift:
    """A known change of concept, centred on ``row`` and spread over ``width`` rows."""

    row: int
    width: int


class Stream(ABC):
    """Labelled rows in order.

    Attributes
    ----------
    name : str
    schema : Schema
        The feature columns and how each is read.
    drifts : tuple of Drift
        Known changes of concept, for generated streams.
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

    @abstractmethod
    def _batches(self) -> Iterator[Batch]:
        """Non-empty batches of labelled rows, from the start, each of bounded size."""

    @abstractmethod
    def _progress(self) -> float | None:
        """The share of the stream read so far, where that can be told."""

    @abstractmethod
    def describe(self) -> str:
        """One line of plain text on how the columns are read."""

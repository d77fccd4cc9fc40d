"""As much of a stream as the race can hold: stretches from all of it, and rows of every class."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rillet.rows.batch import Batch, joined
from rillet.rows.cells import canonical
from rillet.streams.reader import Reader
from rillet.tasks import count_into
from rillet.tasks.classification.labels import LABEL_IDS, LabelIndex, ranks_in_class

# Rows stay beside their neighbours, since learners gain from that as they do in use.
_STRETCH_ROWS = 256
# Its multiples fall evenly between 0 and 1, so any share of the stretches spans the stream.
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2
# The first rows of each class are kept too, as far as they fit in this share of the sample.
_SHARE_FOR_CLASSES = 0.1
_FEWEST_OF_A_CLASS, _MOST_OF_A_CLASS = 5, 50
MOST_PARTS = 256

_FEWEST_GROUPS, _FEWEST_ROWS_OF_A_GROUP = 4, 20


class Sample:
    """About ``most_rows``, from one pass. How the batches fall makes no difference.

    Attributes
    ----------
    rows
        Those that are held, in their order.
    stream_rows
        How many there were.
    support
        The stream's rows of each class, by its canonical text. Numeric targets all count as the
        empty text.
    """

    rows: Batch
    _notes: NDArray[np.float64]

    def __init__(self, reader: Reader, most_rows: int, show_rows: Callable[[int], None]) -> None:
        self.reader, self.stream_rows, is_numeric = reader, 0, reader.task.has_numeric_target
        labels, self._support = LabelIndex(reader.name), np.zeros(LABEL_IDS, np.int64)
        # For each row held: its stretch's priority, the lowest first, and its rank in its class.
        parts, notes, highest = list[Batch](), list[NDArray[np.float64]](), 1.0
        for batch in reader.batches():
            ids = np.zeros(len(batch), np.intp) if is_numeric else labels.truths(batch.targets)
            stretches = (self.stream_rows + np.arange(len(batch))) // _STRETCH_ROWS
            ranks = self._support[ids] + ranks_in_class(ids)
            count_into(self._support, ids)
            noted = np.column_stack([stretches * _GOLDEN_RATIO % 1, ranks])
            if len(kept := self._kept(noted, highest, most_rows)):
                parts.append(batch.take(kept))
                notes.append(noted[kept])
            if sum(map(len, parts)) > 1.5 * most_rows or len(parts) > MOST_PARTS:
                highest = min(highest, self._hold(parts, notes, most_rows))
                parts, notes = [self.rows], [self._notes]
            self.stream_rows += len(batch)
            show_rows(self.stream_rows)
        self._hold(parts, notes, most_rows)
        self.tally = reader.tally
        self.support = {
            "" if is_numeric else str(canonical(labels.spelling(each))): int(self._support[each])
            for each in np.flatnonzero(self._support).tolist()
        }

    @property
    def positive(self) -> str | None:
        """As for `Task.baselines`: the stream's rarest class, whichever rows a trial has."""
        if self.reader.task.has_numeric_target:
            return None
        return max(self.support, key=lambda text: (-self.support[text], text))

    def about(self, rows: int) -> Batch:
        """So many of those held, or all."""
        if rows >= len(self.rows):
            return self.rows
        return self.rows.take(self._kept(self._notes, _highest(self._notes, rows), rows))

    def leave_out(self, rows: NDArray[np.intp]) -> None:
        """As if the stream had not had these of the rows held."""
        kept = np.delete(np.arange(len(self.rows)), rows)
        self.rows, self._notes = self.rows.take(kept), self._notes[kept]
        self.stream_rows -= len(rows)

    def grouping_feature(self) -> str | None:
        """One that has each of its values for a single long run of rows, as a person's ID does."""
        values = self.rows.values
        runs = 1 + np.count_nonzero(values[1:] != values[:-1], axis=0)
        are_long = (runs >= _FEWEST_GROUPS) & (runs * _FEWEST_ROWS_OF_A_GROUP <= len(values))
        for column in np.flatnonzero(are_long).tolist():
            if len(np.unique(values[:, column])) == runs[column]:
                return str(self.rows.features[column].name)
        return None

    def _hold(self, parts: list[Batch], notes: list[NDArray[np.float64]], rows: int) -> float:
        noted = np.concatenate(notes)
        kept = self._kept(noted, highest := _highest(noted, rows), rows)
        ends = np.cumsum([len(each) for each in parts])
        for index, chosen in enumerate(np.split(kept, np.searchsorted(kept, ends[:-1]))):
            parts[index] = parts[index].take(chosen - ends[index] + len(parts[index]))
        self.rows, self._notes = joined(parts), noted[kept]
        return highest

    def _kept(self, notes: NDArray[np.float64], highest: float, rows: int) -> NDArray[np.intp]:
        share = int(rows * _SHARE_FOR_CLASSES / np.count_nonzero(self._support))
        first_rows = min(max(share, _FEWEST_OF_A_CLASS), _MOST_OF_A_CLASS)
        return np.flatnonzero((notes[:, 0] <= highest) | (notes[:, 1] < first_rows))


def _highest(notes: NDArray[np.float64], rows: int) -> float:
    """The priority up to which there are so many rows."""
    return 1.0 if len(notes) <= rows else float(np.partition(notes[:, 0], rows - 1)[rows - 1])

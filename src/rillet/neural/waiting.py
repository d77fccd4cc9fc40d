"""The rows that wait for their segment to fill."""

import numpy as np
from numpy.typing import NDArray

from rillet.neural.shape import Shape

Rows = tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.float64]]


class Waiting:
    def __init__(self, shape: Shape) -> None:
        self.count = 0
        self._values = np.empty((shape.segment_rows, shape.columns))
        self._labels = np.empty(shape.segment_rows, np.int64)
        self._weights = np.empty(shape.segment_rows)

    def rows(self) -> Rows:
        """Their values, labels and weights."""
        return self._values[: self.count], self._labels[: self.count], self._weights[: self.count]

    def add(self, rows: Rows) -> None:
        place = slice(self.count, self.count + len(rows[0]))
        self._values[place], self._labels[place], self._weights[place] = rows
        self.count = place.stop

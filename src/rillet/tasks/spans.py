"""A stream's history in a bounded number of points."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_POINTS = 1024


def span_of(rows: int) -> int:
    """The rows from one point to the next, in the history of so many."""
    return 1 << max(math.ceil(rows / MAX_POINTS) - 1, 0).bit_length()


class Spans:
    """Joins rows into equal spans, and neighbouring spans when they run out.

    Each series has a name, and is 0 until it first comes. None that is joined is negative.
    """

    def __init__(self) -> None:
        self.rows, self.span = 0, 1
        self._series: dict[Hashable, tuple[np.ufunc | None, NDArray[np.float64]]] = {}
        self._starts = np.zeros(1, np.intp)
        self._points = slice(0)

    def advance(self, count: int) -> None:
        """Begin so many more rows, whose series are then added."""
        while self.rows + count > MAX_POINTS * self.span:
            self._double_span()
        first, filled = divmod(self.rows, self.span)
        self._starts = np.maximum(np.arange(-filled, count, self.span), 0)
        self._points = slice(first, first + len(self._starts))
        self.rows += count

    def add(self, name: Hashable, values: NDArray[Any], join: np.ufunc | None = np.add) -> None:
        """Without a way to ``join`` them, a span has its last row's value."""
        _, points = self._series.setdefault(name, (join, np.zeros(MAX_POINTS)))
        if join is None:
            points[self._points] = values[np.append(self._starts[1:], 0) - 1]
        else:
            joined = join.reduceat(values, self._starts, dtype=np.float64)
            points[self._points] = join(points[self._points], joined)

    def __getitem__(self, name: Hashable) -> NDArray[np.float64]:
        points = self._series[name][1] if name in self._series else np.zeros(MAX_POINTS)
        return points[: math.ceil(self.rows / self.span)].copy()

    def ends(self) -> NDArray[np.int64]:
        """The rows up to each point."""
        return np.minimum(np.arange(0, self.rows, self.span, dtype=np.int64) + self.span, self.rows)

    def _double_span(self) -> None:
        half = MAX_POINTS // 2
        for join, points in self._series.values():
            # A span whose second half is still empty gets its last value from the coming rows.
            points[:half] = join(points[0::2], points[1::2]) if join else points[1::2]
            points[half:] = 0
        self.span *= 2

"""A sample of the taught rows that does not depend on where batches end."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.rows.batch import Batch
from rillet.tasks import Retention

_MOST_ROWS, _MOST_VALUES, _MOST_PARTS = 5_000, 2**21, 256


class DrawnRetention(Retention, ABC):
    """Each row draws a number, and those with the lowest stay."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._parts: list[Batch] = []
        # For each row held: its draw, and how it was answered while learning.
        self._notes: list[NDArray[np.float64]] = []
        self._new_rows = 0

    @staticmethod
    def _most_rows(like: Batch) -> int:
        return min(_MOST_ROWS, _MOST_VALUES // max(len(like.features), 1))

    def _hold(self, rows: Batch, draws: NDArray[np.float64], answered: NDArray[Any]) -> None:
        self._parts.append(rows)
        self._notes.append(np.column_stack([draws, answered]))
        self._new_rows += len(rows)
        if self._new_rows > self._most_rows(rows) or len(self._parts) > _MOST_PARTS:
            self._thin()

    @abstractmethod
    def _thin(self) -> None:
        """Make one part of the rows that stay."""

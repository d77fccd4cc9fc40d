"""Sums that do not depend on where batches end."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# A row dominates if its squared error is so many times that of all smaller ones together. Among
# a few rows, one may by chance.
_DOMINANCE, FEWEST_TO_DOMINATE = 9, 20


def dominates(square: Floats | float, smaller: Floats | float) -> NDArray[np.bool_]:
    return np.asarray(square > _DOMINANCE * smaller)


def running_sum(start: float, values: Floats) -> Floats:
    """Before the values, and after each. ``np.sum`` would pair them up by their place."""
    return np.append(start, values).cumsum()


class Errors:
    """Of one predictor."""

    def __init__(self) -> None:
        self.rows = 0
        self._absolute = self._squared = 0.0

    def is_dominated_by(self, error: float) -> bool:
        """Whether one of them makes up nearly all of the squared error."""
        others = self._squared - error**2
        return self.rows >= FEWEST_TO_DOMINATE and bool(dominates(error**2, others))

    def add(self, errors: Floats) -> None:
        self.rows += len(errors)
        self._absolute = float(running_sum(self._absolute, np.abs(errors))[-1])
        self._squared = float(running_sum(self._squared, np.square(errors))[-1])

    def scores(self, variance: float) -> dict[str, float | None]:
        """``variance`` is that of the targets."""
        if not self.rows:
            return {}
        mean_square = self._squared / self.rows
        r2 = 1 - mean_square / variance if variance else math.nan
        return {
            "rmse": math.sqrt(mean_square),
            "mae": self._absolute / self.rows,
            "r2": r2 if math.isfinite(r2) else None,
        }


class Moments:
    """Values count from the first, so that a large offset costs no digits."""

    def __init__(self) -> None:
        self.count = 0
        self._origin = self._total = self._squares = 0.0

    def add(self, values: Floats) -> Floats:
        """Gives the mean before them, and after each. That of no values is NaN."""
        if not self.count and len(values):
            self._origin = float(values[0])
        totals = running_sum(self._total, shifted := values - self._origin)
        counts = self.count + np.arange(len(totals))
        self.count, self._total = int(counts[-1]), float(totals[-1])
        self._squares = float(running_sum(self._squares, np.square(shifted))[-1])
        return self._origin + totals / np.where(counts, counts, np.nan)

    @property
    def mean(self) -> float:
        return self._origin + self._total / self.count if self.count else math.nan

    @property
    def variance(self) -> float:
        count = max(self.count, 1)
        return max(self._squares / count - (self._total / count) ** 2, 0.0)

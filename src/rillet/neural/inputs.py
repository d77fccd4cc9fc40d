"""From coded rows to a network's inputs: standardised numbers, then a vector for each category."""

import hashlib
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rillet.limits import CATEGORY_BUCKETS, NAMED_CATEGORIES
from rillet.schema import Schema

CODES = NAMED_CATEGORIES + CATEGORY_BUCKETS

_LARGEST = float(np.finfo(np.float32).max)
_MOST_DEVIATIONS = 10
_ABSURD_DEVIATIONS = 1000
_UNLISTED_SLOTS = 16
_MOST_SLOTS = 64
# A value is an outlier this many spans beyond the range of all but the most extreme few.
_OUTLIER_SPANS = 10
_EXTREME_SHARE = 0.005
_REMEMBERED_ROWS = 50_000
# After a lasting shift the running variance would dwarf a column's own for good.
_STALE_VARIANCE_RATIO = 100**2


class Inputs:
    """``moments`` holds a count, a mean and a variance for each numeric column."""

    def __init__(self, schema: Schema) -> None:
        self.columns = len(schema.features) + schema.spare_features
        self.slots = {
            j: min(max(len(each.categories), 2), _MOST_SLOTS)
            if each.categories
            else _UNLISTED_SLOTS
            for j, each in enumerate(schema.features)
            if not each.holds_numbers
        }
        self.numeric = np.setdiff1d(np.arange(self.columns), list(self.slots))
        self.count = len(self.numeric) + sum(self.slots.values())
        self.moments = np.zeros((3, len(self.numeric)))

    def update(self, rows: NDArray[np.float64]) -> None:
        """Take in the training rows of a segment."""
        count, mean, variance = self.moments
        new_count, new_mean, new_variance = _moments(_without_outliers(self.numbers(rows)))
        share = new_count / np.maximum(count + new_count, 1)
        gap = new_mean - mean
        pooled = (1 - share) * (variance + share * gap**2) + share * new_variance
        stale = (new_variance > 0) & (pooled > new_variance * _STALE_VARIANCE_RATIO)
        self.moments = np.where(
            stale,
            [new_count, new_mean, new_variance],
            [np.minimum(count + new_count, _REMEMBERED_ROWS), mean + share * gap, pooled],
        )

    def numbers(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        """The numeric columns, with NaN for whatever a float32 cannot hold."""
        numbers = rows[:, self.numeric]
        return np.where(np.abs(numbers) <= _LARGEST, numbers, np.nan)

    def encode(self, rows: NDArray[np.float64]) -> NDArray[np.float32]:
        """A missing or absurd value becomes zeros."""
        count, mean, variance = self.moments
        # A constant column's variance is rounding error, which must not be magnified.
        varies = variance > (mean * 1e-13) ** 2
        scores = (self.numbers(rows) - mean) / np.sqrt(np.where(varies, variance, 1))
        scores[varies & (np.abs(scores) > _ABSURD_DEVIATIONS)] = 0
        parts = [np.nan_to_num(scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)) * (count > 0)]
        for j, slots in self.slots.items():
            parts.append(_vectors(slots)[np.nan_to_num(rows[:, j], nan=CODES).astype(np.intp)])
        return np.concatenate(parts, axis=1, dtype=np.float32)


@cache
def _vectors(slots: int) -> NDArray[np.float32]:
    """One-hot for the first codes, signs from a hash for the others, and last zeros for none."""
    digests = b"".join(hashlib.sha256(b"%d" % code).digest() for code in range(CODES + 1))
    bits = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(CODES + 1, -1)[:, :slots]
    vectors: NDArray[np.float32] = np.where(bits, 1, -1).astype(np.float32) * slots**-0.5
    vectors[:slots], vectors[CODES] = np.eye(slots), 0
    return vectors


def _without_outliers(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    ordered, columns = np.sort(numbers, axis=0), np.arange(numbers.shape[1])
    last = np.maximum(np.count_nonzero(~np.isnan(numbers), axis=0) - 1, 0)
    extreme = np.minimum(np.ceil(last * _EXTREME_SHARE).astype(np.intp), last // 3)
    low, high = ordered[extreme, columns], ordered[last - extreme, columns]
    reach = _OUTLIER_SPANS * (high - low)
    return np.where((low - reach <= numbers) & (numbers <= high + reach), numbers, np.nan)


def _moments(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    count = np.count_nonzero(~np.isnan(numbers), axis=0)
    # Measured from a value of the column, a constant's variance is exactly 0.
    origin = np.nan_to_num(np.fmin.reduce(numbers, axis=0))
    mean = np.nansum(numbers - origin, axis=0) / np.maximum(count, 1)
    variance = np.nansum((numbers - origin - mean) ** 2, axis=0) / np.maximum(count, 1)
    return np.stack([count, origin + mean, variance])

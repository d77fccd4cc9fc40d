"""The areas under the ROC and precision-recall curves of two classes, from fixed histograms."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rillet.tasks import count_into

# A probability is binned by its distance from 0 or 1, on the logarithmic scale of a float32's
# exponent and first eight mantissa bits: 256 bins to a doubling.
_DROPPED_BITS = 23 - 8
# Only the true label's probability is known, and float32 has steps of 2^-24 near 1. Finer bins
# near 0 would sort rows by their label and flatter the learner, so this keeps them 2^-22 wide.
_OFFSET = np.float32(2**-14)
_FIRST, _MIDDLE = (int((_OFFSET + np.float32(p)).view(np.int32)) >> _DROPPED_BITS for p in (0, 0.5))
_HALF = _MIDDLE - _FIRST


class Area(NamedTuple):
    """``error`` is the most that any order of the rows within each bin could change ``value``."""

    value: float
    error: float


class ProbabilityHistograms:
    """For each of two classes, the probabilities that its answered rows gave to it."""

    def __init__(self) -> None:
        self._counts = np.zeros(4 * (_HALF + 1), np.int64)

    @property
    def has_both_classes(self) -> bool:
        return bool(self._counts.reshape(2, -1).any(axis=1).all())

    def update(self, is_second: NDArray[np.bool_], truth_probability: NDArray[np.float32]) -> None:
        # fmax, because a learner without probabilities gives NaN.
        other = 1 - np.fmax(truth_probability, 0).clip(0, 1)
        own = 1 - other  # Now rounded as coarsely near 0 as near 1.
        distance = np.minimum(own, other) + _OFFSET
        steps = (distance.view(np.int32) >> _DROPPED_BITS) - _FIRST
        # Counted by class, by the nearer end, and by the steps from that end.
        quarter = is_second * np.int8(2) + (own > other)
        count_into(self._counts, quarter * np.int32(_HALF + 1) + steps)

    def areas(self, second_is_positive: bool) -> tuple[Area, Area]:
        """Under the ROC curve, and under the precision-recall curve. Both classes need a row."""
        low, high = self._counts.reshape(2, 2, -1).swapaxes(0, 1).astype(np.float64)
        # Both ends meet in the bin around one half.
        first, second = np.hstack([low[:, :-1], low[:, -1:] + high[:, -1:], high[:, -2::-1]])
        positives, negatives = (second, first) if second_is_positive else (first, second)
        # From the bin that is surest of the positive class.
        return _roc(positives[::-1], negatives), _average_precision(positives[::-1], negatives)


def _roc(positives: NDArray[np.float64], negatives: NDArray[np.float64]) -> Area:
    pairs = positives.sum() * negatives.sum()
    half_of_ties = (positives * negatives).sum() / 2
    in_order = (positives.cumsum() * negatives).sum() - half_of_ties
    return Area(float(in_order / pairs), float(half_of_ties / pairs))


def _average_precision(positives: NDArray[np.float64], negatives: NDArray[np.float64]) -> Area:
    held, to_find = positives > 0, positives.sum()
    hits, alarms, count = positives.cumsum()[held], negatives.cumsum()[held], positives[held]
    tied = (count * hits / (hits + alarms)).sum()
    best = (count * hits / (hits + alarms - negatives[held])).sum()
    # At worst a bin's positives follow its negatives one by one. The logarithm bounds that sum.
    worst = (count - alarms * np.log1p(count / (hits - count + alarms + 0.5))).sum()
    return Area(float(tied / to_find), float(max(best - tied, tied - worst) / to_find))

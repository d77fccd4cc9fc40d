"""The areas under the ROC and precision-recall curves of two classes, from fixed histograms."""

from typing import Any, NamedTuple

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


class Histograms:
    """For each of a few classes, how often its rows had each value from 0 to 1."""

    def __init__(self) -> None:
        self._counts = np.zeros((2, 2, _HALF + 1), np.int64)

    def update(self, classes: NDArray[Any], values: NDArray[np.float32]) -> None:
        """``classes`` count from 0."""
        # fmax, because a learner without probabilities gives NaN.
        other = 1 - np.fmax(values, 0).clip(0, 1)
        own = 1 - other  # Now rounded as coarsely near 0 as near 1.
        distance = np.minimum(own, other) + _OFFSET
        steps = (distance.view(np.int32) >> _DROPPED_BITS) - _FIRST
        if (lacking := int(classes.max(initial=0)) + 1 - len(self._counts)) > 0:
            self._counts = np.pad(self._counts, [(0, lacking), (0, 0), (0, 0)])
        # Counted by class, by the nearer end, and by the steps from that end.
        half = classes * np.int32(2) + (own > other)
        count_into(self._counts.reshape(-1), half * np.int32(_HALF + 1) + steps)

    def rising(self) -> NDArray[np.float64]:
        """A row of counts for each class, from the bin of 0 to that of 1."""
        low, high = self._counts.swapaxes(0, 1).astype(np.float64)
        # Both ends meet in the bin around one half.
        return np.hstack([low[:, :-1], low[:, -1:] + high[:, -1:], high[:, -2::-1]])


def areas(positives: NDArray[np.float64], negatives: NDArray[np.float64]) -> dict[str, Any]:
    """The fields of a `Result`, from counts that start at the bin that is surest of a positive."""
    if not (positives.any() and negatives.any()):
        return {}
    roc, pr = _roc(positives, negatives), _average_precision(positives, negatives)
    return {
        "roc_auc": roc.value,
        "pr_auc": pr.value,
        "auc_error": {"roc": roc.error, "pr": pr.error},
    }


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

"""How good a learner's predictions were. Every row counts once, whatever its weight."""

import numpy as np
from numpy.typing import NDArray

from rillet.evaluation.baselines import Baselines
from rillet.evaluation.labels import LABEL_IDS, NO_LABEL, Ids, count_into

SMALLEST_PROBABILITY = 1e-15

# Losses add up as integers, so that the total does not depend on where batches end.
_TICKS_PER_NAT = 2**30


def losses(truth_probability: NDArray[np.float32]) -> NDArray[np.float32]:
    # fmax also turns the NaN of a missing prediction into the floor.
    found: NDArray[np.float32] = np.log(np.fmax(truth_probability, SMALLEST_PROBABILITY))
    return np.maximum(-found, 0)


class Scores:
    """Running counts for one learner, in constant memory."""

    def __init__(self) -> None:
        self.rows = 0
        self.correct = 0
        self._hits = np.zeros(LABEL_IDS, np.int64)
        self._predicted = np.zeros(LABEL_IDS, np.int64)
        self._loss_ticks = 0
        self._has_probabilities = True

    def update(
        self, predictions: Ids, correct: NDArray[np.bool_], truth_probability: NDArray[np.float32]
    ) -> None:
        self.rows += len(predictions)
        self.correct += int(np.count_nonzero(correct))
        count_into(self._predicted, predictions)
        count_into(self._hits, predictions * correct)

        if (predictions[np.isnan(truth_probability)] != NO_LABEL).any():
            self._has_probabilities = False
        self._loss_ticks += int((losses(truth_probability) * _TICKS_PER_NAT).astype(np.int64).sum())

    @property
    def accuracy(self) -> float:
        return self.correct / self.rows

    @property
    def log_loss(self) -> float | None:
        """None for a learner that predicts without probabilities."""
        return self._loss_ticks / _TICKS_PER_NAT / self.rows if self._has_probabilities else None

    def balanced_accuracy(self, stream: Baselines) -> float:
        """The mean recall of the classes that occurred."""
        seen = np.flatnonzero(stream.support)
        # Sorted, because ids depend on where batches end and the order of a sum shows.
        return float(np.sort(self._hits[seen] / stream.support[seen]).mean())

    def kappa(self, stream: Baselines) -> float | None:
        """Cohen's kappa."""
        pairs = zip(stream.support.tolist(), self._predicted.tolist(), strict=True)
        return self._gain_over(sum(true * predicted for true, predicted in pairs) / self.rows**2)

    def kappa_temporal(self, stream: Baselines) -> float | None:
        """Kappa with the no-change baseline in place of chance."""
        return self._gain_over(stream.no_change_accuracy)

    def _gain_over(self, baseline: float | None) -> float | None:
        if baseline is None or baseline == 1:
            return None
        return (self.accuracy - baseline) / (1 - baseline)

"""What can be scored on a stream without looking at its features."""

import numpy as np

from rillet.evaluation.labels import LABEL_IDS, NO_LABEL, Ids, count_into


class Baselines:
    """Counts of a stream's labels, and the accuracies that they give."""

    def __init__(self) -> None:
        self.rows = 0
        self.support = np.zeros(LABEL_IDS, np.int64)
        self._repeats = 0
        self._previous = NO_LABEL

    def update(self, truths: Ids) -> None:
        self.rows += len(truths)
        count_into(self.support, truths)
        self._repeats += int(truths[0] == self._previous)
        self._repeats += int(np.count_nonzero(truths[1:] == truths[:-1]))
        self._previous = int(truths[-1])

    @property
    def classes(self) -> int:
        return int(np.count_nonzero(self.support))

    @property
    def majority_accuracy(self) -> float | None:
        """The share of the commonest class."""
        return int(self.support.max()) / self.rows if self.rows else None

    @property
    def no_change_accuracy(self) -> float | None:
        """The accuracy of repeating the previous label, from the second row on."""
        return self._repeats / (self.rows - 1) if self.rows > 1 else None

"""How far detectors behave alike. That can be known without a label."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rillet.running.loop import Sink
from rillet.running.runner import Outcome, Step


class Agreement(Sink):
    """Keeps every score and alarm of some detectors, to compare each with the last of them."""

    def __init__(self) -> None:
        self._scores: list[NDArray[np.float32]] = []
        self._alarms: list[NDArray[np.bool_]] = []

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        if step.tested:
            self._scores.append(np.array([each.scores for each in outcomes]))
            self._alarms.append(np.array([each.predictions.values > 0 for each in outcomes]))

    def of_alarms(self) -> list[float]:
        """Of the rows on which either of the two raised one, the share on which both did."""
        alarms = np.hstack(self._alarms)
        both, either = (alarms & alarms[-1]).sum(axis=1), (alarms | alarms[-1]).sum(axis=1)
        return [float(b / e) if e else 1.0 for b, e in zip(both, either, strict=True)]

    def of_scores(self) -> list[float]:
        """The correlation of their ranks."""
        scores = np.hstack(self._scores)
        last = _centred_ranks(scores[-1])
        return [_correlation(_centred_ranks(each), last) for each in scores]


def _centred_ranks(scores: NDArray[np.float32]) -> NDArray[np.float64]:
    """
    >>> _centred_ranks(np.float32([0.9, 0, 0, 0.5])).tolist()
    [1.5, -1.0, -1.0, 0.5]
    """
    _, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - (counts + len(scores)) / 2)[places])


def _correlation(one: NDArray[np.float64], other: NDArray[np.float64]) -> float:
    if np.array_equal(one, other):
        return 1.0
    spread = np.sqrt((one * one).sum() * (other * other).sum())
    return float((one * other).sum() / spread) if spread else 0.0

"""From the scores of another's detector, on any scale, to scores from 0 to 1 and to alarms."""

import math
from bisect import bisect_left, insort
from collections import deque

import numpy as np
from numpy.typing import NDArray

from rillet import checks
from rillet.learners.anomaly import AnomalyDetector
from rillet.limits import LEAST_FALSE_ALARM_RATE, MOST_FALSE_ALARM_RATE
from rillet.model.model import option_defaults

RATE_OPTION = "false_alarm_rate"
USUAL_RATE: float = option_defaults(AnomalyDetector)[RATE_OPTION]

# The room at each end for scores outside 0 to 1. The scorer's bins narrow towards the ends, so that
# each margin has about a quarter of them.
_MARGIN = 2.0**-7
# The quantile is of enough scores to have this many above it, within these limits.
_ALARMS_IN_WINDOW = 40
_LEAST_WINDOW, _MOST_WINDOW = 4096, 200_000


def from_0_to_1(raw: NDArray[np.float64]) -> NDArray[np.float32]:
    """One rising map for every detector, since no range is known before the rows are seen.

    The roots spread the scores that crowd towards 0, 1 or infinity over many of the scorer's bins.
    """
    inside = raw.clip(0, 1)
    low, high = np.sqrt(inside), np.sqrt(1 - inside)
    beyond = _MARGIN / (1 + np.sqrt(np.abs(raw - inside)))
    between = _MARGIN + (1 - 2 * _MARGIN) * low / (low + high)
    return np.asarray(np.select([raw < 0, raw > 1], [beyond, 1 - beyond], between), np.float32)


class QuantileAlarm:
    """Sounds for a score among the highest ``rate`` of the latest ones.

    The score counts as one of them, and ties count against it. So there is no alarm before
    1 / ``rate`` scores, nor for one that keeps coming.

    >>> alarm = QuantileAlarm(0.1)
    >>> for score in range(19):
    ...     alarm.add(score)
    >>> alarm.sounds(17), alarm.sounds(17.5)
    (False, True)
    """

    def __init__(self, rate: float) -> None:
        self._rate = checks.real(RATE_OPTION, rate, LEAST_FALSE_ALARM_RATE, MOST_FALSE_ALARM_RATE)
        wanted = math.ceil(_ALARMS_IN_WINDOW / self._rate)
        self._window = min(max(wanted, _LEAST_WINDOW), _MOST_WINDOW)
        self._latest: deque[float] = deque()
        self._sorted: list[float] = []

    def sounds(self, score: float) -> bool:
        count = len(self._sorted)
        return (count - bisect_left(self._sorted, score) + 1) / (count + 1) <= self._rate

    def add(self, score: float) -> None:
        self._latest.append(score)
        insort(self._sorted, score)
        if len(self._latest) > self._window:
            del self._sorted[bisect_left(self._sorted, self._latest.popleft())]

"""The distribution of the time that a row takes."""

import math

import numpy as np
from numpy.typing import NDArray

from rillet.evaluation.labels import count_into

# A float32's exponent and first five mantissa bits are a logarithm: 32 bins to a doubling.
_DROPPED_BITS = 23 - 5
_BINS = 1 << (31 - _DROPPED_BITS)


class Latency:
    """A fixed histogram. Quantiles are within 1.6%; the total and the maximum are exact."""

    def __init__(self) -> None:
        self.total_ns = 0.0
        self._max_ns = 0.0
        self._counts = np.zeros(_BINS, np.int64)

    def update(self, nanoseconds: NDArray[np.float32]) -> None:
        self.total_ns += float(nanoseconds.sum(dtype=np.float64))
        self._max_ns = max(self._max_ns, float(nanoseconds.max()))
        count_into(self._counts, np.abs(nanoseconds).view(np.int32) >> _DROPPED_BITS)

    def summary(self) -> dict[str, int | None]:
        if not self._counts.any():
            return {"p50": None, "p99": None, "max": None}
        return {"p50": self._quantile(0.5), "p99": self._quantile(0.99), "max": round(self._max_ns)}

    def _quantile(self, share: float) -> int:
        running = self._counts.cumsum()
        found = int(np.searchsorted(running, math.ceil(share * running[-1])))
        middle = np.int32((2 * found + 1) << (_DROPPED_BITS - 1)).view(np.float32)
        return round(min(float(middle), self._max_ns))

"""A run's history in a bounded number of points, and the distribution of its rows' times."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.running.runner import Outcome
from rillet.tasks import count_into
from rillet.tasks.spans import Spans

MIN_WINDOW_ROWS = 1024

# A float32's exponent and first five mantissa bits are a logarithm: 32 bins to a doubling.
_DROPPED_BITS = 23 - 5
_BINS = 1 << (31 - _DROPPED_BITS)


@dataclass(frozen=True, eq=False)
class Trace:
    """Arrays with one entry for each point: at most 1,024, evenly spaced but for the last.

    Attributes
    ----------
    rows
        Rows evaluated up to the point.
    accuracy
        Over all those rows. For anomalies, this and the next are the share that were alarms.
        For regression they are the mean absolute error, and NaN until a row is scored.
    window_accuracy
        Over the latest ``window_rows`` rows. A last point that comes early
        extends the window before it, so that a few rows cannot make a spike.
    used_bytes
        The model's size at the point.
    peak_bytes
        Its largest size after any row since the previous point.
    latency_ns
        Mean time to predict and learn a row, since the previous point.
    budget_events
        Rows on which the model ran full, since the previous point.
    window_rows : int
        The spacing of the points, or 1,024 if that is more.
    """

    rows: NDArray[np.int64]
    accuracy: NDArray[np.float64]
    window_accuracy: NDArray[np.float64]
    used_bytes: NDArray[np.int64]
    peak_bytes: NDArray[np.int64]
    latency_ns: NDArray[np.float64]
    budget_events: NDArray[np.int64]
    window_rows: int

    def __len__(self) -> int:
        return len(self.rows)


class TraceRecorder:
    def __init__(self) -> None:
        self._spans = Spans()

    def update(self, scores: NDArray[Any], outcome: Outcome) -> None:
        spans = self._spans
        spans.advance(len(scores))
        is_scored = ~np.isnan(scores)
        spans.add("scores", np.where(is_scored, scores, 0))
        spans.add("scored", is_scored)
        spans.add("events", outcome.ran_full)
        spans.add("nanoseconds", outcome.nanoseconds)
        spans.add("used", outcome.used_bytes, None)
        spans.add("peak", outcome.used_bytes, np.maximum)

    def trace(self) -> Trace:
        spans = self._spans
        rows = spans.ends()
        starts = np.arange(0, spans.rows, spans.span, dtype=np.int64)
        lag = max(1, MIN_WINDOW_ROWS // spans.span)
        window_starts = np.maximum(rows // spans.span - lag, 0)
        return Trace(
            rows=rows,
            accuracy=self._means(0 * window_starts),
            window_accuracy=self._means(window_starts),
            used_bytes=spans["used"].astype(np.int64),
            peak_bytes=spans["peak"].astype(np.int64),
            latency_ns=spans["nanoseconds"] / (rows - starts),
            budget_events=spans["events"].astype(np.int64),
            window_rows=lag * spans.span,
        )

    def _means(self, firsts: NDArray[np.int64]) -> NDArray[np.float64]:
        """Up to each point. One huge error would swamp the differences of a running total."""
        bounds = np.column_stack([firsts, np.arange(len(firsts)) + 1]).ravel()
        totals, counts = (
            np.add.reduceat(np.append(self._spans[name], 0), bounds)[::2]
            for name in ("scores", "scored")
        )
        return totals / np.where(counts, counts, np.nan)


class Latency:
    """A fixed histogram. Quantiles are within 1.6%; the maximum is exact."""

    def __init__(self) -> None:
        self._max_ns = 0.0
        self._counts = np.zeros(_BINS, np.int64)

    def update(self, nanoseconds: NDArray[np.float32]) -> None:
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

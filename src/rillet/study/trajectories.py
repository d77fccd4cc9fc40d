"""How size and latency move along a stream, averaged over seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rillet.streams.reader import Drift
from rillet.study.plan import PlannedStream
from rillet.study.records import Record, first_row_over

Curve = NDArray[np.float64]

# Shares of the stream.
_SETTLED = 0.1
_EARLY = (0.02, 0.1)
_LATE = (0.9, 1.0)
# The stretch on either side of a drift, as a share of the way to the nearest other one.
_AROUND_DRIFT = 0.25


@dataclass(frozen=True)
class Trajectory:
    """One learner's best unbounded configuration on one stream, with a record for each seed."""

    stream: PlannedStream
    learner: str
    records: Sequence[Record]
    rows: Curve
    # None if the learner's size cannot be measured.
    size: Curve | None
    latency_ns: Curve
    predict_ns: Curve

    @classmethod
    def of(cls, stream: PlannedStream, learner: str, records: Sequence[Record]) -> Self:
        def mean(name: str) -> Curve:
            return np.asarray(np.mean([each[f"trace_{name}"] for each in records], axis=0))

        size = mean("used_bytes") if all(each["size_method"] for each in records) else None
        times = mean("latency_ns"), mean("predict_ns")
        return cls(stream, learner, records, mean("rows"), size, *times)

    @property
    def shares(self) -> Curve:
        return self.rows / self.stream.rows

    @property
    def update_ns(self) -> Curve:
        return (self.latency_ns - self.predict_ns).clip(min=0)

    def mean(self, column: str) -> float:
        return float(np.mean([record[column] for record in self.records]))

    def settled_size(self) -> float | None:
        return None if self.size is None else float(np.interp(_SETTLED, self.shares, self.size))

    def growth(self) -> float | None:
        settled = self.settled_size()
        return float(self.size[-1] / settled) if self.size is not None and settled else None

    def slowdown(self, times: Curve) -> float | None:
        return _ratio(self._median(times, *_LATE), self._median(times, *_EARLY))

    def relative_latency(self) -> Curve | None:
        early = self._median(self.latency_ns, *_EARLY)
        return self.latency_ns / early if early else None

    def survival(self, budget: int) -> list[float]:
        """For each seed, the share of the stream at which it passed the budget, or infinity."""
        rows = (first_row_over(each, budget) for each in self.records if self.size is not None)
        return [np.inf if row is None else row / self.stream.rows for row in rows]

    def change_at_drifts(self, curve: Curve | None) -> float | None:
        """The median, over the drifts, of the level after one over the level before it."""
        if curve is None:
            return None
        ratios = [self._change(curve, drift) for drift in self.stream.drifts]
        known = [ratio for ratio in ratios if ratio is not None]
        return float(np.median(known)) if known else None

    def _change(self, curve: Curve, drift: Drift) -> float | None:
        rows = self.stream.rows
        others = [0, rows, *(each.row for each in self.stream.drifts if each != drift)]
        reach = _AROUND_DRIFT * min(abs(row - drift.row) for row in others) / rows
        start, end = (drift.row - drift.width / 2) / rows, (drift.row + drift.width / 2) / rows
        before = self._median(curve, start - reach, start)
        return _ratio(self._median(curve, end, end + reach), before)

    def _median(self, curve: Curve, start: float, end: float) -> float | None:
        within = curve[(self.shares > start) & (self.shares <= end)]
        return float(np.median(within)) if len(within) else None


def _ratio(later: float | None, earlier: float | None) -> float | None:
    return later / earlier if later is not None and earlier else None

"""Labels that each arrive at their own time."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rillet.errors import BadRow, StreamError
from rillet.limits import MAX_DELAY
from rillet.rows.batch import Batch, joined
from rillet.running.runner import Step, Waiting
from rillet.running.schedule import Schedule


class TimedSchedule(Schedule):
    """Rows are predicted in their order, each after the labels that have arrived by its time.

    Labels of one time are learned in the order of their rows. None comes before its own row.

    Attributes
    ----------
    early_labels
        How many were said to arrive before their rows.
    total_delay
        The sum, over the predictions so far, of the earlier rows whose labels had not arrived.
    """

    def __init__(self, batches: Iterator[Batch], stream_name: str, column: str) -> None:
        super().__init__(batches)
        self.early_labels = self.total_delay = 0
        self._stream_name, self._column = stream_name, column
        self._now = self._latest_label = -np.inf
        # A heap of runs of rows, each sorted by arrival: its first arrival, its position, the
        # number of rows whose memory it holds, and the rows.
        self._runs: list[tuple[float, int, int, Batch]] = []

    def take(self, most_rows: int) -> Step | None:
        coming = self.peek()
        assert not isinstance(coming, BadRow)
        step = self._after_the_end(most_rows) if coming is None else self._next(coming, most_rows)
        if step is None:
            return None
        answered, taught = (
            np.asarray(rows.positions if rows else (), np.intp)
            for rows in (step.tested, step.learned)
        )
        return replace(step, waiting=Waiting(self._kept, answered, taught))

    def _next(self, coming: Batch, most_rows: int) -> Step:
        tested = self._to_predict(coming, min(most_rows, len(coming)))
        times = _times(tested)[:, 0]
        clock = np.maximum.accumulate(np.maximum(times, self._now))
        self._now = clock[-1]
        self.total_delay += self._unlearned * len(tested) + math.comb(len(tested), 2)
        self._hold(tested)
        learned = self._due(self._now)
        step, latest = Step(tested, None), np.full(len(tested), self._latest_label)
        if learned is not None:
            after_own_row = np.searchsorted(tested.positions, learned.positions, "right")
            turns = np.maximum(np.searchsorted(clock, _arrival(learned)), after_own_row)
            order = np.lexsort((np.asarray(learned.positions), _arrival(learned), turns))
            arrivals = np.searchsorted(turns[order], np.arange(len(tested)), "right")
            step = Step(tested, learned := learned.take(order), arrivals=arrivals)
            self.total_delay -= int(arrivals.sum())
            so_far = np.maximum.accumulate(np.append(self._latest_label, _arrival(learned)))
            latest, self._latest_label = so_far[arrivals], so_far[-1]
        self._check(tested, times < latest)
        return step

    def _after_the_end(self, most_rows: int) -> Step | None:
        if len(self._runs) > 1:
            rest = joined([run[-1] for run in self._runs])
            self._runs.clear()
            self._push(rest.take(np.lexsort((np.asarray(rest.positions), _arrival(rest)))), 0)
        if not self._runs:
            return None
        rest = self._runs.pop()[-1]
        self._push(rest.slice(most_rows, len(rest)), 0)
        return Step(None, rest.slice(0, most_rows))

    def _hold(self, rows: Batch) -> None:
        times = _times(rows)
        self.early_labels += int(np.count_nonzero(times[:, 1] < times[:, 0]))
        self._unlearned += len(rows)
        rows = replace(rows, times=np.maximum.accumulate(times, axis=1))
        self._push(rows.take(np.argsort(_arrival(rows), kind="stable")), len(rows))

    def _due(self, now: float) -> Batch | None:
        parts = []
        while self._runs and self._runs[0][0] <= now:
            *_, held, run = heapq.heappop(self._runs)
            count = int(np.searchsorted(_arrival(run), now, "right"))
            parts.append(run.slice(0, count))
            self._unlearned -= count
            rest = run.slice(count, len(run))
            if 0 < len(rest) < held // 2:  # A straggler must not keep all its neighbours in memory.
                rest, held = joined([rest]), len(rest)
            self._push(rest, held)
        return joined(parts) if parts else None

    def _push(self, run: Batch, held: int) -> None:
        if run:
            heapq.heappush(self._runs, (_arrival(run)[0], int(run.positions[0]), held, run))

    def _check(self, tested: Batch, is_overtaken: NDArray[np.bool_]) -> None:
        if is_overtaken.any():
            raise StreamError(
                f"{self._stream_name}: row {tested.positions[int(is_overtaken.argmax())] + 1:,}, "
                f"column {self._column!r}: the time goes back, to before a label that is already "
                "learned. Sort the rows by this column, and check that --time and --label-time "
                "are not swapped."
            )
        if self._unlearned > MAX_DELAY:
            raise StreamError(
                f"{self._stream_name}: over {MAX_DELAY:,} rows wait for their labels. Check that "
                "--time and --label-time have one unit, or give --max-rows."
            )


def _times(rows: Batch) -> NDArray[np.float64]:
    assert rows.times is not None
    return rows.times


def _arrival(rows: Batch) -> NDArray[np.float64]:
    return _times(rows)[:, 1]

"""What a study's run records beyond an evaluation: median times, and fresh sizes."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rillet.rows.batch import Batch
from rillet.running.loop import MOST_STEP_ROWS, Sink
from rillet.running.runner import Outcome, Runner, Step, Want
from rillet.study.jobs import Measures
from rillet.tasks.spans import span_of

# The share of a stream after which growth is counted.
SETTLED = 0.1

_TIMES = ("latency", "predict", "update")
_SIZE_CHECKS = 32


class MedianTimes(Sink):
    """Of the rows between each two points of the trace. One pause would spoil a mean."""

    want = Want.PREDICTING_NS

    def __init__(self, rows: int) -> None:
        self._span = span_of(rows)
        self._medians: list[NDArray[np.float32]] = []
        self._held: list[NDArray[np.float32]] = []
        self._held_rows = self._split_rows = 0
        self._split_totals = np.zeros(len(_TIMES))

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        whole, predicting = outcomes[0].nanoseconds, outcomes[0].predicting_ns
        if not step.tested or predicting is None:
            return
        times = np.stack([whole, predicting, whole - predicting])
        split = times[:, ~np.isnan(predicting)]
        self._split_rows += split.shape[1]
        self._split_totals += split.sum(axis=1, dtype=np.float64)
        self._held.append(times)
        self._held_rows += len(step)
        if self._held_rows >= self._span:
            self._close_spans(self._span)

    def columns(self) -> Measures:
        if self._held_rows:
            self._close_spans(self._held_rows)
        medians = np.concatenate(self._medians, axis=1)
        _, predict_ns, update_ns = self._split_totals / max(self._split_rows, 1)
        traces = {f"trace_{name}_ns": each for name, each in zip(_TIMES, medians, strict=True)}
        return {"predict_ns": float(predict_ns), "update_ns": float(update_ns), **traces}

    def _close_spans(self, span: int) -> None:
        times = np.concatenate(self._held, axis=1)
        self._held_rows %= span
        closed = times.shape[1] - self._held_rows
        # A short span may have no row whose two parts were timed apart.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            spans = times[:, :closed].reshape(len(_TIMES), -1, span)
            self._medians.append(np.nanmedian(spans, axis=2))
        self._held = [times[:, closed:]]


class SizeChecks(Sink):
    """Has the model measured just before some of the trace's points, such as those around 10%.

    From outside, a large model is otherwise measured too seldom for a short stream to show growth.
    """

    def __init__(self, runner: Runner, rows: int) -> None:
        span = span_of(rows)
        settled = int(SETTLED * rows / span)
        points = {settled, settled + 1, *range(0, rows // span, -(-rows // span // _SIZE_CHECKS))}
        self._due = sorted({point * span - 1 for point in points} | {rows - 1}, reverse=True)
        self._runner, self._rows = runner, 0
        self._drop_passed()

    def most_rows(self, coming: Batch) -> int:
        return self._due[-1] - self._rows if self._due else MOST_STEP_ROWS

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        self._rows += len(step.tested or ())
        if self._due and self._rows >= self._due[-1]:
            self._runner.status()
            self._drop_passed()

    def _drop_passed(self) -> None:
        while self._due and self._due[-1] <= self._rows:
            self._due.pop()

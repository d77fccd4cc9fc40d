"""Test-then-train evaluation: several learners over one stream, in one pass."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from types import EllipsisType
from typing import Any

from rillet.budget import Budget, OnFull
from rillet.compat.python_runner import Learner
from rillet.energy import DEFAULT_WATTS, checked_watts
from rillet.errors import BudgetError, RilletWarning, StreamError
from rillet.evaluation.result import Comparison, Result, refused_rows, summary_of
from rillet.evaluation.run import Callback, Run, UnfitRun
from rillet.formats import ReadOptions
from rillet.rows.batch import Batch
from rillet.running.loop import Loop, Sink, usable_cores
from rillet.running.runner import Outcome, Step
from rillet.running.schedule import Schedule, checked_delay, read_ahead
from rillet.running.stopping import StopSignals
from rillet.streams.reader import Reader, Tally
from rillet.streams.stream import reader_of


class Evaluation(Sink):
    """Scores the runs, each of which learns a row ``delay`` rows after predicting it.

    A run that does not fit its budget drops out. Once none is left, that is a `BudgetError`.
    ``begun`` is a pass to use, with its tally. ``positive`` is as for `Task.baselines`.
    """

    def __init__(
        self,
        reader: Reader,
        runs: Sequence[Run | UnfitRun],
        *,
        delay: int = 0,
        jobs: int = 1,
        stop: StopSignals | None = None,
        begun: tuple[Iterator[Batch], Tally] | None = None,
        positive: str | None = None,
    ) -> None:
        self._reader, self._delay = reader, delay
        self._baselines = reader.task.baselines(reader.name, late=delay > 0, positive=positive)
        self._threads = ExitStack()
        self._complete = False
        self._start_stage(runs, 0)
        batches, self._tally = begun or (reader.batches(tally := Tally()), tally)
        # A reader at work would count towards a measured run, or one that Python times.
        measured = len(self._live) == 1 and self._live[0].meter.has_counters
        native = all(run.is_native for run in self._live)
        if jobs > 1 and native and not measured and reader.can_read_ahead:
            batches = self._threads.enter_context(closing(read_ahead(batches)))
        self._loop = Loop(Schedule(batches, delay), stop, jobs=jobs)

    @property
    def rows(self) -> int:
        return self._loop.schedule.rows

    @property
    def position(self) -> int:
        """Where the stream would be resumed: after those rows, and any skipped among them."""
        is_level = self._tally.rows_given == self.rows  # Or else the reader is further on.
        return self._tally.rows_passed if is_level else self._loop.schedule.position

    @property
    def is_at_end(self) -> bool:
        """Whether no row is left to predict. This may wait for input."""
        return self._loop.peek() is None

    def run(self, *sinks: Sink) -> None:
        """To the end of the stream, and through the labels that come after it."""
        with self._threads:
            self._loop.run(self._live, [self, *sinks])
        if not self.rows:
            raise StreamError(f"{self._reader.name}: no row has a label, so none can be scored.")
        self._complete = True

    def run_until(self, row: int, *sinks: Sink) -> None:
        self._loop.run(self._live, [self, *sinks], row)

    def restart(self, runs: Sequence[Run]) -> None:
        """Go on with other runs, whose models stand at this row, and score from here."""
        self._baselines.restart()
        self._start_stage(runs, self.rows)

    def learn_waiting_rows(self) -> None:
        """Take this row for the stream's last, even after a signal, and learn all up to it."""
        self._loop.schedule.end()
        Loop(self._loop.schedule).run(self._live, [self])

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        arrived = step.learned.targets if step.learned else None
        truths = self._baselines.update(step.tested.targets, arrived) if step.tested else None
        for run, outcome in zip(self._live, outcomes, strict=True):
            if run.error is None:
                run.score(outcome, truths)
        if step.tested and self._tally.trail:
            self._tally.trail.reach(self._loop.schedule.position)
        self._require_a_live_run()

    def comparison(self) -> Comparison:
        """The results over the rows since the start or the latest restart."""
        summary = replace(
            summary_of(self._reader, self._baselines, self.rows),
            rows=self.rows - self._first_row,
            delay=self._delay,
            unlabelled_rows=self.position - self.rows,
        )
        results = tuple(run.result(summary, alone=len(self._live) == 1) for run in self._runs)
        return Comparison(
            self._complete, summary, results, self._reader.task, self._baselines.scores()
        )

    def _start_stage(self, runs: Sequence[Run | UnfitRun], first_row: int) -> None:
        self._runs, self._first_row = runs, first_row
        self._live = [run for run in runs if isinstance(run, Run)]
        for run in self._live:
            run.scorer = self._reader.task.scorer(self._baselines)
        self._require_a_live_run()

    def _require_a_live_run(self) -> None:
        errors = [run.error for run in self._runs if run.error is not None]
        if len(errors) < len(self._runs):
            return
        if len(errors) == 1:
            raise errors[0]
        # Of equal needs, the last has usually had the largest budget.
        nearest = min(reversed(errors), key=lambda error: error.required_bytes or math.inf)
        raise BudgetError(
            f"None of the {len(errors)} runs fits its budget. The smallest need: {nearest}",
            nearest.required_bytes,
        )


def evaluate(
    model: Learner,
    stream: Any,
    *,
    max_rows: int | None = None,
    delay: int = 0,
    budget: Budget | EllipsisType = ...,
    on_full: OnFull | EllipsisType = ...,
    watts: float = DEFAULT_WATTS,
    on_progress: Callback | None = None,
    on_failure: Callback | None = None,
) -> Result:
    """Predict each row, score the prediction, then learn the row, under a budget.

    The model is trained in place. The evaluation's own memory does not grow
    with the stream.

    Parameters
    ----------
    model
        A rillet learner, or any object with ``predict_one(x)`` and
        ``learn_one(x, y)``. If that also has ``set_budget``, ``enforce_budget``
        and ``resource_usage``, it may use either policy. Otherwise its pickled
        size is measured, and it is frozen once that passes the budget.
    stream
        A stream, or anything that `open_stream` takes.
    max_rows : int, optional
        Stop after this many labelled rows.
    delay : int, optional
        Labels come this many rows late: row i is predicted, then row i - delay is
        learned. The rows still waiting when the stream ends are learned then.
    budget : int, str or None, optional
        Replaces the model's own budget. A model that has none runs unbounded.
    on_full : "adapt" or "freeze", optional
        For a learner written in Python. rillet's own take it when they are built.
    watts : float, optional
        The power of one busy core, where energy has to be estimated.
    on_progress : callable, optional
        Given a `Progress` after each batch of rows, the last included. A slow
        learner's batches are cut to about a tenth of a second.
    on_failure : callable, optional
        Given a `Progress` for each row on which the model ran full, at the end
        of that row's batch.

    Raises
    ------
    BudgetError
        If the model cannot fit.
    StreamError
        If the stream cannot be read, or its target is continuous.

    Examples
    --------
    >>> class LastLabel:
    ...     label = None
    ...     def predict_one(self, x):
    ...         return self.label
    ...     def learn_one(self, x, y):
    ...         self.label = y
    >>> rows = [({"hour": hour}, "day" if 6 <= hour < 18 else "night") for hour in range(24)]
    >>> result = evaluate(LastLabel(), rows)
    >>> result.accuracy, result.stream.majority_accuracy
    (0.875, 0.5)
    """
    delay = checked_delay(delay)  # Before a pipe is read or the model's budget is changed.
    watts = checked_watts(watts)
    reader = reader_of(stream, ReadOptions(max_rows=max_rows))
    run = Run(
        model,
        reader.task,
        budget=budget,
        on_full=on_full,
        watts=watts,
        on_progress=on_progress,
        on_failure=on_failure,
    )
    evaluation = Evaluation(reader, [run], delay=delay, jobs=usable_cores())
    evaluation.run()
    result = evaluation.comparison().runs[0]
    if result.bytes_for_all_classes:
        refusal = refused_rows("The model", result.rows_refused, result.bytes_for_all_classes)
        warnings.warn(refusal, RilletWarning, stacklevel=2)
    return result

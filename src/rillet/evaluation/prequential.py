"""Test-then-train evaluation: several learners over one stream, in one pass."""

import math
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

from rillet.errors import BudgetError, OptionError, RilletWarning, StreamError
from rillet.evaluation.held_out import HeldOutTest, Split
from rillet.evaluation.result import Comparison, StreamSummary, summary_of
from rillet.evaluation.run import Run, UnfitRun
from rillet.rows.batch import Batch
from rillet.running.loop import Loop, Sink
from rillet.running.runner import Outcome, Step, vouching
from rillet.running.schedule import Schedule, read_ahead
from rillet.running.stopping import StopSignals
from rillet.running.timed import TimedSchedule
from rillet.streams.reader import Reader, Tally
from rillet.tasks import Retention
from rillet.text import counted


class Evaluation(Sink):
    """Scores the runs on a stream while they learn it, and then on any held-out rows.

    A row is learned at its label's time if the reader has those, or else ``delay`` rows after it
    is predicted, or never if that is None. A run that does not fit its budget drops out. Once
    none is left, that is a `BudgetError`. ``positive`` is as for `Task.baselines`. Results have
    ``retained`` scores only if those are wanted. With ``normal``, the user vouches for the rows.

    Attributes
    ----------
    tally, baselines
        Of the pass over the rows to learn.
    """

    def __init__(
        self,
        rows: Reader | Split,
        runs: Sequence[Run | UnfitRun],
        *,
        delay: int | None = 0,
        jobs: int = 1,
        stop: StopSignals | None = None,
        positive: str | None = None,
        retained: bool = False,
        normal: bool = False,
    ) -> None:
        self._split = split = rows if isinstance(rows, Split) else Split(rows, rows)
        reader, self._delay, self._jobs, self._stop = split.learned, delay, jobs, stop
        self._runs, self._live = runs, [run for run in runs if isinstance(run, Run)]
        self._require_a_live_run()
        self._retention = reader.task.retention() if retained else Retention()
        self._vouching = partial(vouching, [run.runner for run in self._live], normal)
        self._threads = ExitStack()
        self._is_at_end = self._complete = False
        self._test: HeldOutTest | None = None
        self.tally = Tally()
        batches = reader.batches(self.tally)
        # Other threads would count towards a measured run, or one that Python times.
        measured = len(self._live) == 1 and self._live[0].meter.has_counters
        native = all(run.is_native for run in self._live)
        if jobs > 1 and native and not measured and reader.can_read_ahead:
            batches = self._threads.enter_context(closing(read_ahead(batches)))
        self._loop = Loop(_schedule(reader, batches, delay), stop, jobs=1 if measured else jobs)
        late = bool(delay) or isinstance(self._loop.schedule, TimedSchedule)
        self.baselines = reader.task.baselines(
            reader.name, late=late, positive=positive, learns=delay is not None
        )
        for run in self._live:
            run.scorer = reader.task.scorer(self.baselines)

    @property
    def rows(self) -> int:
        return self._loop.schedule.rows

    @property
    def position(self) -> int:
        """Where the stream would be resumed: after those rows, and any skipped among them."""
        is_level = self._is_at_end or self.tally.rows_given == self.rows
        return self.tally.rows_passed if is_level else self._loop.schedule.position

    def run(self, *sinks: Sink) -> None:
        """To the end of the stream, through the labels that come after it, and then the test."""
        with self._threads, self._vouching():
            self._read_the_test()
            self._loop.run(self._live, [self, *sinks])
        if not self.rows:
            name = self._split.learned.name
            raise StreamError(f"{name}: no row has a label, so none can be scored.")
        self._is_at_end = True
        self._warn_of_early_labels()
        if self._split.held_out is not None:
            runners = [run.runner for run in self._fitting()]
            self._test = HeldOutTest(self._split, len(runners))
            self._test.run(
                runners,
                self.baselines,
                self._split.held_out,
                *sinks,
                stop=self._stop,
                jobs=self._jobs,
            )
        self._complete = True

    def learn_waiting_rows(self) -> None:
        """Take this row for the stream's last, even after a signal, and learn all up to it."""
        self._loop.schedule.end()
        with self._vouching():
            Loop(self._loop.schedule).run(self._live, [self])

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        truths = None
        if step.tested:
            # Rows that are not learned have their own baselines, as held-out ones do.
            known = Step(step.tested, step.tested) if self._delay is None else step
            truths = self.baselines.update(known)
        elif step.learned:
            self.baselines.learn(step.learned)
        for run, outcome in zip(self._live, outcomes, strict=True):
            if run.error is None:
                run.score(outcome, truths)
        if step.learned:
            self._retention.add(step.learned)
        if step.tested and self.tally.trail:
            self.tally.trail.reach(self._loop.schedule.position)
        self._require_a_live_run()

    def comparison(self) -> Comparison:
        """The results so far."""
        summary, test = self._summary(), self._test if self._test and self._test.rows else None
        held_out = dict(zip(self._fitting(), test.scores(), strict=True)) if test else {}
        results = []
        for run in self._runs:
            result = run.result(summary, alone=len(self._live) == 1)
            if isinstance(run, Run) and run.error is None:
                retained = self._retention.scores(run.runner, vars(summary) | vars(result))
                result = replace(result, test=held_out.get(run), **retained)
            results.append(result)
        baselines = self.baselines
        return Comparison(
            self._complete,
            summary,
            tuple(results),
            self._split.learned.task,
            baselines.scores() if summary.is_learned else baselines.scores_without_labels(),
            test.summary() if test else None,
            test.baselines() if test else {},
        )

    def _read_the_test(self) -> None:
        """So that a bad row there is found before all the learning, which it would waste."""
        test = self._split.held_out
        if test and test.can_repeat and not self._split.holdout:
            with (self._stop or StopSignals()).waiting():
                deque(test.batches(), maxlen=0)

    def _summary(self) -> StreamSummary:
        reader, schedule = self._split.learned, self._loop.schedule
        summary = replace(
            summary_of(reader, self.baselines, self.rows),
            is_learned=self._delay is not None,
            delay=self._delay or 0,
            unlabelled_rows=min(self.position - self.rows, self.tally.unlabelled_rows),
        )
        if not isinstance(schedule, TimedSchedule):
            return summary
        mean_delay = schedule.total_delay / max(self.rows, 1)
        return replace(summary, label_time=reader.columns.label_time, mean_delay=mean_delay)

    def _fitting(self) -> list[Run]:
        return [run for run in self._live if run.error is None]

    def _warn_of_early_labels(self) -> None:
        reader, schedule = self._split.learned, self._loop.schedule
        if isinstance(schedule, TimedSchedule) and schedule.early_labels:
            warnings.warn(
                f"{reader.name}: {reader.columns.label_time!r} is before {reader.columns.time!r} "
                f"in {counted(schedule.early_labels, 'row')}, and such a row is learned straight "
                "after it is predicted. Check that the columns have one unit and time zone.",
                RilletWarning,
                stacklevel=2,
            )

    def _require_a_live_run(self) -> None:
        errors = [run.error for run in self._runs if run.error is not None]
        if len(errors) < len(self._runs):
            return
        if len(errors) == 1:
            raise errors[0]
        # Of equal needs, the last has usually had the largest budget.
        nearest = min(reversed(errors), key=lambda error: error.required_bytes or math.inf)
        raise BudgetError(
            f"None of the {len(errors)} runs fits its budget. The nearest to fitting: {nearest}",
            nearest.required_bytes,
        )


def _schedule(reader: Reader, batches: Iterator[Batch], delay: int | None) -> Schedule:
    if not reader.task.needs_labels and (delay or reader.columns.time is not None):
        raise OptionError(
            "An anomaly detector learns from no label, so none can be late. Leave out --delay, "
            "--time and --label-time."
        )
    if reader.columns.time is None or delay is None:
        return Schedule(batches, delay)
    if delay:
        raise OptionError("--delay and --label-time both say when labels arrive. Give one.")
    return TimedSchedule(batches, reader.name, reader.columns.time)

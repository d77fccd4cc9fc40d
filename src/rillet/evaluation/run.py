"""One learner's part in an evaluation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from time import process_time, thread_time
from types import EllipsisType
from typing import TYPE_CHECKING, Any

import numpy as np

from rillet.budget import Budget, OnFull
from rillet.compat.python_runner import AnyLearner, as_runner, name_of, seed_of
from rillet.energy import DEFAULT_WATTS, Meter
from rillet.errors import BudgetError
from rillet.evaluation.result import Progress, Result, StreamSummary
from rillet.evaluation.trace import Latency, TraceRecorder
from rillet.front_end import FrontEnd
from rillet.running.runner import Outcome, Runner, Status, Step, Want
from rillet.streams.reader import Reader
from rillet.tasks import Scorer, Task
from rillet.tasks.classification import CLASSIFICATION

if TYPE_CHECKING:
    from rillet.learners.spec import Plan

Callback = Callable[[Progress], object]


class Run(Runner):
    """Meters one model, and keeps its scores. A `BudgetError` ends it, in ``error``.

    ``named`` has fields of the result that the model itself may not know.
    """

    scorer: Scorer

    def __init__(
        self,
        model: AnyLearner | Runner,
        task: Task = CLASSIFICATION,
        *,
        budget: Budget | EllipsisType = ...,
        on_full: OnFull | EllipsisType = ...,
        watts: float = DEFAULT_WATTS,
        on_progress: Callback | None = None,
        on_failure: Callback | None = None,
        front_end: FrontEnd | None = None,
        **named: Any,
    ) -> None:
        self.error: BudgetError | None = None
        self.model = model
        self.runner = as_runner(model, task, budget, on_full, front_end, named.get("options"))
        self.is_native, self.is_fully_timed = self.runner.is_native, self.runner.is_fully_timed
        # The core keeps to its thread, where a library in Python may start others.
        clock = thread_time if self.is_native else process_time
        self.meter = Meter(watts, str(getattr(model, "device", "cpu")), clock)
        self._named: dict[str, Any] = {"learner": name_of(model), "seed": seed_of(model)} | named
        self._on_progress, self._on_failure = on_progress, on_failure
        self._before = self.status()
        self._rows = self._scored_rows = self._budget_events = 0
        self._total_ns = self._total_score = self._cpu_seconds = 0.0
        self._exhausted_at_row: int | None = None
        self._latency = Latency()
        self._recorder = TraceRecorder()

    def status(self) -> Status:
        return self.runner.status()

    def run(self, step: Step, want: Want = Want.NOTHING) -> Outcome:
        try:
            if self.error is None:
                before = self.meter.spent.cpu_seconds
                with self.meter.running():
                    outcome = self.runner.run(step, want)
                whole = self.meter.spent.cpu_seconds - before
                self._cpu_seconds += whole if outcome.cpu_ns is None else outcome.cpu_ns / 1e9
                return outcome
        except BudgetError as error:
            self.error = error
        return Outcome.empty(len(step))

    def score(self, outcome: Outcome, truths: Any) -> None:
        """Without truths, the rows were learned after the stream's end, and count as its last."""
        if truths is None:
            scores = np.full(len(outcome.ran_full), np.nan)
        else:
            scores = self.scorer.update(truths, outcome)
            self._latency.update(outcome.nanoseconds)
            self._recorder.update(scores, outcome)
        rows_before, scored_before, total_before = self._rows, self._scored_rows, self._total_score
        self._rows += 0 if truths is None else len(scores)
        self._scored_rows += int(np.count_nonzero(is_scored := ~np.isnan(scores)))
        self._total_score += float(np.nansum(scores))
        self._total_ns += outcome.total_ns
        full = np.flatnonzero(outcome.ran_full).tolist()
        self._budget_events += len(full)
        if full and self._exhausted_at_row is None:
            self._exhausted_at_row = min(rows_before + full[0] + 1, self._rows)
        if not self._on_failure and not self._on_progress:
            return
        counts = scored_before + is_scored.cumsum()
        means = (total_before + np.nancumsum(scores)) / np.where(counts, counts, np.nan)

        def progress_at(index: int) -> Progress:
            row, budget = min(rows_before + index + 1, self._rows), self._before.usage.budget_bytes
            return Progress(row, float(means[index]), int(outcome.used_bytes[index]), budget)

        if self._on_failure:
            for index in full:
                self._on_failure(progress_at(index))
        if self._on_progress and truths is not None:
            self._on_progress(progress_at(len(scores) - 1))

    def result(self, stream: StreamSummary, alone: bool) -> Result:
        status, budget = self.status(), self._before.usage.budget_bytes
        usage, is_sized = status.usage, status.size_method is not None
        overshot = budget is not None and usage.peak_bytes > budget
        named: dict[str, Any] = {"options": status.options} | self._named
        result = Result(
            **named,
            budget_bytes=budget,
            on_full=status.on_full,
            initial_bytes=usage.initial_bytes if is_sized else None,
            peak_bytes=usage.peak_bytes if is_sized else None,
            final_bytes=usage.used_bytes if is_sized else None,
            size_method=status.size_method,
            # A model that is measured from outside may be found over only at the very end.
            exhausted_at_row=self._exhausted_at_row or (self._rows if overshot else None),
            budget_events=self._budget_events,
            rows_refused=(refused := status.rows_refused - self._before.rows_refused),
            bytes_for_all_classes=status.bytes_for_all_classes if refused else None,
            seconds=(seconds := self._total_ns / 1e9),
            rows_per_second=self._rows / seconds if seconds else None,
            latency_ns=self._latency.summary(),
            energy=self._energy(alone),
            stream=stream,
            trace=self._recorder.trace(),
        )
        if self.error is not None:
            return replace(result, error=str(self.error))
        reason = _breach(result, status, is_over=overshot or (status.frozen and stream.is_learned))
        scores = self.scorer.scores() if self._rows else {}
        result = replace(result, compliant=not reason, reason=reason, **scores)
        failed = reason and result.accuracy is not None
        return replace(result, failure_aware_accuracy=0.0 if failed else result.accuracy)

    def _energy(self, alone: bool) -> dict[str, Any]:
        """The meter also ran while rows were handed over, which the seconds leave out."""
        spent = self.meter.spent
        doubt = self.meter.doubt(spent)
        if doubt is None and not alone:
            doubt = "several runs shared the pass"
        share = min(self._total_ns / 1e9 / spent.seconds, 1) if spent.seconds else 0
        # Counters run with the clock. CPU time does not, if the work has to wait for a core.
        return self.meter.energy(replace(spent.times(share), cpu_seconds=self._cpu_seconds), doubt)


def _breach(result: Result, status: Status, *, is_over: bool) -> str | None:
    if status.misreported:
        return "It reported {:,} bytes, but pickled to {:,}.".format(*status.misreported)
    if result.bytes_for_all_classes:
        return f"It needs {result.bytes_for_all_classes} bytes to hold all the classes."
    if not is_over:
        return None
    what = "stopped learning" if result.on_full == "freeze" else "passed its budget"
    return f"It {what}{f' at row {result.exhausted_at_row:,}' if result.exhausted_at_row else ''}."


@dataclass(frozen=True)
class UnfitRun:
    """A learner that could not be built within its budget, and so is only a row of the result."""

    plan: "Plan"
    error: BudgetError

    def result(self, stream: StreamSummary, alone: bool) -> Result:
        return Result(**vars(self.plan), error=str(self.error), stream=stream)


def start_run(plan: "Plan", reader: Reader, watts: float = DEFAULT_WATTS) -> Run | UnfitRun:
    from rillet.catalogue import OwnLearner, learner_spec  # `evaluate` needs none of its imports.

    spec = learner_spec(plan.learner, reader.task)
    # Another library's model knows neither what was asked for nor its budget.
    told: dict[str, Any] = (
        {}
        if isinstance(spec, OwnLearner)
        else {
            "options": plan.options,
            "seed": plan.seed,
            "budget": plan.budget_bytes,
            "on_full": plan.on_full,
            "front_end": reader.schema.front_end,
        }
    )
    try:
        return Run(spec.build(plan, reader), reader.task, watts=watts, learner=plan.learner, **told)
    except BudgetError as error:
        return UnfitRun(plan, error)

"""Steps from a schedule, through the runners, to the sinks."""

import operator
from collections.abc import Callable, Mapping, Sequence
from concurrent import futures
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from functools import partial, reduce
from time import perf_counter

from rillet.rows.batch import Batch
from rillet.running.cores import predicting_cores
from rillet.running.runner import Outcome, Runner, Step, Want
from rillet.running.schedule import Schedule
from rillet.running.stopping import StopSignals

MOST_STEP_ROWS = 32_768
# Steps are this short so that progress shows, and a signal is soon answered.
_STEP_SECONDS = 0.1
_MOST_GROWTH = 4
# Setting up a step for many compiled runs may take a step's time by itself. Its rows then get
# this many times as long, up to a second, or steps would shrink to one row and stay there.
_WORK_PER_SETUP = 4


class Sink:
    """Something that is done with every step, such as scoring it or printing its answers."""

    want = Want.NOTHING

    def most_rows(self, coming: Batch) -> int:
        """How many of the coming rows the next step may take: at least 1."""
        return MOST_STEP_ROWS

    def around(self, step: Step) -> AbstractContextManager[object]:
        """A context in which the step is run and taken by all the sinks."""
        return nullcontext()

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        """With an outcome for each runner, or none if the step has no row to run."""


class RowCount(Sink):
    """Gives ``show`` the number of rows that have been predicted so far."""

    def __init__(self, show: Callable[[int], None]) -> None:
        self._show, self._rows = show, 0

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        self._rows += len(step.tested or ())
        self._show(self._rows)


class Loop:
    """Between two steps all runners stand at the same row, and only there is ``stop`` heard.

    Up to ``jobs`` native runners take a step at once, and share so many cores where they only
    predict. Steps are sized by how long the earlier ones took, unless the loop is not ``paced``.
    """

    def __init__(
        self,
        schedule: Schedule,
        stop: StopSignals | None = None,
        *,
        jobs: int = 1,
        paced: bool = True,
    ) -> None:
        self.schedule = schedule
        self._stop = stop or StopSignals()
        self._jobs = jobs
        self._paced = paced
        self._step_rows = 1 if paced else MOST_STEP_ROWS

    def run(self, runners: Sequence[Runner], sinks: Sequence[Sink]) -> None:
        """Take every step. Raises `Stopped` for a signal."""
        want = reduce(operator.or_, (sink.want for sink in sinks), Want.NOTHING)
        seconds = dict.fromkeys(runners, 0.0)
        workers = min(self._jobs, sum(runner.is_native for runner in runners))
        share = self._jobs // max(workers, 1)
        with futures.ThreadPoolExecutor(workers) if workers > 1 else nullcontext() as pool:
            while (step := self._next_step(sinks)) is not None:
                began = perf_counter()
                if share > 1 and step.learned is None:
                    step = replace(step, cores=partial(predicting_cores, share))
                with ExitStack() as contexts:
                    for sink in sinks:
                        contexts.enter_context(sink.around(step))
                    has_rows = step.tested or step.learned
                    outcomes = _run_step(step, want, seconds, pool) if has_rows else {}
                    in_order = [outcomes[each] for each in runners] if outcomes else []
                    for sink in sinks:
                        sink.take(step, in_order)
                if self._paced and not step.bad_row:
                    seconds |= {
                        runner: outcome.total_ns / 1e9 for runner, outcome in outcomes.items()
                    }
                    self._pace(step.rows_read, perf_counter() - began, seconds)

    def _next_step(self, sinks: Sequence[Sink]) -> Step | None:
        with self._stop.waiting():
            coming = self.schedule.peek()
        limits = [self._step_rows]
        if isinstance(coming, Batch):
            limits += [sink.most_rows(coming) for sink in sinks]
        return self.schedule.take(min(limits))

    def _pace(self, rows: int, taken: float, seconds: Mapping[Runner, float]) -> None:
        if rows < self._step_rows and taken < _STEP_SECONDS:
            return  # A step that was cut short shows mostly its setup.
        wanted = _STEP_SECONDS
        if all(each.is_fully_timed for each in seconds) and (on_rows := sum(seconds.values())):
            taken, wanted = on_rows, min(max(wanted, (taken - on_rows) * _WORK_PER_SETUP), 1)
        affordable = int(rows * wanted / max(taken, 1e-9))
        self._step_rows = max(1, min(affordable, self._step_rows * _MOST_GROWTH, MOST_STEP_ROWS))


def _run_step(
    step: Step, want: Want, seconds: Mapping[Runner, float], pool: futures.Executor | None
) -> dict[Runner, Outcome]:
    """The others wait for the native runners, since they are charged the whole process's time."""
    # The slowest go first, so that the cores finish together.
    native = sorted((each for each in seconds if each.is_native), key=lambda each: -seconds[each])
    outcomes = (pool.map if pool else map)(lambda runner: runner.run(step, want), native)
    done = dict(zip(native, outcomes, strict=True))
    return done | {runner: runner.run(step, want) for runner in seconds if runner not in done}

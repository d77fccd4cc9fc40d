"""One run of a study, in a process of its own: ``python -m rillet.study.measuring FOLDER``."""

import os
import pickle
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from rillet.catalogue import learner_spec
from rillet.errors import BudgetError, RilletError
from rillet.evaluation.prequential import Evaluation
from rillet.evaluation.result import Result
from rillet.evaluation.run import Run, start_run
from rillet.rows.batch import Batch
from rillet.running.loop import Sink
from rillet.running.runner import Runner, Step
from rillet.streams.reader import Reader
from rillet.study.jobs import Generated, Measures, RunRequest, Unsuitable, failure, generator_hash

# Prediction is timed once a step, so a stream is cut into about this many, unless they get tiny.
_STEPS = 200
_LEAST_STEP_ROWS = 256
_SAMPLE_SHARE = 16
_LEAST_SAMPLE_ROWS = 64

_COPIED = (
    *("accuracy", "balanced_accuracy", "kappa", "kappa_temporal", "log_loss", "compliant"),
    *("failure_aware_accuracy", "initial_bytes", "peak_bytes", "final_bytes", "size_method"),
    *("exhausted_at_row", "budget_events", "rows_refused", "seconds", "rows_per_second"),
)
_TRACED = ("rows", "window_accuracy", "used_bytes", "peak_bytes", "latency_ns")


def measure(job: RunRequest) -> Measures | Unsuitable:
    sys.path.append(job.module_folder)
    if reason := _mismatch(job):
        return Unsuitable(reason)
    try:
        return _evaluated(job, job.source.open(job.rows))
    except BudgetError as error:
        return failure("unfit", str(error))
    except RilletError as error:
        return failure("error", str(error))
    except Exception as error:  # Whatever a learner raises is a result.
        place = traceback.extract_tb(error.__traceback__)[-1]
        kind = type(error).__name__
        reason = f"{kind}: {error} ({Path(place.filename).name}, line {place.lineno})"
        return failure("memory" if "MemoryError" in kind else "error", reason)


def _mismatch(job: RunRequest) -> str | None:
    try:
        version = learner_spec(job.plan.learner).version()
    except RilletError as error:
        return str(error)
    if version != job.version:
        return f"its {job.plan.learner} is version {version}, not {job.version}."
    if isinstance(job.source, Generated) and generator_hash(job.source) != job.data_hash:
        return f"it generates other rows for {job.source.name}, so its rillet or NumPy differs."
    return None


class _PredictionTimer(Sink):
    """``nanoseconds`` has the time spent on predicting the rows up to each of ``ends``."""

    def __init__(self, runner: Runner, rows: int) -> None:
        self.ends, self.nanoseconds = [0], [0.0]
        self._runner, self._step_rows = runner, max(rows // _STEPS, _LEAST_STEP_ROWS)

    def most_rows(self, coming: Batch) -> int:
        return self._step_rows

    @contextmanager
    def around(self, step: Step) -> Iterator[None]:
        sampled = self._sampled(step.tested) if step.tested else 0.0
        yield
        if step.tested:
            self.ends.append(self.ends[-1] + len(step))
            self.nanoseconds.append(self._runner.predicting_ns or self.nanoseconds[-1] + sampled)

    def _sampled(self, batch: Batch) -> float:
        """A compiled loop predicts and learns in one descent, so some rows are predicted twice."""
        if self._runner.predicting_ns is not None:
            return 0.0
        rows = len(batch)
        # The last rows, which will have left the processor's cache by the time their turn comes.
        sample = batch.slice(max(rows - max(rows // _SAMPLE_SHARE, _LEAST_SAMPLE_ROWS), 0), rows)
        return float(np.median(self._runner.run(Step(sample, None)).nanoseconds)) * rows


def _evaluated(job: RunRequest, reader: Reader) -> Measures:
    run = start_run(job.plan, reader)
    evaluation = Evaluation(reader, [run], delay=job.delay)
    assert isinstance(run, Run)
    evaluation.run(timer := _PredictionTimer(run.runner, job.rows))
    result, ends, predicting_ns = evaluation.comparison().runs[0], timer.ends, timer.nanoseconds
    points = np.concatenate([[0], result.trace.rows])
    by_point = np.diff(np.interp(points, ends, predicting_ns)) / np.diff(points)
    predict_ns = min(predicting_ns[-1], result.seconds * 1e9) / job.rows
    return _columns(result) | {
        "predict_ns": predict_ns,
        "update_ns": max(result.seconds * 1e9 / job.rows - predict_ns, 0.0),
        "trace_predict_ns": by_point,
    }


def _columns(result: Result) -> Measures:
    energy = result.energy or {}
    return {
        "status": "finished",
        "majority_accuracy": result.stream.majority_accuracy,
        "no_change_accuracy": result.stream.no_change_accuracy,
        "joules": energy["joules"],
        "cpu_seconds": energy["cpu_seconds"],
        "energy_kind": energy["kind"],
        "energy_source": energy["source"],
        **{name: getattr(result, name) for name in _COPIED},
        **{f"latency_{name}_ns": each for name, each in result.latency_ns.items()},
        **{f"trace_{name}": getattr(result.trace, name) for name in _TRACED},
    }


def _leave_with_the_worker(pipe: int) -> None:
    """The worker holds the other end of this pipe open for as long as it lives."""
    os.read(pipe, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_leave_with_the_worker, args=(0,), daemon=True).start()
    folder = Path(sys.argv[1])
    answer = measure(pickle.loads((folder / "job").read_bytes()))
    (folder / "answer").write_bytes(pickle.dumps(answer))
    os._exit(0)  # A learner's threads must not hold up the next run.

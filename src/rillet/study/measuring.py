"""One run of a study, in a process of its own: ``python -m rillet.study.measuring FOLDER``."""

import os
import pickle
import sys
import threading
import traceback
from pathlib import Path

from rillet.catalogue import learner_spec
from rillet.environment import environment, software
from rillet.errors import BudgetError, RilletError
from rillet.evaluation.prequential import Evaluation
from rillet.evaluation.result import Comparison
from rillet.evaluation.run import Run, start_run
from rillet.streams.reader import Reader
from rillet.study.jobs import Generated, Measures, RunRequest, Unsuitable, failure, generator_hash
from rillet.study.plan import options_text
from rillet.study.records import SCORES, baseline_columns, traced_column
from rillet.study.timing import MedianTimes, SizeChecks
from rillet.tasks.registry import TASKS

_COPIED = (
    *(*SCORES, "coverage", "interval_width", "unanswered_rows", "alarms", "diverged_rows"),
    *("compliant", "reason"),
    *("failure_aware_accuracy", "initial_bytes", "peak_bytes", "final_bytes", "size_method"),
    *("exhausted_at_row", "budget_events", "rows_refused", "seconds", "rows_per_second"),
)
_TRACED = ("rows", "used_bytes", "peak_bytes")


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
        version = learner_spec(job.plan.learner, TASKS[job.task]).version()
    except RilletError as error:
        return str(error)
    if version != job.version:
        return f"its {job.plan.learner} is version {version}, not {job.version}."
    if isinstance(job.source, Generated) and generator_hash(job.source) != job.data_hash:
        return f"it generates other rows for {job.source.name}, so its rillet or NumPy differs."
    return None


def _evaluated(job: RunRequest, reader: Reader) -> Measures:
    reader.task = TASKS[job.task]
    run = start_run(job.plan, reader)
    evaluation = Evaluation(reader, [run], delay=job.delay, retained=True)
    checks = [SizeChecks(run, job.rows)] if isinstance(run, Run) and not run.is_native else []
    # Under a budget, a further check could freeze the model on another row than `evaluate` does.
    evaluation.run(times := MedianTimes(job.rows), *checks * (job.plan.budget_bytes is None))
    return _columns(evaluation.comparison()) | times.columns()


def _columns(found: Comparison) -> Measures:
    (result,), task = found.runs, found.task
    energy, machine = result.energy or {}, environment()
    return {
        "status": "finished",
        "settings": options_text(result.options),
        "processor": machine["processor"],
        "software": software(machine),
        **{
            column: found.baselines.get(name, {}).get(metric.name)
            for metric in task.metrics.values()
            for name, column in baseline_columns(task, metric).items()
        },
        traced_column(task): result.trace.window_accuracy,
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

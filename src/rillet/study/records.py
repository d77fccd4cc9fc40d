"""A run's result as a row of a table."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa

from rillet.errors import OptionError
from rillet.study.jobs import Measures, failure
from rillet.study.plan import RunSpec
from rillet.tasks import Metric, Task
from rillet.tasks.anomaly import ANOMALY
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.registry import TASKS
from rillet.tasks.regression import REGRESSION

Record = Mapping[str, Any]

# So much of a peak may be holes in the arena, which a model can close without running full.
HOLE_SHARE = 1 / 16
# Shrubs also needs room for a new tree that it may then drop, which no peak shows.
PEAKS_NEEDED = {"shrubs": 2}

# By task and then by metric: the baselines whose scores are stored.
_BASELINES: dict[str, dict[str, tuple[str, ...]]] = {
    CLASSIFICATION.name: {"accuracy": ("majority", "no-change")},
    REGRESSION.name: dict.fromkeys(("rmse", "mae", "r2"), ("mean", "last value")),
    ANOMALY.name: {"roc_auc": ("chance",), "pr_auc": ("chance",)},
}


def scores_of(task: Task) -> dict[str, Metric]:
    """What a study can be ranked by."""
    metrics = [*task.metrics.values()]
    if retained := task.retained_metric:
        metrics.append(replace(retained, words=f"retained {retained.words}"))
    return {metric.name: metric for metric in metrics if metric.can_rank}


def baseline_columns(task: Task, metric: Metric) -> dict[str, str]:
    """By the baseline's name."""
    names = _BASELINES[task.name].get(metric.name, ())
    return {name: f"{re.sub('[- ]', '_', name)}_{metric.name}" for name in names}


def traced_column(task: Task) -> str:
    return f"trace_window_{task.traced_metric.name}"


def _baseline_columns_of(task: Task) -> list[str]:
    return [each for e in task.metrics.values() for each in baseline_columns(task, e).values()]


# Of every task.
SCORES = [*dict.fromkeys(name for task in TASKS.values() for name in scores_of(task))]
BASELINES = [name for task in TASKS.values() for name in _baseline_columns_of(task)]

_WHATEVER_THE_BUDGET = ("size_method", "initial_bytes", *BASELINES)


def _typed(kind: pa.DataType, names: str) -> list[tuple[str, pa.DataType]]:
    return [(name, kind) for name in names.split()]


# Those of every task.
COLUMNS = pa.schema(
    _typed(pa.string(), "key stream data_hash")
    + _typed(pa.int64(), "rows delay")
    + _typed(pa.bool_(), "partial")
    + _typed(pa.string(), "learner label version options settings on_full")
    + _typed(pa.int64(), "seed budget_bytes")
    + _typed(pa.string(), "status reason answered_by")
    + _typed(pa.bool_(), "compliant")
    + _typed(pa.float64(), "accuracy failure_aware_accuracy balanced_accuracy kappa")
    + _typed(pa.float64(), "kappa_temporal log_loss majority_accuracy no_change_accuracy")
    + _typed(pa.float64(), "macro_f1 roc_auc pr_auc retained_accuracy")
    + _typed(pa.float64(), "recall false_alarm_rate alarm_rate chance_roc_auc chance_pr_auc")
    + _typed(pa.float64(), "rmse mae r2 coverage interval_width mean_rmse mean_mae mean_r2")
    + _typed(pa.float64(), "last_value_rmse last_value_mae last_value_r2 retained_rmse")
    + _typed(pa.int64(), "unanswered_rows alarms diverged_rows")
    + _typed(pa.string(), "size_method")
    + _typed(pa.int64(), "initial_bytes peak_bytes final_bytes exhausted_at_row")
    + _typed(pa.int64(), "budget_events rows_refused latency_p50_ns latency_p99_ns latency_max_ns")
    + _typed(pa.float64(), "seconds rows_per_second predict_ns update_ns joules cpu_seconds")
    + _typed(pa.string(), "energy_kind energy_source processor software")
    + _typed(pa.float64(), "wall_seconds time_limit_seconds")
    + _typed(pa.int64(), "memory_limit_bytes")
    + _typed(pa.list_(pa.int64()), "trace_rows trace_used_bytes trace_peak_bytes")
    + _typed(pa.list_(pa.float32()), "trace_window_accuracy trace_window_alarm_rate")
    + _typed(pa.list_(pa.float64()), "trace_window_mae")
    + _typed(pa.list_(pa.float32()), "trace_latency_ns trace_predict_ns trace_update_ns")
)


def columns_of(task: Task) -> pa.Schema:
    """Every file of a folder has all of these, so that any reader can stack the files."""

    def own(task: Task) -> set[str]:
        return {*task.keys, *_baseline_columns_of(task), traced_column(task)}

    foreign = set().union(*map(own, TASKS.values())) - own(task)
    return pa.schema(column for column in COLUMNS if column.name not in foreign)


def record_of(run: RunSpec, delay: int, measures: Measures) -> Record:
    return {
        **dict.fromkeys(COLUMNS.names),
        **measures,
        "key": run.key,
        "stream": run.stream.name,
        "data_hash": run.stream.data_hash,
        "rows": run.rows,
        "delay": delay,
        "partial": run.is_partial,
        "learner": run.learner.name,
        "label": run.learner.label,
        "version": run.learner.version,
        "options": run.configuration.options,
        "on_full": run.on_full,
        "seed": run.seed,
        "budget_bytes": run.budget,
    }


def answer_from(unbounded: Record, run: RunSpec) -> Measures | None:
    """What a run under a budget would give, if the same run without one shows it.

    Until a model first runs full it is the unbounded one. Frozen, it has then failed.
    """
    assert run.budget is not None
    if unbounded["status"] != "finished" or unbounded["peak_bytes"] is None:
        return None
    origin = {"answered_by": unbounded["key"], "wall_seconds": 0.0}
    if unbounded["peak_bytes"] * PEAKS_NEEDED.get(run.learner.name, 1) <= run.budget:
        return {k: v for k, v in unbounded.items() if not k.startswith("trace_")} | origin
    origin |= {key: unbounded[key] for key in _WHATEVER_THE_BUDGET}
    if unbounded["initial_bytes"] > run.budget:
        return failure("unfit", f"It needs {unbounded['initial_bytes']} bytes to start.") | origin
    if run.on_full == "adapt" or run.budget >= unbounded["peak_bytes"] * (1 - HOLE_SHARE):
        return None
    row = first_row_over(unbounded, run.budget)
    frozen = failure("finished", f"It stopped learning by row {row:,}.")
    return frozen | {"exhausted_at_row": row} | origin


def first_row_over(record: Record, budget: int) -> int | None:
    """The first point of the trace by which the model had passed the budget; 0 for the start."""
    if record["initial_bytes"] > budget:
        return 0
    if record["peak_bytes"] <= budget:
        return None
    # A peak within a row is in no point, and is then put at the nearest that is.
    level = min(budget + 1, max(record["trace_peak_bytes"]))
    points = zip(record["trace_rows"], record["trace_peak_bytes"], strict=True)
    return next(int(row) for row, peak in points if peak >= level)


def score_named(name: str, task: Task) -> Metric:
    """In any letter case, with hyphens or spaces too."""
    key = name.strip().lower().replace("-", "_").replace(" ", "_")
    # Every ranking is failure-aware.
    if found := scores_of(task).get(key.removeprefix("failure_aware_")):
        return found
    raise OptionError(
        f"--metric {name!r} is not a score to rank by. Use one of: {', '.join(scores_of(task))}."
    )

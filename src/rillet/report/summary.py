"""The table and the sentences that the terminal and the HTML report share."""

from collections.abc import Mapping, Sequence
from typing import Any

from rillet import text
from rillet.budget import format_size
from rillet.evaluation.result import Comparison, Result, StreamSummary, refused_rows
from rillet.report import classes
from rillet.tasks import BaselineScores, Metric, Task
from rillet.tasks.classification import CLASSIFICATION

_COSTS = ("Peak size", "Full at row", "Rows/s", "p99", "Energy")
_RARE_HEADINGS = ("Learner", "Budget", "Precision", "Recall", "Macro F1", "ROC AUC", "PR AUC")

_ROWS_TO_DOUBT_A_LABEL = 20
_WHICH_LABEL = "The label is the last column unless --target names another."


def headline(stream: StreamSummary) -> str:
    rows, features = text.counted(stream.rows, "row"), text.counted(stream.features, "feature")
    late = f", labels {text.counted(stream.delay, 'row')} late" if stream.delay else ""
    return f"{rows}, {features}, {text.counted(stream.classes, 'class', 'classes')}{late}"


def run_name(run: Result) -> str:
    budget = "unbounded" if run.budget_bytes is None else f"at {format_size(run.budget_bytes)}"
    return f"{text.printable(run.learner)} {budget}"


def headings(task: Task) -> list[str]:
    scores = [metric.heading for metric in task.metrics.values() if metric.is_in_main_table]
    return ["Learner", "Budget", *scores, *_COSTS]


def run_cells(run: Result, task: Task = CLASSIFICATION) -> dict[str, str]:
    """A row of the table, by heading. Cells that do not apply are absent."""
    names = {"Learner": text.printable(run.learner), "Budget": format_size(run.budget_bytes)}
    if run.error is not None:
        return names | {task.main_metric.heading: "no fit"}
    return names | {
        **{metric.heading: metric.shown(metric.of(run)) for metric in task.metrics.values()},
        "Peak size": text.size(run.peak_bytes),
        "Full at row": text.whole(run.exhausted_at_row) if run.exhausted_at_row else "never",
        "Rows/s": text.whole(run.rows_per_second),
        "p99": text.duration(run.latency_ns["p99"]),
        "Energy": text.energy(run.energy),
    }


def baseline_cells(baselines: BaselineScores, *metrics: Metric) -> list[dict[str, str]]:
    return [
        {"Learner": name} | {each.heading: each.shown(scores.get(each.name)) for each in metrics}
        for name, scores in baselines.items()
    ]


def rare_class_table(
    runs: Sequence[Result],
) -> tuple[str, Sequence[str], list[dict[str, str]]] | None:
    """A title, headings and a row for each run, if the stream has a rare class."""
    rare = [(run, each) for run in runs if (each := classes.rare_class(run))]
    if not rare:
        return None
    run, rarest = rare[0]
    title = (
        f"The rarest class is {classes.label_text(rarest.label)}, with "
        f"{text.counted(rarest.rows, 'row')} ({text.percent(rarest.rows / run.stream.rows)}). "
        "Precision and recall are for it."
    )
    shown = _RARE_HEADINGS if run.stream.classes == 2 else _RARE_HEADINGS[:-2]
    return title, shown, [run_cells(run) | classes.class_cells(each) for run, each in rare]


def run_notes(runs: Sequence[Result]) -> list[str]:
    """A sentence on each run that is not compliant."""
    return [f"{run_name(run)} {_failure(run)}" for run in runs if not run.compliant]


def energy_notes(readings: Sequence[Mapping[str, Any] | None]) -> list[str]:
    """A sentence on each source of the joules in a table."""
    sources = dict.fromkeys((each["kind"], each["source"]) for each in readings if each)
    return [f"Energy is {kind}: {source}." for kind, source in sources]


def input_warnings(comparison: Comparison) -> list[str]:
    refused = {
        run_name(run): (run.rows_refused, run.bytes_for_all_classes) for run in comparison.runs
    }
    stream = comparison.stream
    too_late = [
        f"With --delay {stream.delay}, no label arrived before the last of the {stream.rows:,} "
        "rows was predicted. Lower it, or give a longer stream."
    ]
    unlearned = stream.delay and stream.delay + 1 >= stream.rows > 0
    sentences = row_warnings(stream.unlabelled_rows, refused) + (too_late if unlearned else [])
    if stream.classes == 1 and stream.rows + stream.unlabelled_rows >= _ROWS_TO_DOUBT_A_LABEL:
        sentences.append(f"Every label is the same. {_WHICH_LABEL}")
    return sentences + identifier_warnings(stream)


def identifier_warnings(stream: StreamSummary) -> list[str]:
    """A sentence if the labels hardly repeat, as where an ID is the last column."""
    if stream.rows < _ROWS_TO_DOUBT_A_LABEL or stream.classes < 0.9 * stream.rows:
        return []
    return [
        f"The labels hardly repeat: {stream.rows:,} rows have {stream.classes:,} different ones. "
        + _WHICH_LABEL
    ]


def row_warnings(unlabelled: int, refused_by: dict[str, tuple[int, int | None]]) -> list[str]:
    """A sentence on each kind of row that was skipped or not learned, as for `refused_rows`."""
    sentences = []
    if unlabelled:
        sentences.append(f"Skipped {text.counted(unlabelled, 'row')} without a label.")
    sentences += [refused_rows(name, *each) for name, each in refused_by.items() if each[0]]
    return sentences


def _failure(run: Result) -> str:
    if run.error is not None:
        return f"does not fit: {text.printable(run.error)}"
    if run.bytes_for_all_classes:
        needed = f"{run.bytes_for_all_classes} bytes"
        return f"needs {needed} to hold all the classes, so its failure-aware accuracy is 0."
    what = "stopped learning" if run.on_full == "freeze" else "passed its budget"
    when = f" at row {run.exhausted_at_row:,}" if run.exhausted_at_row else ""
    return f"{what}{when}, so its failure-aware accuracy is 0."

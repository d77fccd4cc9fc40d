"""The table and the sentences that the terminal and the HTML report share."""

from collections.abc import Mapping, Sequence
from typing import Any

from rillet import text
from rillet.budget import format_size
from rillet.evaluation.result import (
    Comparison,
    Result,
    Scores,
    StreamSummary,
    loss_of,
    refused_rows,
)
from rillet.learners.spec import Plan
from rillet.report import classes, retention
from rillet.tasks import BaselineScores, Metric, Task
from rillet.tasks.classification import CLASSIFICATION

HELD_OUT, _RETAINED = "Held out", "Retained"
_COSTS = ("Peak size", "Full at row", "Rows/s", "p99", "Energy")
_RARE_HEADINGS = ("Learner", "Budget", "Precision", "Recall", "Macro F1", "ROC AUC", "PR AUC")

_MOST_VALUES = 8
_ROWS_TO_DOUBT_A_LABEL = 20
_WHICH_LABEL = "The label is the last column unless --target names another."


def headline(stream: StreamSummary) -> str:
    rows, features = text.counted(stream.rows, "row"), text.counted(stream.features, "feature")
    parts = [rows, features, text.counted(stream.classes, "class", "classes")]
    if not stream.is_learned:
        parts.append("only predicted")
    elif late := lateness(stream):
        parts.append(f"labels {late}")
    return ", ".join(parts)


def lateness(stream: StreamSummary) -> str | None:
    if stream.label_time is not None:
        return f"{text.counted(round(stream.mean_delay), 'row')} late on average"
    return f"{text.counted(stream.delay, 'row')} late" if stream.delay else None


def label_assumption(stream: StreamSummary) -> str:
    """What a score while learning takes for granted."""
    late = lateness(stream)
    return f"if every label comes, {late}" if late else "if a true label follows every row"


def held_out_rows(stream: StreamSummary) -> str:
    """Which they are, for those that the user chose."""
    rows = text.counted(stream.rows, "row")
    if stream.holdout_by is None:
        return f"the {rows} of {text.printable(stream.name)}"
    values = [classes.label_text(each) for each in stream.held_out_values or ()]
    which = f"is {text.some_of(values, _MOST_VALUES)}" if values else "is in a fifth of its values"
    return f"the {rows} whose {text.name(stream.holdout_by)} {which}"


def entry_name(plan: Plan) -> str:
    settings = (f"{name}={value}" for name, value in plan.options.items())
    return text.printable(" ".join([plan.learner, *settings]))


def run_name(run: Result) -> str:
    budget = "unbounded" if run.budget_bytes is None else f"at {format_size(run.budget_bytes)}"
    return f"{text.printable(run.learner)} {budget}"


def headings(found: Comparison) -> list[str]:
    main, *scores = (each.heading for each in found.task.metrics.values() if each.is_in_main_table)
    afterwards = [HELD_OUT] * bool(found.test_stream) + [_RETAINED] * retention.is_shown(found)
    return ["Learner", "Budget", main, *afterwards, *scores, *_COSTS]


def score_cells(scores: Scores, task: Task = CLASSIFICATION) -> dict[str, str]:
    return {metric.heading: metric.shown(metric.of(scores)) for metric in task.metrics.values()}


def run_cells(run: Result, task: Task = CLASSIFICATION) -> dict[str, str]:
    """A row of the table, by heading. Cells that do not apply are absent."""
    names, main = _name_cells(run), task.main_metric
    if run.error is not None:
        return names | {main.heading: "no fit"}
    return names | {
        **score_cells(run, task),
        HELD_OUT: main.shown(main.of(run.test) if run.test else None),
        _RETAINED: text.percent(run.retained_accuracy),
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


def main_baseline_cells(found: Comparison) -> list[dict[str, str]]:
    main, held_out = found.task.main_metric, found.test_baselines
    return [
        cells | {HELD_OUT: main.shown(held_out.get(cells["Learner"], {}).get(main.name))}
        for cells in baseline_cells(found.baselines, main)
    ]


def held_out_table(found: Comparison) -> tuple[str, list[str], list[dict[str, str]]] | None:
    """A title, headings and a row for each run, if some rows were held out."""
    if (stream := found.test_stream) is None:
        return None
    scored = [(run, run.test) for run in found.runs if run.test]
    # No label arrives, so there is no last one to repeat.
    metrics = [each for each in found.task.metrics.values() if each.name != "kappa_temporal"]
    shown = [m.heading for m in metrics if any(m.of(scores) is not None for _, scores in scored)]
    title = f"After the last label, on {held_out_rows(stream)}:"
    rows = [_name_cells(run) | score_cells(scores, found.task) for run, scores in scored]
    return title, ["Learner", "Budget", *shown], rows


def score_notes(found: Comparison) -> list[str]:
    """What each of the table's scores assumes."""
    sentences, main = [], found.task.main_metric.heading
    if found.stream.is_learned and (found.test_stream or retention.is_shown(found)):
        sentences.append(f"{main} is while learning, and holds {label_assumption(found.stream)}.")
    if found.test_stream and found.stream.is_learned:
        sentences.append(f"{HELD_OUT} is on rows that were never learned, after the last label.")
    sentences += [retention.KEY] * retention.is_shown(found)
    # A new model's first row goes without saying.
    counts = {run.unanswered_rows for run in found.runs if run.error is None}
    if max(counts, default=0) > 1:
        sentences.append(
            f"{'Up to ' * (len(counts) > 1)}{max(counts):,} rows had no answer. They count as "
            "wrong, and are left out of log loss and AUC."
        )
    return sentences


def retention_notes(found: Comparison) -> list[str]:
    """A sentence on each run that has kept far less than its score while learning suggests."""
    runs = [run for run in found.runs if run.retained_accuracy is not None]
    sentences = (retention.meaning(run_name(run), loss_of(run)) for run in runs)
    return list(filter(None, sentences)) if retention.is_shown(found) else []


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
    if stream.label_time is not None and 1 < stream.rows <= 2 * stream.mean_delay + 1:
        sentences.append(
            "No label arrived before the last row was predicted. Check that --time and "
            "--label-time have one unit."
        )
    if tested := next((run for run in comparison.runs if run.test), None):
        sentences += held_out_warnings(tested)
    return sentences + identifier_warnings(stream)


def held_out_warnings(run: Result) -> list[str]:
    """On the rows of a test that the user chose."""
    assert run.test is not None
    taught, stream = (each.label for each in run.per_class), run.test.stream
    sentences = retention.untaught_warnings(taught, run.test) if run.stream.is_learned else []
    if stream.unlabelled_rows:
        rows = text.counted(stream.unlabelled_rows, "row")
        sentences.append(f"Skipped {rows} of {stream.name} without a label.")
    return sentences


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


def _name_cells(run: Result) -> dict[str, str]:
    return {"Learner": text.printable(run.learner), "Budget": format_size(run.budget_bytes)}


def _failure(run: Result) -> str:
    if run.error is not None:
        return f"does not fit: {text.printable(run.error)}"
    if run.bytes_for_all_classes:
        needed = f"{run.bytes_for_all_classes} bytes"
        return f"needs {needed} to hold all the classes, so its failure-aware accuracy is 0."
    what = "stopped learning" if run.on_full == "freeze" else "passed its budget"
    when = f" at row {run.exhausted_at_row:,}" if run.exhausted_at_row else ""
    return f"{what}{when}, so its failure-aware accuracy is 0."

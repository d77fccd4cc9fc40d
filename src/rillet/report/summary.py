"""The sentences that the terminal and the HTML report share."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import Any

from rillet import text
from rillet.budget import format_size
from rillet.environment import environment, software
from rillet.evaluation.result import (
    Comparison,
    Result,
    StreamSummary,
    dominant_rows,
    refused_rows,
)
from rillet.learners.spec import Plan
from rillet.report import classes, retention
from rillet.report.tables import SPREAD_KEY
from rillet.report.task_wording import TASK_WORDINGS
from rillet.tasks import Task
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.registry import TASKS

HELD_OUT = "Held out"

_MOST_VALUES = 8
_ROWS_TO_DOUBT_A_LABEL = 20
_WHICH_LABEL = "The label is the last column unless --target names another."


def headline(stream: StreamSummary) -> str:
    rows, features = text.counted(stream.rows, "row"), text.counted(stream.features, "feature")
    targets = TASK_WORDINGS[stream.task].targets(stream)
    parts = [rows, features, *filter(None, [targets])]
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


def run_name(run: Result, seeds: int = 1) -> str:
    """With its seed, if it is one of several ``seeds``."""
    budget = "unbounded" if run.budget_bytes is None else f"at {format_size(run.budget_bytes)}"
    return f"{text.printable(run.learner)} {budget}" + f" with seed {run.seed}" * (seeds > 1)


def score_notes(found: Comparison, dropped: Collection[str] = ()) -> list[str]:
    """What each of the table's scores assumes, but for the headings that had no room."""
    sentences = _label_notes(found) if found.task.needs_labels else []
    if found.seeds > 1:
        same_rows = " All have the same held-out rows, which the first seed chose."
        by_column = bool(found.test_stream and found.test_stream.holdout_by)
        sentences.append(
            f"Figures are means of {found.seeds} seeds. {SPREAD_KEY}{same_rows * by_column}"
        )
    return sentences + TASK_WORDINGS[found.task.name].score_notes(found, dropped)


def _label_notes(found: Comparison) -> list[str]:
    sentences, main = [], found.task.main_metric.heading
    if found.stream.is_learned and (found.test_stream or retention.is_shown(found)):
        sentences.append(f"{main} is while learning, and holds {label_assumption(found.stream)}.")
    if found.test_stream and found.stream.is_learned:
        sentences.append(f"{HELD_OUT} is on rows that were never learned, after the last label.")
    return sentences + [TASK_WORDINGS[found.task.name].retained_key] * retention.is_shown(found)


def retention_notes(found: Comparison) -> list[str]:
    """A sentence on each learner that has kept far less than its score while learning suggests.

    Of several seeds, it is on the one that has kept least.
    """
    sentences: list[str] = []
    if not (metric := found.task.retained_metric) or not retention.is_shown(found):
        return sentences
    for group in found.groups:
        runs = (run for run in group if metric.of(run) is not None)
        told = (
            TASK_WORDINGS[found.task.name].loss(run_name(run, found.seeds), run)
            for run in sorted(runs, key=lambda run: metric.merit(metric.of(run)))
        )
        sentences += islice(filter(None, told), 1)
    return sentences


def run_notes(found: Comparison) -> list[str]:
    """A sentence on each learner that is not compliant, with the first of its seeds that is not."""
    sentences = []
    for group in found.groups:
        if failed := [run for run in group if not run.compliant]:
            others = f" Of its {found.seeds} seeds, {len(failed)} failed." * (len(failed) > 1)
            sentences.append(f"{run_name(failed[0], found.seeds)} {_failure(failed[0])}{others}")
    return sentences


def energy_notes(readings: Sequence[Mapping[str, Any] | None]) -> list[str]:
    """A sentence on each source of the joules in a table."""
    sources = dict.fromkeys((each["kind"], each["source"]) for each in readings if each)
    return [f"Energy is {kind}: {source}." for kind, source in sources]


def measured_with() -> str:
    machine = environment()
    return text.printable(f"Measured on {machine['processor']}, with {software(machine)}.")


def input_warnings(comparison: Comparison) -> list[str]:
    sentences = _label_warnings(comparison) if comparison.task.needs_labels else []
    return sentences + TASK_WORDINGS[comparison.task.name].warnings(comparison)


def _label_warnings(comparison: Comparison) -> list[str]:
    refused = {
        run_name(run, comparison.seeds): (run.rows_refused, run.bytes_for_all_classes)
        for run in comparison.runs
    }
    stream = comparison.stream
    too_late = [
        f"With --delay {stream.delay}, no label arrived before the last of the {stream.rows:,} "
        "rows was predicted. Lower it, or give a longer stream."
    ]
    unlearned = stream.delay and stream.delay + 1 >= stream.rows > 0
    sentences = row_warnings(
        stream.unlabelled_rows, refused, window=stream.window, task=comparison.task
    )
    sentences += too_late if unlearned else []
    sentences += _unanswered_warnings(comparison) + dominant_rows(comparison.runs)
    is_constant = stream.classes == 1 or stream.target_sd == 0
    if is_constant and stream.rows + stream.unlabelled_rows >= _ROWS_TO_DOUBT_A_LABEL:
        sentences.append(f"Every label is the same. {_WHICH_LABEL}")
    if stream.label_time is not None and 1 < stream.rows <= 2 * stream.mean_delay + 1:
        sentences.append(
            "No label arrived before the last row was predicted. Check that --time and "
            "--label-time have one unit."
        )
    if tested := next((run for run in comparison.runs if run.test), None):
        sentences += held_out_warnings(tested)
    return sentences + identifier_warnings(stream)


def _unanswered_warnings(found: Comparison) -> list[str]:
    """Of each learner, for the first of its seeds that has one."""
    sentences: list[str] = []
    for group in found.groups:
        told = (
            TASK_WORDINGS[found.task.name].unanswered(run_name(run, found.seeds) + where, scores)
            for run in group
            for where, scores in (("", run), (", on the held-out rows,", run.test))
            if scores
        )
        sentences += islice(filter(None, told), 1)
    return sentences


def held_out_warnings(run: Result) -> list[str]:
    """On the rows of a test that the user chose."""
    assert run.test is not None
    taught, stream = (each.label for each in run.per_class), run.test.stream
    sentences = retention.untaught_warnings(taught, run.test) if run.stream.is_learned else []
    if stream.unlabelled_rows:
        rows = text.counted(stream.unlabelled_rows, "window" if stream.window else "row")
        label = _label_needed(stream.window, TASKS[stream.task])
        sentences.append(f"Skipped {rows} of {stream.name} without {label}.")
    return sentences


def identifier_warnings(stream: StreamSummary) -> list[str]:
    """A sentence if the labels hardly repeat, as where an ID is the last column."""
    if stream.rows < _ROWS_TO_DOUBT_A_LABEL or stream.classes < 0.9 * stream.rows:
        return []
    return [
        f"The labels hardly repeat: {stream.rows:,} rows have {stream.classes:,} different ones. "
        + _WHICH_LABEL
    ]


def row_warnings(
    unlabelled: int,
    refused_by: dict[str, tuple[int, int | None]],
    *,
    window: object = None,
    task: Task = CLASSIFICATION,
) -> list[str]:
    """A sentence on each kind of row that was skipped or not learned, as for `refused_rows`."""
    sentences = []
    if unlabelled:
        rows = text.counted(unlabelled, "window" if window else "row")
        sentences.append(f"Skipped {rows} without {_label_needed(window, task)}.")
    sentences += [refused_rows(name, *each) for name, each in refused_by.items() if each[0]]
    return sentences


def _label_needed(window: object, task: Task) -> str:
    """A window's samples must share a class, but any of them may give it a number."""
    return "a single label" if window and not task.has_numeric_target else "a label"


def _failure(run: Result) -> str:
    if run.error is not None:
        return f"does not fit: {text.printable(run.error)}"
    what = (run.reason or "").removeprefix("It ").removesuffix(".")
    return f"{what}, so it is not compliant and counts as 0 in rankings."

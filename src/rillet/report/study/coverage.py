"""Which of a study's runs are done, and on what."""

import json
from collections import Counter

from matplotlib.figure import Figure

from rillet import text
from rillet.report.exports import Drawing
from rillet.report.study.chapter import Chapter, baseline_headings
from rillet.report.study.drawing import WIDTH
from rillet.report.tables import Column, Table, settings
from rillet.study.findings import Findings
from rillet.study.jobs import FAILURES
from rillet.study.plan import PlannedLearner, RunSpec, Summary

_STATES = {
    "finished": ("Run", "#0969da"),
    "answered": ("From a trace", "#6cb2f5"),
    "unfit": ("No fit", "#8c959f"),
    "timeout": ("Out of time", "#d4a72c"),
    "memory": ("Out of memory", "#e16f24"),
    "crashed": ("Crashed", "#cf222e"),
    "error": ("Error", "#7d1a4a"),
    "pending": ("To do", "#e6e9ed"),
}


def coverage(found: Findings) -> Chapter:
    plan, counts = found.plan, found.coverage.states
    runs = Table(
        "coverage-runs",
        "Runs of each learner",
        [Column("Learner"), *(Column(title, text.whole) for title, _ in _STATES.values())],
        [[name, *(counts[name][state] for state in _STATES)] for name in found.learners],
    )
    streams = Table(
        "coverage-streams",
        "Streams",
        [
            Column("Stream"),
            *(Column(title, text.whole) for title in ("Rows", "Features", "Known drifts")),
            *baseline_headings(found.task, found.task.main_metric),
            *map(Column, ("Extent", "Hash")),
        ],
        [
            [
                *(each.name, each.rows, each.features, len(each.drifts)),
                *found.baselines(each, None, found.task.main_metric),
                *("partial" if each.partial else "whole", each.data_hash),
            ]
            for each in plan.streams
        ],
    )
    learners = Table(
        "coverage-learners",
        "Learners, and the options that were tried",
        [
            *map(Column, ("Learner", "Name", "Version", "Options")),
            Column("Configurations", text.whole),
        ],
        [[e.label, e.name, e.version, _tried(e), len(e.configurations)] for e in plan.learners],
    )
    made = Counter(
        (each["processor"] or "not recorded", each["software"] or "not recorded")
        for _, each in found.coverage.recorded
        if each["status"] == "finished" and not each["answered_by"]
    )
    machines = Table(
        "coverage-machines",
        "Processors and versions",
        [Column("Processor"), Column("Software"), Column("Runs", text.whole)],
        [[*machine, count] for machine, count in made.items()],
    )
    sentences = [
        "A model is the unbounded one until it first runs full. So where no option is left to the "
        "budget, the unbounded run's trace answers for a budget without a run of its own."
    ]
    if any(stream.partial for stream in plan.streams):
        sentences.append("Scores on a partial stream cannot be compared with published ones.")
    drawing = Drawing("coverage-runs", "Runs of each learner, by outcome.", _figure(found))
    tables = [runs, streams, learners, machines, *_failed(found)]
    return Chapter("Run coverage", sentences, [drawing], tables)


def failures(found: Findings) -> list[tuple[RunSpec, Summary]]:
    """With the runs whose own account of their size was found untrue."""
    return [
        (run, each)
        for run, each in found.coverage.recorded
        if each["status"] in FAILURES
        or (run.learner.takes_budget and each["size_method"] == "pickled")
    ]


def _tried(learner: PlannedLearner) -> str:
    values: dict[str, dict[str, None]] = {}
    for configuration in learner.configurations:
        for key, value in json.loads(configuration.options).items():
            values.setdefault(key, {})[str(value)] = None
    return settings(
        {key: text.some_of([*each], 6).replace(", ", "/") for key, each in values.items()}
    )


def _failed(found: Findings) -> list[Table]:
    causes = Counter(
        (run.learner.label, run.stream.label, each["status"], each["reason"])
        for run, each in failures(found)
    )
    columns = [*map(Column, ("Learner", "Stream", "Status", "Reason")), Column("Runs", text.whole)]
    rows = [[*cause, count] for cause, count in causes.items()]
    return (
        [Table("coverage-failures", "Failed runs", columns, rows, len(rows) > 20)] if rows else []
    )


def _figure(found: Findings) -> Figure:
    figure = Figure(figsize=(WIDTH, 1 + 0.28 * len(found.learners)), layout="constrained")
    axes, places = figure.add_subplot(), range(len(found.learners))
    starts = [0] * len(places)
    for state, (title, colour) in _STATES.items():
        if any(counts := [found.coverage.states[name][state] for name in found.learners]):
            axes.barh(places, counts, left=starts, color=colour, label=title)
            starts = [start + count for start, count in zip(starts, counts, strict=True)]
    axes.set_yticks(places, map(text.name, found.learners))
    axes.invert_yaxis()
    axes.grid(False)
    axes.set_xlabel("Runs")
    figure.legend(loc="outside upper center", ncols=len(_STATES), frameon=False)
    return figure

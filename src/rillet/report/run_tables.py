"""The tables of an evaluation. A row is a learner at a budget, over its seeds."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from rillet import text
from rillet.budget import format_size
from rillet.evaluation.result import Comparison, Result
from rillet.report import classes, retention, summary
from rillet.report.summary import HELD_OUT, held_out_rows
from rillet.report.tables import Column, Table, cells, how_many, settings, setup_table
from rillet.tasks import BaselineScores, Metric, Task
from rillet.tasks.classification import CLASSIFICATION

Group = Sequence[Result]
# A title, the headings, and each row's cells by heading.
Shown = tuple[str, list[str], list[dict[str, str]]]

_NAMES = ("Learner", "Budget")
_FULL = Column("Full at row", text.whole, of="exhausted_at_row")
_ENERGY = Column("Energy", text.joules, "J", lambda run: run.energy["joules"])
_COSTS = (
    Column("Peak size", text.size, "bytes", "peak_bytes"),
    _FULL,
    Column("Rows/s", text.whole, of="rows_per_second"),
    Column("p99", text.duration, "ns", lambda run: run.latency_ns["p99"]),
    _ENERGY,
)
_OF_A_CLASS = (
    Column("Precision", text.percent, of="precision"),
    Column("Recall", text.percent, of="recall"),
    Column("F1", text.decimal, of="f1"),
)
_RARE_HEADINGS = (*_NAMES, "Precision", "Recall", "Macro F1", "ROC AUC", "PR AUC")


def shown_metrics(found: Comparison) -> list[Metric]:
    """Those of the main table, the leading one first. A task without labels may lack most,
    and a regressor may have no intervals.
    """
    task = found.task
    metrics = [each for each in task.metrics.values() if each.is_in_main_table]
    defined = [each for each in metrics if any(each.of(run) is not None for run in found.runs)]
    if task.needs_labels:
        return [each for each in metrics if each.can_rank or each in defined]
    return defined or [task.traced_metric]


def headings(found: Comparison) -> list[str]:
    main, *scores = (each.heading for each in shown_metrics(found))
    is_held_out = found.task.needs_labels or main in (e.heading for e in _held_out_columns(found))
    afterwards = [HELD_OUT] * bool(found.test_stream and is_held_out)
    afterwards += [each.heading for each in _retained(found.task) if retention.is_shown(found)]
    return [*_NAMES, main, *afterwards, *scores, *(each.heading for each in _COSTS)]


def run_cells(group: Group, among: Comparison) -> dict[str, str]:
    """A row of the main table, by heading. Cells that do not apply are absent."""
    if not (runs := fitting(group)):
        return _name_cells(group) | {shown_metrics(among)[0].heading: "no fit"}
    found = _name_cells(group) | cells(_columns(among), runs)
    if not (full := sum(run.exhausted_at_row is not None for run in runs)):
        found[_FULL.heading] = "never"
    elif full < len(runs):
        found[_FULL.heading] += f" ({full} of {len(runs)})"
    return found | {_ENERGY.heading: f"{found[_ENERGY.heading]} {_energy_kind(runs)}"}


def card_cells(group: Group, task: Task) -> dict[str, str]:
    """The figures beneath a chart, by the names that a run has for them."""
    counts = ("initial_bytes", "peak_bytes", "final_bytes", "budget_events", "exhausted_at_row")
    shows: dict[str, Callable[[Any], str]] = {e.name: e.shown for e in task.metrics.values()}
    shows |= dict.fromkeys(counts, text.whole)
    times = [Column(name, text.duration, of=itemgetter(name)) for name in group[0].latency_ns]
    found = cells([Column(name, show, of=name) for name, show in shows.items()], group)
    return found | cells(times, [run.latency_ns for run in group])


def baseline_cells(found: Comparison) -> list[dict[str, str]]:
    return _baseline_cells(_baselines(found), _columns(found))


def held_out_table(found: Comparison) -> Shown | None:
    if (stream := found.test_stream) is None:
        return None
    columns, scored = _held_out_columns(found), [e for e in found.groups if any(r.test for r in e)]
    rows = [_name_cells(group) | cells(columns, group) for group in scored]
    rows += _baseline_cells(_held_out_baselines(found), columns)
    when = "After the last label" if found.task.needs_labels else "With no more learning"
    title = f"{when}, on {held_out_rows(stream)}:"
    return title, [*_NAMES, *(each.heading for each in columns)], rows


def rare_class_table(found: Comparison) -> Shown | None:
    groups = [runs for each in found.groups if (runs := [*filter(classes.rare_class, each)])]
    if not groups:
        return None
    rarest = groups[0][0].per_class[-1]
    title = (
        f"The rarest class is {classes.label_text(rarest.label)}, with "
        f"{text.counted(rarest.rows, 'row')} ({text.percent(rarest.rows / found.stream.rows)}). "
        "Precision and recall are for it."
    )
    rows = [
        run_cells(group, found) | cells(_OF_A_CLASS, [run.per_class[-1] for run in group])
        for group in groups
    ]
    return title, [*_RARE_HEADINGS[: None if found.stream.classes == 2 else -2]], rows


def exported_tables(found: Comparison) -> list[Table]:
    every = _columns(found)
    by_heading = {each.heading: each for each in every}
    main = [by_heading[heading] for heading in headings(found)[len(_NAMES) :]]
    names, marks = [*map(Column, _NAMES)], [*map(Column, ("Energy is", "Ran full", "Complies"))]

    def row(group: Group, columns: Sequence[Column]) -> list[Any]:
        return [*_name_cells(group).values(), *(each.over(fitting(group)) for each in columns)]

    def standing(group: Group) -> list[str | None]:
        full = how_many([run.exhausted_at_row for run in group]) if fitting(group) else "no fit"
        return [_energy_kind(fitting(group)), full, how_many([run.compliant for run in group])]

    scores = [[*row(group, main), *standing(group)] for group in found.groups]
    scores += [
        [name, None, *(given.get(each.heading) for each in main), *[None] * len(marks)]
        for name, given in _baselines(found).items()
    ]
    runs = [
        [
            *(*row([run], every), *standing([run]), run.seed, run.error or run.reason),
            settings(run.options | {"on_full": run.on_full}),
        ]
        for run in found.runs
    ]
    of_a_run = [Column("Seed", str), Column("Reason"), Column("Options")]
    by_class = [
        [*row(group, []), str(alike[0].label), alike[0].rows, *(c.over(alike) for c in _OF_A_CLASS)]
        for group in found.groups
        for alike in zip(*(run.per_class for run in fitting(group)), strict=True)
    ]
    of_a_class = [Column("Class"), Column("Rows", text.whole), *_OF_A_CLASS]
    notes = summary.score_notes(found) + summary.run_notes(found)
    notes += summary.energy_notes([run.energy for run in found.runs])
    if found.test_stream:
        notes.insert(0, f"The test is on {held_out_rows(found.test_stream)}.")
    tables = [
        Table("evaluate-scores", "Scores", [*names, *main, *marks], scores),
        Table("evaluate-runs", "Each run", [*names, *every, *marks, *of_a_run], runs),
        *[Table("evaluate-classes", "Each class", [*names, *of_a_class], by_class)]
        * (found.task is CLASSIFICATION),
        setup_table("evaluate-setup", found.stream.name, summary.headline(found.stream), notes),
    ]
    if found.test_stream:
        columns = _held_out_columns(found)
        rows = [row(group, columns) for group in found.groups]
        rows += [
            [name, None, *(given.get(each.heading) for each in columns)]
            for name, given in _held_out_baselines(found).items()
        ]
        tables.append(Table("evaluate-held-out", HELD_OUT, [*names, *columns], rows))
    return tables


def fitting(group: Group) -> list[Result]:
    return [run for run in group if run.error is None]


def _columns(found: Comparison) -> list[Column]:
    task, main = found.task, shown_metrics(found)[0]
    scores = [Column(each.heading, each.shown, of=each.name) for each in task.metrics.values()]
    held_out = Column(HELD_OUT, main.shown, of=partial(_on_the_test, main))
    return [*scores, held_out, *_retained(task), *_COSTS]


def _retained(task: Task) -> list[Column]:
    metric = task.retained_metric
    return [Column(metric.heading, metric.shown, of=metric.name)] if metric else []


def _held_out_columns(found: Comparison) -> list[Column]:
    # No label arrives, so there is no last one to repeat.
    metrics = [each for each in found.task.metrics.values() if each.name != "kappa_temporal"]
    columns = [Column(each.heading, each.shown, of=partial(_on_the_test, each)) for each in metrics]
    return [each for each in columns if each.over(found.runs) is not None]


def _on_the_test(metric: Metric, run: Result) -> float | None:
    return metric.of(run.test) if run.test else None


def _baselines(found: Comparison) -> BaselineScores:
    """By heading. Those of classes are known by their accuracy alone."""
    main, held_out = shown_metrics(found)[0], found.test_baselines
    metrics = [main] if found.task is CLASSIFICATION else shown_metrics(found)
    return {
        name: {each.heading: scores[each.name] for each in metrics if each.name in scores}
        | {main.heading: scores.get(main.name), HELD_OUT: held_out.get(name, {}).get(main.name)}
        for name, scores in found.baselines.items()
    }


def _held_out_baselines(found: Comparison) -> BaselineScores:
    """By heading. For classes, the main table has them."""
    return {
        name: {found.task.metrics[metric].heading: score for metric, score in scores.items()}
        for name, scores in found.test_baselines.items()
        if found.task is not CLASSIFICATION
    }


def _baseline_cells(baselines: BaselineScores, columns: Sequence[Column]) -> list[dict[str, str]]:
    return [
        {"Learner": name}
        | {e.heading: e.shown(scores[e.heading]) for e in columns if e.heading in scores}
        for name, scores in baselines.items()
    ]


def _name_cells(group: Group) -> dict[str, str]:
    names = text.printable(group[0].learner), format_size(group[0].budget_bytes)
    return dict(zip(_NAMES, names, strict=True))


def _energy_kind(runs: Group) -> str | None:
    """Runs that share a pass are all estimated."""
    return next((str(run.energy["kind"]) for run in runs if run.energy), None)

"""Results as a table on standard output."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.columns import Columns
from rich.console import Console
from rich.padding import Padding
from rich.table import Table

from rillet.budget import format_size
from rillet.evaluation.result import Comparison
from rillet.evaluation.segments.result import SegmentComparison
from rillet.recommendation.result import Curve
from rillet.report import advice as wording
from rillet.report import classes, run_tables, signals, summary
from rillet.report.segments import wording as segments
from rillet.tasks.classification.confusion import Confusion
from rillet.text import printable, whole

# A narrow terminal loses whole columns, in this order, and never a digit.
_DISPENSABLE = ("Energy", "Log loss", "p99", "Kappa", "Balanced", "Rows/s", "Full at row")
# Where a target gives a detector's other scores.
_DISPENSABLE_WHEN_SCORED = ("Alarms", "PR AUC")
_DISPENSABLE_FOR_NUMBERS = ("Width", "MAE")
_DISPENSABLE_BY_SEGMENT = (
    "Median",
    "Log loss",
    "Forgetting",
    "Seconds",
    "Before",
    "Final",
    "Pareto",
)
_DISPENSABLE_BY_CLASS = ("ROC AUC", "Macro F1", "PR AUC")
_DISPENSABLE_WHEN_HELD_OUT = ("Kappa", "Macro F1", "PR AUC", "Log loss", "ROC AUC")
_GAP, _GAP_BETWEEN_TABLES = 2, 4
_MOST_CONFUSIONS = 3
_MOST_CELLS_OF_NAMES = 40
_PLOT_COLUMNS = 40
_ROOM_FOR_ANY_TABLE = 10_000

Findings = Comparison | SegmentComparison | wording.Advice
_Rows = Sequence[Mapping[str, str]]


def print_findings(found: Findings) -> None:
    if isinstance(found, Comparison):
        print_comparison(found)
    elif isinstance(found, SegmentComparison):
        _print_segments(found)
    else:
        _print_advice(found)


def print_comparison(comparison: Comparison) -> None:
    console = _console()
    stream = comparison.stream
    ending = "" if comparison.complete else " (interrupted)"
    console.print(f"{printable(stream.name)}: {summary.headline(stream)}{ending}", style="bold")
    if not comparison.runs:
        return
    console.print(printable(stream.description), end="\n\n")

    runs = [run_tables.run_cells(group, comparison) for group in comparison.groups]
    baselines = run_tables.baseline_cells(comparison)
    headings = run_tables.headings(comparison)
    dispensable = _DISPENSABLE + _DISPENSABLE_WHEN_SCORED * ("ROC AUC" in headings)
    dispensable += _DISPENSABLE_FOR_NUMBERS
    shown = _print_table(headings, runs, baselines, console.width, dispensable)
    dropped = set(headings) - set(shown)
    if losses := summary.retention_notes(comparison):
        console.print("", *losses, sep="\n", style="bold")
    if rare := run_tables.rare_class_table(comparison):
        title, headings, rows = rare
        console.print(f"\n{title}")
        _print_table(headings, rows, [], console.width, _DISPENSABLE_BY_CLASS)
    if held_out := run_tables.held_out_table(comparison):
        title, headings, rows = held_out
        console.print(f"\n{title}")
        dropped -= set(_print_table(headings, rows, [], console.width, _DISPENSABLE_WHEN_HELD_OUT))
    if held_out or not stream.is_learned:
        _print_confusions(comparison, console)
    notes = summary.score_notes(comparison, dropped) + summary.run_notes(comparison)
    if "Energy" in shown:
        notes += summary.energy_notes([run.energy for run in comparison.runs])
    if notes:
        console.print("", *notes, sep="\n")


def _print_confusions(found: Comparison, console: Console) -> None:
    """Of a few learners' first seeds, or else of the best. Side by side where they fit."""
    main, runs = found.task.main_metric, [run for run, *_ in found.groups if run.confusion]
    if len(runs) > _MOST_CONFUSIONS:
        runs = [max(runs, key=lambda run: main.merit(main.of(run.test or run)))]
    for run in runs:
        name = summary.run_name(run, found.seeds)
        console.print(f"\nConfusion of {name}, with a row for each true class:")
        titled = {"Learning" if found.stream.is_learned else "Predicted": run, "Held out": run.test}
        tables = [
            _confusion_table(title, scores.confusion)
            for title, scores in titled.items()
            if scores and scores.confusion
        ]
        wide = _wide_console()
        widths = [wide.measure(table).maximum + _GAP_BETWEEN_TABLES for table in tables]
        if sum(widths) - _GAP_BETWEEN_TABLES <= console.width:
            wide.print(Columns(tables, padding=(0, _GAP_BETWEEN_TABLES)))
        else:
            wide.print(
                tables[0], *(Padding(table, (1, 0, 0, 0), expand=False) for table in tables[1:])
            )


def _confusion_table(title: str, confusion: Confusion) -> Table:
    matrix = classes.matrix(confusion)
    rows, columns = list(matrix.row_names), list(matrix.column_names)
    if sum(map(cell_len, columns)) > _MOST_CELLS_OF_NAMES:
        for index in range(matrix.labels):
            rows[index], columns[index] = f"#{index + 1} {rows[index]}", f"#{index + 1}"
    table = _table([title, *columns])
    for name, counts in zip(rows, matrix.counts, strict=True):
        table.add_row(name, *map(whole, counts))
    return table


def _print_segments(found: SegmentComparison) -> None:
    console = _console()
    ending = "" if found.complete else " (interrupted)"
    heading = f"{printable(found.stream.name)}: {segments.headline(found)}{ending}"
    console.print(heading, style="bold")
    if found.runs:
        console.print(printable(found.stream.description), end="\n\n")
        room = console.width if console.is_terminal else _ROOM_FOR_ANY_TABLE
        _print_table(segments.HEADINGS, segments.table(found), [], room, _DISPENSABLE_BY_SEGMENT)
        console.print(f"\n{segments.FINAL_TITLE}")
        _print_table(
            segments.FINAL_HEADINGS, segments.table(found, final=True), [], room, ("Energy",)
        )
        console.print("", segments.KEY, *segments.notes(found), *segments.failures(found), sep="\n")


def _print_advice(advice: wording.Advice) -> None:
    console, found = _console(), advice.found
    console.print(advice.verdict(), style="bold")
    if not found.leaders:
        return
    console.print(printable(f"{found.stream.name}: {found.stream.description}"))
    console.print(*advice.method(), sep="\n", end="\n\n")
    cells = advice.leader_cells(), advice.baseline_cells()
    _print_table(advice.headings(), *cells, console.width)
    console.print(advice.key())
    if notes := advice.notes():
        console.print("", *notes, sep="\n")
    if found.windows:
        console.print()
        cells = signals.window_cells(found.windows), []
        _print_table(signals.WINDOW_HEADINGS, *cells, console.width)
        console.print(signals.window_verdict(found.windows, wording.margin(found.metric)))
    if found.curve:
        console.print(f"\n{advice.curve_title(found.curve)}", style="bold")
        if points := advice.curve_cells(found.curve):
            _print_table([*points[0]], points, [], console.width)
        else:
            console.print(*_curve_lines(found.curve, console.width), sep="\n", soft_wrap=True)
        console.print(advice.curve_verdict(found.curve))
    console.print("", *advice.next_steps(), sep="\n")
    if command := advice.export_command():
        console.print(f"  {command}", soft_wrap=True)


def print_catalogue(entries: Sequence[Mapping[str, Any]], folder: Path) -> None:
    rows = [
        {"Stream": each["name"], "Here": each["state"]}
        | {key.capitalize(): f"{each[key]:,}" for key in ("rows", "features", "classes")}
        for each in entries
    ]
    _print_table(["Stream", "Rows", "Features", "Classes", "Here"], rows, [], _ROOM_FOR_ANY_TABLE)
    _console().print(f"\nCopies are looked for in {printable(str(folder))}", soft_wrap=True)


def _console() -> Console:
    console = Console(markup=False, emoji=False, highlight=False)
    console.soft_wrap = not console.is_terminal  # In a file, a sentence stays on one line.
    return console


def _curve_lines(curve: Curve, room: int) -> list[str]:
    """A dot for each budget, on an axis that is labelled at its ends."""
    low, high = wording.score_limits(curve)
    columns = max(min(room - _PLOT_COLUMNS, _PLOT_COLUMNS), 10)
    lines = []
    for point in curve.points:
        dots = "." * round((point.score - low) / (high - low) * (columns - 1))
        score = curve.metric.shown(point.score)
        figures = f"{format_size(point.budget_bytes):>10} {score:>8}"
        remark = wording.point_remark(curve, point)
        lines.append(f"{figures}  |{dots + 'o':<{columns}}|  {remark}".rstrip())
    left, right = (wording.limit_text(curve.metric, each) for each in (low, high))
    return [*lines, f"{'':21}{left} {right:>{max(columns + 1 - len(left), 0)}}"]


def _print_table(
    wanted: Sequence[str],
    runs: _Rows,
    baselines: _Rows,
    room: int,
    dispensable: Sequence[str] = _DISPENSABLE,
) -> list[str]:
    """Gives the headings that fit."""
    headings = _headings_that_fit(wanted, [*runs, *baselines], room, dispensable)
    table = _table(headings)
    for rows in (runs, baselines):
        for cells in rows:
            table.add_row(*(cells.get(heading, "") for heading in headings))
        table.add_section()
    _wide_console().print(table)
    return headings


def _table(headings: Sequence[str]) -> Table:
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, _GAP - 1, 0, 0))
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="right" if index else "left")
    return table


def _wide_console() -> Console:
    return Console(markup=False, emoji=False, highlight=False, width=_ROOM_FOR_ANY_TABLE)


def _headings_that_fit(
    wanted: Sequence[str], rows: _Rows, room: int, dispensable: Sequence[str]
) -> list[str]:
    widths = {
        heading: max(len(heading), *(cell_len(row.get(heading, "")) for row in rows))
        for heading in wanted
    }
    for heading in dispensable:
        if sum(widths.values()) + _GAP * (len(widths) - 1) > room:
            widths.pop(heading, None)
    return list(widths)

"""Results as a table on standard output."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from rillet.budget import format_size
from rillet.evaluation.result import Comparison
from rillet.evaluation.segments.result import SegmentComparison
from rillet.recommendation.result import Curve
from rillet.report import advice as wording
from rillet.report import summary
from rillet.report.segments import wording as segments
from rillet.text import printable

# A narrow terminal loses whole columns, in this order, and never a digit.
_DISPENSABLE = ("Energy", "Log loss", "p99", "Kappa", "Balanced", "Rows/s", "Full at row")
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
_GAP = 2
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

    task = comparison.task
    runs = [summary.run_cells(run, task) for run in comparison.runs]
    baselines = summary.baseline_cells(comparison.baselines, task.main_metric)
    shown = _print_table(summary.headings(task), runs, baselines, console.width)
    if rare := summary.rare_class_table(comparison.runs):
        title, headings, rows = rare
        console.print(f"\n{title}")
        _print_table(headings, rows, [], console.width, _DISPENSABLE_BY_CLASS)
    notes = summary.run_notes(comparison.runs)
    if "Energy" in shown:
        notes += summary.energy_notes([run.energy for run in comparison.runs])
    if notes:
        console.print("", *notes, sep="\n")


def _print_segments(found: SegmentComparison) -> None:
    console = _console()
    ending = "" if found.complete else " (interrupted)"
    heading = f"{printable(found.stream.name)}: {segments.headline(found)}{ending}"
    console.print(heading, style="bold")
    if found.runs:
        console.print(printable(found.stream.description), end="\n\n")
        room = console.width if console.is_terminal else _ROOM_FOR_ANY_TABLE
        _print_table(segments.HEADINGS, segments.table(found), [], room, _DISPENSABLE_BY_SEGMENT)
        console.print("", segments.KEY, *segments.notes(found), *segments.failures(found), sep="\n")


def _print_advice(advice: wording.Advice) -> None:
    console, found = _console(), advice.found
    console.print(advice.verdict(), style="bold")
    if not found.leaders:
        return
    console.print(printable(f"{found.stream.name}: {found.stream.description}"))
    console.print(*advice.method(), sep="\n", end="\n\n")
    dispensable = [each for each in _DISPENSABLE if each != found.metric.heading]
    cells = advice.leader_cells(), advice.baseline_cells()
    _print_table(advice.headings(), *cells, console.width, dispensable)
    if notes := advice.notes():
        console.print("", *notes, sep="\n")
    if found.curve:
        console.print(f"\n{advice.curve_title(found.curve)}", style="bold")
        console.print(*_curve_lines(found.curve, console.width), sep="\n", soft_wrap=True)
        console.print(advice.curve_verdict(found.curve))
    console.print("", *advice.next_steps(), sep="\n")
    console.print(f"  {advice.export_command()}", soft_wrap=True)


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
    form = ".0%" if curve.metric.is_percentage else ".2f"
    return [*lines, f"{'':21}{low:<{columns - 4}{form}}{high:>6{form}}"]


def _print_table(
    wanted: Sequence[str],
    runs: _Rows,
    baselines: _Rows,
    room: int,
    dispensable: Sequence[str] = _DISPENSABLE,
) -> list[str]:
    """Gives the headings that fit."""
    headings = _headings_that_fit(wanted, [*runs, *baselines], room, dispensable)
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, _GAP - 1, 0, 0))
    for heading in headings:
        table.add_column(heading, justify="left" if heading == wanted[0] else "right")
    for rows in (runs, baselines):
        for cells in rows:
            table.add_row(*(cells.get(heading, "") for heading in headings))
        table.add_section()
    Console(markup=False, emoji=False, highlight=False, width=_ROOM_FOR_ANY_TABLE).print(table)
    return headings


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

"""Results as a table on standard output."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from rillet.evaluation.result import Comparison
from rillet.report import summary
from rillet.report.text import printable

# A narrow terminal loses whole columns, in this order, and never a digit.
_DISPENSABLE = ("Log loss", "p99", "Kappa", "Balanced", "Rows/s", "Full at row")
_GAP = 2
_ROOM_FOR_ANY_TABLE = 10_000


def print_comparison(comparison: Comparison) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    console.soft_wrap = not console.is_terminal  # In a file, a sentence stays on one line.
    stream = comparison.stream
    ending = "" if comparison.complete else " (interrupted)"
    console.print(f"{printable(stream.name)}: {summary.headline(stream)}{ending}", style="bold")
    if not comparison.runs:
        return
    console.print(printable(stream.description), end="\n\n")

    runs = [summary.run_cells(run) for run in comparison.runs]
    baselines = summary.baseline_cells(stream)
    headings = _headings_that_fit(runs + baselines, console.width)
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, _GAP - 1, 0, 0))
    for heading in headings:
        table.add_column(heading, justify="left" if heading == "Learner" else "right")
    for rows in (runs, baselines):
        for cells in rows:
            table.add_row(*(cells.get(heading, "") for heading in headings))
        table.add_section()
    Console(markup=False, emoji=False, highlight=False, width=_ROOM_FOR_ANY_TABLE).print(table)

    if notes := summary.run_notes(comparison.runs):
        console.print("", *notes, sep="\n")


def _headings_that_fit(rows: Sequence[Mapping[str, str]], room: int) -> list[str]:
    widths = {
        heading: max(len(heading), *(cell_len(row.get(heading, "")) for row in rows))
        for heading in summary.HEADINGS
    }
    for heading in _DISPENSABLE:
        if sum(widths.values()) + _GAP * (len(widths) - 1) > room:
            del widths[heading]
    return list(widths)

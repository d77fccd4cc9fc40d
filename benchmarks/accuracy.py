"""Accuracy and size at each budget, beside MOA's recorded results. Takes under a minute."""

import csv
from collections.abc import Iterator
from statistics import fmean

from common import FOREST_ROWS, SHARED, STREAMS, open_reference, print_table, unbounded

import rillet
from rillet.budget import format_size
from rillet.learners.registry import LEARNERS

BUDGETS = ("128KiB", "32KiB", "8KiB")


def best_of_moa(learner: str, title: str, kind: str) -> tuple[float, int] | None:
    """The accuracy and peak bytes of MOA's most accurate run of this kind."""
    wanted = ("MOA", LEARNERS[learner].__name__, STREAMS[title][0], kind)
    with (SHARED / "reference" / "peers.csv").open() as table:
        runs = [
            (float(row["accuracy"]), int(row["peak_bytes"]))
            for row in csv.DictReader(table)
            if (row["peer"], row["learner"], row["stream"], row["kind"]) == wanted
        ]
    return max(runs, default=None)


def cell(accuracy: float, peak_bytes: int) -> str:
    return f"{100 * accuracy:.1f} ({format_size(peak_bytes)})"


def parity(learner: str, max_rows: int | None) -> Iterator[list[str]]:
    leads = []
    for title in STREAMS:
        ours = rillet.evaluate(unbounded(learner), open_reference(title, max_rows))
        theirs = best_of_moa(learner, title, "reference")
        leads.append(100 * (ours.accuracy - theirs[0]))
        yield [title, cell(ours.accuracy, ours.peak_bytes), cell(*theirs), f"{leads[-1]:+.1f}"]
    yield ["Mean", "", "", f"{fmean(leads):+.1f}"]


def by_budget(learner: str) -> Iterator[list[str]]:
    for title in STREAMS:
        stream = open_reference(title)
        results = [rillet.evaluate(LEARNERS[learner](budget=size), stream) for size in BUDGETS]
        cells = [f"{100 * result.failure_aware_accuracy:.1f}" for result in results]
        baseline = f"{100 * results[0].stream.no_change_accuracy:.1f}"
        theirs = best_of_moa(learner, title, "budget") if learner == "ht" else None
        yield [title, *cells, baseline, cell(*theirs) if theirs else ""]


def main() -> None:
    for learner, max_rows in (("ht", None), ("arf", FOREST_ROWS)):
        print_table([f"`{learner}`", "rillet", "MOA", "Lead"], parity(learner, max_rows))
    for learner in ("ht", "arf"):
        header = [f"`{learner}`", *BUDGETS, "No-change", "MOA asked for 128 KiB"]
        print_table(header, by_budget(learner))


if __name__ == "__main__":
    main()

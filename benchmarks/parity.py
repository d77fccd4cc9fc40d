"""Accuracy and size with no budget, beside MOA's recorded results. Takes about two minutes."""

import csv
from statistics import fmean, geometric_mean

from common import FORESTS, SHARED, STREAMS, TREES, open_reference, print_table, unbounded

import rillet
from rillet.learners.registry import LEARNERS

NAMES_IN_MOA = {"efdt": "EFDT", "plastic": "PLASTIC"}


def best_of_moa(learner: str, title: str) -> tuple[float, int, int]:
    """The accuracy, peak bytes and rows of MOA's most accurate run with default options."""
    name = NAMES_IN_MOA.get(learner, LEARNERS[learner].__name__)
    wanted = ("MOA", name, STREAMS[title][0], "reference")
    with (SHARED / "reference" / "peers.csv").open() as table:
        return max(
            (float(row["accuracy"]), int(row["peak_bytes"]), int(row["rows"]))
            for row in csv.DictReader(table)
            if (row["peer"], row["learner"], row["stream"], row["kind"]) == wanted
        )


def column(learner: str) -> list[str]:
    cells, leads, savings = [], [], []
    for title in STREAMS:
        accuracy, peak_bytes, rows = best_of_moa(learner, title)
        ours = rillet.evaluate(unbounded(learner), open_reference(title, rows))
        leads.append(100 * (ours.accuracy - accuracy))
        savings.append(peak_bytes / ours.peak_bytes)
        cells.append(f"{100 * ours.accuracy:.1f} ({leads[-1]:+.1f})")
    return [*cells, f"{fmean(leads):+.1f}", f"{min(leads):+.1f}", f"{geometric_mean(savings):.0f}"]


def main() -> None:
    learners = (*TREES, *FORESTS)
    titles = [*STREAMS, "Mean lead", "Least lead", "Times smaller"]
    header = ["", *(f"`{learner}`" for learner in learners)]
    print_table(header, zip(titles, *map(column, learners), strict=True))


if __name__ == "__main__":
    main()

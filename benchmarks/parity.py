"""Accuracy and size with no budget, beside MOA's recorded results. Takes about two minutes."""

from statistics import fmean, geometric_mean, median

from common import FORESTS, STREAMS, TREES, best_of_moa, open_reference, print_table, unbounded

import rillet


def column(learner: str) -> list[str]:
    cells, leads, savings = [], [], []
    for title in STREAMS:
        accuracy, peak_bytes, rows = best_of_moa(learner, title)
        ours = rillet.evaluate(unbounded(learner), open_reference(title, rows))
        leads.append(100 * (ours.accuracy - accuracy))
        savings.append(peak_bytes / ours.peak_bytes)
        cells.append(f"{100 * ours.accuracy:.1f} ({leads[-1]:+.1f})")
    summaries = (f"{summary(leads):+.1f}" for summary in (fmean, median, min))
    return [*cells, *summaries, f"{geometric_mean(savings):.0f}"]


def main() -> None:
    learners = (*TREES, *FORESTS)
    titles = [*STREAMS, "Mean lead", "Median lead", "Least lead", "Times smaller"]
    header = ["", *(f"`{learner}`" for learner in learners)]
    print_table(header, zip(titles, *map(column, learners), strict=True))


if __name__ == "__main__":
    main()

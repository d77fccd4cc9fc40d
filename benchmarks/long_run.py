"""Adapting beside freezing, over 10 million drifting rows. Needs Linux and about ten minutes."""

import argparse
import mmap
from pathlib import Path

import numpy as np
from common import GROWING, percent, print_table

import rillet
from rillet.learners.registry import LEARNERS

MILLION = 1_000_000


def resident_mebibytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 2**20


def first_and_last(rows: np.ndarray, totals: np.ndarray) -> tuple[float, float]:
    """From running totals: the mean for a row of the first million, and of the last."""
    first, before_last = np.interp([MILLION, rows[-1] - MILLION], rows, totals)
    return first / MILLION, (totals[-1] - before_last) / MILLION


def run(learner: str, budget: str) -> list[str]:
    resident = []

    def note(progress) -> None:
        if progress.row >= MILLION:
            resident.append(resident_mebibytes())

    adapted = rillet.evaluate(LEARNERS[learner](budget=budget), "agr-abrupt", on_progress=note)
    frozen = rillet.evaluate(LEARNERS[learner](budget=budget, on_full="freeze"), "agr-abrupt")
    trace = adapted.trace
    return [
        f"`{learner}`",
        percent(adapted.accuracy),
        percent(frozen.accuracy) if frozen.exhausted_at_row else "never full",
        ", ".join(map(percent, first_and_last(trace.rows, trace.accuracy * trace.rows))),
        ", ".join(
            f"{MILLION * rate:,.0f}"
            for rate in first_and_last(trace.rows, np.cumsum(trace.budget_events))
        ),
        f"{adapted.peak_bytes:,}",
        f"{resident[-1] - resident[0]:+.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="*", default=list(GROWING))
    parser.add_argument("--budget", default="32KiB")
    arguments = parser.parse_args()
    header = ["Learner", "Adapt", "Freeze", "Accuracy by million", "Sheddings by million"]
    header += ["Peak bytes", "Process MiB"]
    print_table(header, (run(learner, arguments.budget) for learner in arguments.learners))


if __name__ == "__main__":
    main()

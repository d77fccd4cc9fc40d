"""The model's and the process's memory over 10 million drifting rows. Needs Linux."""

import mmap
from pathlib import Path

from common import print_table

import rillet
from rillet.learners.registry import LEARNERS

MARKS = (1_000_000, 5_000_000, 10_000_000)


def resident_mebibytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 2**20


def run(learner: str, budget: str) -> list[str]:
    resident = {}

    def note(progress) -> None:
        for mark in MARKS:
            if progress.row >= mark and mark not in resident:
                resident[mark] = resident_mebibytes()

    result = rillet.evaluate(LEARNERS[learner](budget=budget), "agr-abrupt", on_progress=note)
    return [
        f"`{learner}`",
        f"{result.budget_bytes:,}",
        f"{result.peak_bytes:,}",
        f"{100 * result.accuracy:.1f}",
        ", ".join(f"{size:.1f}" for size in resident.values()),
    ]


def main() -> None:
    header = ["Learner", "Budget", "Peak bytes", "Accuracy", "Process MiB at 1, 5, 10 million"]
    budgets = ("8KiB", "128KiB")
    print_table(header, (run(name, size) for name in ("ht", "arf") for size in budgets))


if __name__ == "__main__":
    main()

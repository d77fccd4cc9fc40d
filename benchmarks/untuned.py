"""Braid beside MOA's and River's forests, on streams that it was not tuned on.

Needs pandas, River, CapyMOA and Java.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median
from typing import Any

import pandas as pd
from common import percent, print_table
from tables import activities, bearings, command, shared

from rillet.budget import format_size

ROWS = 12_000
LEARNERS = {
    "Braid, 8 KiB": ("braid", "8KiB"),
    "Braid, 128 KiB": ("braid", "128KiB"),
    "MOA's ARF": ("capymoa:arf", "none"),
    "River's ARF": ("river:arf", "none"),
}

Run = dict[str, Any]


def streams() -> Iterator[tuple[str, pd.DataFrame, list[str]]]:
    yield "Activities", activities().drop(columns="subject"), []
    yield "Bearings", bearings().drop(columns="load_hp"), []
    yield "Pump valve", shared("anomaly/skab-valve1", ROWS), []
    flights = shared("feeds/flights_late_labels", ROWS).dropna(subset="late")
    times = ["--time", "ts", "--label-time", "label_ts"]
    # MOA's trees take gigabytes for columns with thousands of categories.
    yield "Flights", flights.drop(columns=["id", "arr_delay", "flight", "tailnum"]), times
    yield "Thyroid", shared("anomaly/annthyroid"), []
    yield "Mammography", shared("anomaly/mammography"), []
    yield "Landsat", shared("anomaly/satimage2"), []


def runs(rows: pd.DataFrame, options: list[str], folder: Path) -> Iterator[Run]:
    first, last, end = folder / "first.csv", folder / "last.csv", len(rows) * 4 // 5
    rows[:end].to_csv(first, index=False)
    rows[end:].to_csv(last, index=False)
    for learner, budget in LEARNERS.values():
        arguments = "--test", last, "--learner", learner, "--budget", budget, *options
        yield command("evaluate", first, *arguments)["runs"][0]


def pairs(found: list[list[Run]], score: str) -> list[str]:
    """For each learner, its mean on these streams while learning and afterwards."""
    return [
        f"{percent(fmean(run[score] for run in each))} / "
        f"{percent(fmean(run['test'][score] for run in each))}"
        for each in zip(*found, strict=True)
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        found = {title: list(runs(*rest, Path(folder))) for title, *rest in streams()}
    every = list(found.values())
    sizes = (median(run["final_bytes"] for run in each) for each in zip(*every, strict=True))
    print_table(
        ["Balanced accuracy", *LEARNERS],
        [
            *([title, *pairs([each], "balanced_accuracy")] for title, each in found.items()),
            ["Mean", *pairs(every, "balanced_accuracy")],
            ["Mean of plain accuracy", *pairs(every, "accuracy")],
            ["Median size", *map(format_size, sizes)],
        ],
    )


if __name__ == "__main__":
    main()

"""Braid on the shared streams, beside MOA and our forests: prompt labels, then late ones."""

import csv
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from statistics import fmean

from common import (
    FORESTS,
    MEMBERS,
    SHARED,
    STREAMS,
    best_of_moa,
    open_reference,
    percent,
    print_table,
)

import rillet
from rillet.evaluation.result import Result
from rillet.learners.registry import LEARNERS

SEEDS = (1, 2, 3)
ROWS = 100_000
DELAY = 100


def run(learner: str, kibibytes: int | None, delay: int, title: str, seed: int) -> Result:
    options = {"n_trees": MEMBERS} if learner in FORESTS else {}
    model = LEARNERS[learner](budget=kibibytes and kibibytes * 1024, seed=seed, **options)
    return rillet.evaluate(model, open_reference(title, ROWS), delay=delay)


def results(learner: str, kibibytes: int | None, delay: int = 0) -> list[list[Result]]:
    """For each stream, each seed's."""
    with ProcessPoolExecutor() as pool:
        runs = [
            [pool.submit(run, learner, kibibytes, delay, title, seed) for seed in SEEDS]
            for title in STREAMS
        ]
        return [[each.result() for each in seeds] for seeds in runs]


def accuracies(streams: list[list[Result]]) -> list[float]:
    return [fmean(result.accuracy for result in seeds) for seeds in streams]


def row(name: str, scores: Iterable[float]) -> list[str]:
    scores = list(scores)
    return [name, *map(percent, [*scores, fmean(scores)])]


def no_change(streams: list[list[Result]]) -> list[str]:
    return row("No-change", (seeds[0].stream.no_change_accuracy for seeds in streams))


def strongest() -> list[str]:
    with (SHARED / "reference/strongest.csv").open() as file:
        runs = list(csv.DictReader(file))
    scores = [
        [float(each["accuracy"]) for each in runs if each["stream"] == name]
        for name, _ in STREAMS.values()
    ]
    return ["MOA, strongest", *(percent(max(each)) if each else "" for each in scores), ""]


def main() -> None:
    header = ["", *STREAMS, "Mean"]
    prompt = {size: results("braid", size) for size in (2, 8, 32, 128, 1024)}
    moa = (max(best_of_moa(each, title)[0] for each in FORESTS) for title in STREAMS)
    rows = [row(f"`braid`, {size} KiB", accuracies(each)) for size, each in prompt.items()]
    print_table(header, [*rows, row("MOA, 15 trees", moa), strongest(), no_change(prompt[2])])

    late = {f"`braid`, {size} KiB": results("braid", size, DELAY) for size in (8, 128)}
    late |= {f"`{each}`, unbounded": results(each, None, DELAY) for each in FORESTS}
    rows = [row(name, accuracies(each)) for name, each in late.items()]
    print_table(header, [*rows, no_change(late["`braid`, 8 KiB"])])


if __name__ == "__main__":
    main()

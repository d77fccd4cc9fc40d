"""Accuracy of each learner at each budget, over whole streams. Takes half an hour of CPU."""

import argparse
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain
from statistics import fmean

from common import ENSEMBLES, MEMBERS, STREAMS, open_reference, percent, print_table

import rillet
from rillet.learners.registry import LEARNERS

KIBIBYTES = (8, 32, 128, 1024)

# Learner, KiB and members. None is unbounded, or chosen from the budget.
Setting = tuple[str, int | None, int | None]


def settings(learner: str) -> list[Setting]:
    fixed = [(128, MEMBERS), (None, MEMBERS)] if learner in ENSEMBLES else [(None, None)]
    if learner == "sgbt":
        fixed = []  # See boosting.py.
    return [(learner, size, None) for size in KIBIBYTES] + [(learner, *each) for each in fixed]


def score(setting: Setting, title: str) -> tuple[float, bool] | None:
    """The failure-aware accuracy, and whether a class was refused. None if it cannot fit."""
    learner, size, members = setting
    arguments = {"budget": size and size * 1024} | ({"n_trees": members} if members else {})
    try:
        result = rillet.evaluate(LEARNERS[learner](**arguments), open_reference(title))
    except rillet.BudgetError:
        return None
    return result.failure_aware_accuracy, result.rows_refused > 0


def row(setting: Setting, runs: list[Future]) -> list[str]:
    learner, size, members = setting
    scores = [run.result() for run in runs]
    cells = [percent(each[0]) + "†" * each[1] if each else "none" for each in scores]
    mean = percent(fmean(accuracy for accuracy, _ in scores)) if all(scores) else ""
    name = f"`{learner}`" + (f", {members}" if members else "")
    return [name, str(size or "∞"), *cells, mean]


def no_change() -> list[str]:
    results = [rillet.evaluate(rillet.NaiveBayes(), open_reference(title)) for title in STREAMS]
    scores = [result.stream.no_change_accuracy for result in results]
    return ["No-change", "", *map(percent, [*scores, fmean(scores)])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="*", default=list(LEARNERS))
    everything = [each for learner in parser.parse_args().learners for each in settings(learner)]
    with ProcessPoolExecutor() as pool:
        runs = [[pool.submit(score, each, title) for title in STREAMS] for each in everything]
        rows = chain(map(row, everything, runs), [no_change()])
        print_table(["Learner", "KiB", *STREAMS, "Mean"], rows)


if __name__ == "__main__":
    main()

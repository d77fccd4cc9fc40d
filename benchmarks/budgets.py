"""Accuracy of each learner at each budget, over whole streams. Takes about 20 minutes of CPU."""

from concurrent.futures import ProcessPoolExecutor
from statistics import fmean

from common import ENSEMBLES, MEMBERS, STREAMS, TREES, open_reference, percent, print_table

import rillet
from rillet.learners.registry import LEARNERS

KIBIBYTES = (8, 32, 128, 1024)

# Learner, KiB and members. None is unbounded, or chosen from the budget.
Setting = tuple[str, int | None, int | None]


def settings(learner: str) -> list[Setting]:
    fixed = [(128, MEMBERS), (None, MEMBERS)] if learner in ENSEMBLES else [(None, None)]
    return [(learner, size, None) for size in KIBIBYTES] + [(learner, *each) for each in fixed]


def row(setting: Setting) -> list[str]:
    learner, size, members = setting
    arguments = {"budget": size and size * 1024} | ({"n_trees": members} if members else {})
    cells, scores = [], []
    for title in STREAMS:
        try:
            result = rillet.evaluate(LEARNERS[learner](**arguments), open_reference(title))
        except rillet.BudgetError:
            cells.append("none")
            continue
        scores.append(result.failure_aware_accuracy)
        cells.append(percent(scores[-1]) + "†" * bool(result.rows_refused))
    mean = percent(fmean(scores)) if len(scores) == len(STREAMS) else ""
    name = f"`{learner}`" + (f", {members}" if members else "")
    return [name, str(size or "∞"), *cells, mean]


def no_change() -> list[str]:
    results = [rillet.evaluate(rillet.NaiveBayes(), open_reference(title)) for title in STREAMS]
    scores = [result.stream.no_change_accuracy for result in results]
    return ["No-change", "", *map(percent, [*scores, fmean(scores)])]


def main() -> None:
    everything = [setting for learner in (*TREES, *ENSEMBLES) for setting in settings(learner)]
    with ProcessPoolExecutor() as pool:
        rows = [*pool.map(row, everything), no_change()]
    print_table(["Learner", "KiB", *STREAMS, "Mean"], rows)


if __name__ == "__main__":
    main()

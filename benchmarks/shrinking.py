"""A budget that falls to 16 KiB mid-stream and then comes back. Takes about three minutes."""

import numpy as np
from common import GROWING, percent, print_table

import rillet
from rillet.budget import format_size
from rillet.learners.registry import LEARNERS

BUDGETS = ("1MiB", "16KiB", "1MiB")
ROWS_EACH = 100_000


def run(learner: str, X: np.ndarray, y: np.ndarray) -> list[str]:
    model = LEARNERS[learner](budget=BUDGETS[0])
    cells = []
    for budget, rows, labels in zip(BUDGETS, np.split(X, 3), np.split(y, 3), strict=True):
        model.set_budget(budget)
        assert len(model.state_bytes()) <= model.resource_usage().budget_bytes
        accuracy = np.mean(model.test_then_train(rows, labels) == labels)
        members = f", {model.options['n_trees']} trees" if "n_trees" in model.options else ""
        size = format_size(model.resource_usage().used_bytes)
        cells.append(f"{percent(accuracy)} ({size}{members})")
    return [f"`{learner}`", *cells]


def main() -> None:
    pairs = list(rillet.open_stream("rbf-moderate", max_rows=len(BUDGETS) * ROWS_EACH))
    X, y = np.array([list(x.values()) for x, _ in pairs]), np.array([y for _, y in pairs])
    print_table(["Learner", *BUDGETS], (run(learner, X, y) for learner in GROWING))


if __name__ == "__main__":
    main()

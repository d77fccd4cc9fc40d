"""A model gives memory back while it runs, goes on learning, and grows again when it may."""

from itertools import islice

import rillet

BUDGETS = ("256KiB", "4KiB", "200B", "256KiB")
ROWS_PER_BUDGET = 10_000


def main() -> None:
    model = rillet.Braid(budget=BUDGETS[0])
    rows = iter(rillet.open_stream("rbf-moderate"))
    for budget in BUDGETS:
        try:
            model.set_budget(budget)
        except rillet.BudgetError as error:  # The model is as it was.
            print(f"{budget}: refused, needs {error.required_bytes} bytes")
            continue
        hits = 0
        for x, y in islice(rows, ROWS_PER_BUDGET):
            hits += model.predict_one(x) == y
            model.learn_one(x, y)
        used = model.resource_usage().used_bytes
        print(f"{budget}: accuracy {hits / ROWS_PER_BUDGET:.3f}, uses {used} bytes")


if __name__ == "__main__":
    main()

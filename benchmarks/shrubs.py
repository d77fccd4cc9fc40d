"""Shrubs beside CapyMOA's, with equal options. Needs the capymoa extra, Java and five minutes."""

from statistics import fmean

import numpy as np
from common import MEMBERS, STREAMS, open_reference, percent, print_table
from peers import capymoa_shrubs, in_capymoa

import rillet

ROWS = 2000


def accuracies(title: str) -> tuple[float, float]:
    with in_capymoa(open_reference(title, ROWS)) as stream:
        schema, rows = stream.get_schema(), list(stream)
    X, y = np.array([row.x for row in rows]), np.array([row.y_index for row in rows])
    # The gradient is divided by the number of classes, which CapyMOA knows from the start.
    known = rillet.Schema(X.shape[1], classes=range(schema.get_num_classes()))
    ours = rillet.evaluate(rillet.ShrubEnsemble(budget=None, n_trees=MEMBERS, schema=known), (X, y))
    return ours.accuracy, capymoa_shrubs("shrubs", open_reference(title, ROWS))().accuracy


def main() -> None:
    results = {title: accuracies(title) for title in STREAMS}
    results["Mean"] = tuple(map(fmean, zip(*results.values(), strict=True)))
    rows = ([title, *map(percent, each)] for title, each in results.items())
    print_table(["", "rillet", "CapyMOA"], rows)


if __name__ == "__main__":
    main()

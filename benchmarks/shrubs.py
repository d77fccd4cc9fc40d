"""Shrubs beside CapyMOA's, with equal options. Needs the capymoa extra, Java and five minutes."""

import time
from statistics import fmean, geometric_mean

import numpy as np
from capymoa.classifier import ShrubsClassifier
from common import MEMBERS, STREAMS, open_reference, percent, print_table
from peers import in_capymoa

import rillet

ROWS = 2000


def compare(title: str) -> tuple[float, float, float, float]:
    """The accuracy of rillet and of CapyMOA, then the rows per second of each."""
    with in_capymoa(open_reference(title, ROWS)) as stream:
        schema, rows = stream.get_schema(), list(stream)
    X, y = np.array([row.x for row in rows]), np.array([row.y_index for row in rows])

    theirs, hits = ShrubsClassifier(schema, l_ensemble_reg=MEMBERS), 0
    began = time.thread_time()
    for row in rows:
        hits += theirs.predict(row) == row.y_index
        theirs.train(row)
    seconds = time.thread_time() - began

    # The gradient is divided by the number of classes, which CapyMOA knows from the start.
    known = rillet.Schema(X.shape[1], classes=range(schema.get_num_classes()))
    ours = rillet.evaluate(rillet.ShrubEnsemble(budget=None, n_trees=MEMBERS, schema=known), (X, y))
    return ours.accuracy, hits / len(rows), ours.rows_per_second, len(rows) / seconds


def main() -> None:
    results = {title: compare(title) for title in STREAMS}
    columns = list(zip(*results.values(), strict=True))
    results["Mean"] = (*map(fmean, columns[:2]), *map(geometric_mean, columns[2:]))
    print_table(
        ["", "rillet", "CapyMOA", "rillet, rows/s", "CapyMOA, rows/s"],
        (
            [title, *map(percent, each[:2]), *(f"{speed:,.0f}" for speed in each[2:])]
            for title, each in results.items()
        ),
    )


if __name__ == "__main__":
    main()

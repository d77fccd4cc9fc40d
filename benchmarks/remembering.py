"""What Braid knows once labels stop, by the order of teaching. Needs scikit-learn, for Digits."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product

import numpy as np
from common import SHARED, STREAMS, percent, print_table
from numpy.typing import NDArray
from sklearn.datasets import load_digits

import rillet

TITLES = ("Covertype", "Electricity", "Gas Sensor", "HIGGS", "INSECTS", "RBF", "Weather", "Digits")
ROWS, HELD_OUT = 12_000, 0.2
KIBIBYTES, SEEDS = (8, 32, 128), range(1, 6)
COLUMNS = ("Learning", "Taught in order", "Sorted by class", "Shuffled")

FAULT_ROWS, NORMAL_ROWS, PROBES = 50, 1_000_000, 100_000


@cache
def numbers(title: str) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    if title == "Digits":
        return load_digits(return_X_y=True)
    file = "electricity.csv.gz" if title == "Electricity" else STREAMS[title][1]
    rows = list(rillet.open_stream(SHARED / "data" / file, max_rows=ROWS))
    codes: dict[object, int] = {}
    labels = [codes.setdefault(label, len(codes)) for _, label in rows]
    return np.array([list(x.values()) for x, _ in rows], float), np.array(labels)


def scores(kibibytes: int, title: str, seed: int) -> list[float]:
    X, y = numbers(title)
    shuffled = np.random.default_rng(seed).permutation(len(y))
    unseen, shuffled = np.split(shuffled, [int(HELD_OUT * len(y))])
    in_order = np.sort(shuffled)
    found = []
    for rows in (in_order, in_order[np.argsort(y[in_order], kind="stable")], shuffled):
        model = rillet.Braid(budget=kibibytes * 1024, seed=seed)
        hits = model.test_then_train(X[rows], y[rows]) == y[rows]
        found += [hits.mean()] * (rows is in_order)
        found.append(np.mean(model.predict_many(X[unseen]) == y[unseen]))
    return found


def old_fault() -> Iterator[list[str]]:
    """Eight sensors of unit variance, three of which the fault moves."""
    for shift in (3, 4, 6):
        random, model = np.random.default_rng(1), rillet.Braid(budget="8KiB")
        fault = np.r_[[shift] * 3, [0] * 5]
        for label, count in ((0, 1000), (1, FAULT_ROWS), (0, NORMAL_ROWS)):
            model.learn_many(random.normal(label * fault, size=(count, 8)), [label] * count)
        recall = np.mean(model.predict_many(random.normal(fault, size=(PROBES, 8))) == 1)
        normal = model.predict_proba_many(random.normal(size=(PROBES, 8)))[:, 0]
        yield [
            str(shift),
            percent(recall),
            str(np.sum(normal < 0.5)),
            f"{-np.log(normal).mean():.5f}",
        ]


def main() -> None:
    with ProcessPoolExecutor() as pool:
        runs = list(pool.map(scores, *zip(*product(KIBIBYTES, TITLES, SEEDS), strict=True)))
    means = np.reshape(runs, (len(KIBIBYTES), len(TITLES), len(SEEDS), -1)).mean(axis=2)
    sizes = zip(KIBIBYTES, means.mean(axis=1), strict=True)
    print_table(["", *COLUMNS], ([f"{size} KiB", *map(percent, row)] for size, row in sizes))
    streams = zip(TITLES, means[1], strict=True)
    print_table(["32 KiB", *COLUMNS], ([title, *map(percent, row)] for title, row in streams))
    print_table(["Shift", "Recall", "False alarms", "Log loss"], old_fault())


if __name__ == "__main__":
    main()

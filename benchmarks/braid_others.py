"""Braid beside our forests on streams that come with River and scikit-learn. Needs both."""

from collections.abc import Iterable
from itertools import islice
from statistics import fmean
from typing import Any

import numpy as np
from common import FORESTS, SHARED, percent, print_table, unbounded
from river import datasets
from river.datasets import synth
from sklearn.datasets import load_digits

import rillet
from rillet.learners.native import NativeLearner

ROWS = 50_000
KIBIBYTES = (2, 8, 128, 1024)
CALIBRATION_BINS = 10

Rows = list[tuple[Any, Any]]


def shuffled(rows: Iterable[tuple[Any, Any]]) -> Rows:
    rows = list(rows)
    return [rows[i] for i in np.random.default_rng(1).permutation(len(rows))]


def streams() -> dict[str, Iterable[tuple[Any, Any]]]:
    covertype = rillet.open_stream(SHARED / "data/covertype.csv.gz")
    return {
        "Hyperplane": synth.Hyperplane(seed=1, n_drift_features=10, mag_change=0.001),
        "SEA": synth.SEA(noise=0.1, seed=1),
        "Random tree": synth.RandomTree(seed_tree=1, seed_sample=1),
        "Waveform": synth.Waveform(seed=1),
        "Covertype, shuffled": shuffled(islice(covertype, 0, None, 11)),
        "Sine": synth.Sine(seed=1, has_noise=True),
        "Mixed": synth.Mixed(seed=1),
        "STAGGER": synth.STAGGER(classification_function=1, seed=1),
        "Phishing": datasets.Phishing(),
        "Bananas": datasets.Bananas(),
        "Image segments": datasets.ImageSegments(),
        "Shuttle": datasets.Shuttle(),
        "Digits, shuffled": shuffled(zip(*load_digits(return_X_y=True), strict=True)),
    }


def calibration_error(model: NativeLearner, rows: Rows) -> float:
    """The mean gap between confidence and accuracy, over bins of confidence."""
    gaps = np.zeros(CALIBRATION_BINS)
    for x, y in rows:
        if shares := model.predict_proba_one(x):
            guess = max(shares, key=shares.__getitem__)
            place = min(int(shares[guess] * CALIBRATION_BINS), CALIBRATION_BINS - 1)
            gaps[place] += shares[guess] - (guess == y)
        model.learn_one(x, y)
    return float(np.abs(gaps).sum() / len(rows))


def figures(source: Iterable[tuple[Any, Any]]) -> list[float]:
    rows = list(islice(source, ROWS))
    braids = [rillet.evaluate(rillet.Braid(budget=size * 1024), rows) for size in KIBIBYTES]
    forest = max(rillet.evaluate(unbounded(each), rows).accuracy for each in FORESTS)
    errors = [calibration_error(each, rows) for each in (rillet.Braid(), unbounded("arf"))]
    return [*(each.accuracy for each in braids), forest, *errors]


def main() -> None:
    header = [*(f"{size} KiB" for size in KIBIBYTES), "Forests", "Gap", "Gap of `arf`"]
    table = {title: figures(source) for title, source in streams().items()}
    table["Mean"] = list(map(fmean, zip(*table.values(), strict=True)))
    print_table(["", *header], ([title, *map(percent, row)] for title, row in table.items()))


if __name__ == "__main__":
    main()

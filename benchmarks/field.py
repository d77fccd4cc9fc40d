"""Accuracy once labels stop: on unseen streams, by the order of teaching, and as promised."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import rillet
from benchmarks.data import (
    MissingData,
    activities,
    at_hand,
    bearings,
    frame,
    numbers,
    prepared,
    stream,
)
from benchmarks.tables import Row, Scope, percent, table

ROWS = 12_000


def command(*arguments: object) -> Any:
    words = [sys.executable, "-m", "rillet", *map(str, arguments), "--json"]
    return json.loads(subprocess.check_output(words))


def _flights() -> pd.DataFrame:
    flights = prepared("feeds/flights_late_labels", ROWS).dropna(subset="late")
    # MOA's trees take gigabytes for columns with thousands of categories.
    return flights.drop(columns=["id", "arr_delay", "flight", "tailnum"])


# Nothing may be tuned on these.
UNTUNED: dict[str, Callable[[], pd.DataFrame]] = {
    "Activities": lambda: activities().drop(columns="subject"),
    "Bearings": lambda: bearings().drop(columns="load_hp"),
    "Pump valve": lambda: prepared("anomaly/skab-valve1", ROWS),
    "Flights": _flights,
    "Thyroid": lambda: prepared("anomaly/annthyroid"),
    "Mammography": lambda: prepared("anomaly/mammography"),
    "Landsat": lambda: prepared("anomaly/satimage2"),
}
CONTENDERS = {
    "braid": ("2KiB", "4KiB", "8KiB", "32KiB", "128KiB"),
    **{
        f"{library}:{name}": ("none",)
        for library, name in product(("capymoa", "river"), ("naive-bayes", "ht", "arf"))
    },
    "capymoa:KNN": ("none",),
    "river:KNNClassifier": ("none",),
}


@table
def untuned(scope: Scope) -> Iterator[Row]:
    """Braid beside MOA and River on streams that it was not tuned on. Needs both."""
    for title, load in UNTUNED.items():
        try:
            rows = load()[: scope.max_rows]
        except MissingData as error:
            scope.lacking.update(error.args)
            continue
        times = ["--time", "ts", "--label-time", "label_ts"] if "label_ts" in rows else []
        with tempfile.TemporaryDirectory() as folder:
            first, last = Path(folder, "first.csv"), Path(folder, "last.csv")
            rows[: len(rows) * 4 // 5].to_csv(first, index=False)
            rows[len(rows) * 4 // 5 :].to_csv(last, index=False)
            for learner in scope.learners(CONTENDERS):
                budgets = [word for size in CONTENDERS[learner] for word in ("--budget", size)]
                found = command(
                    "evaluate", first, "--test", last, "--learner", learner, *budgets, *times
                )
                yield from ({"stream": title} | _two_scores(run) for run in found["runs"])


def _two_scores(run: Row) -> Row:
    return {key: run[key] for key in ("learner", "budget_bytes", "final_bytes")} | {
        f"{score}_{when}": percent(scores[score])
        for score in ("balanced_accuracy", "accuracy")
        for when, scores in (("learning", run), ("held_out", run["test"]))
    }


ORDERS = ("learning", "taught_in_order", "sorted_by_class", "shuffled")


def _by_order(budget_kib: int, title: str, rows: int) -> list[float]:
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True) if title == "Digits" else numbers(title, rows)
    found = []
    for seed in range(1, 6):
        unseen, shuffled = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 5])
        in_order = np.sort(shuffled)
        for taught in (in_order, in_order[np.argsort(y[in_order], kind="stable")], shuffled):
            model = rillet.Braid(budget=budget_kib * 1024, seed=seed)
            hits = model.test_then_train(X[taught], y[taught]) == y[taught]
            found += [hits.mean()] * (taught is in_order)
            found.append(np.mean(model.predict_many(X[unseen]) == y[unseen]))
    return list(np.reshape(found, (-1, len(ORDERS))).mean(axis=0))


@table
def remembering(scope: Scope) -> Iterator[Row]:
    """What Braid knows after its last label, by the order of teaching. Needs scikit-learn."""
    real = ("Covertype", "Electricity", "Gas Sensor", "HIGGS", "INSECTS", "RBF", "Weather")
    cases = list(product((8, 32, 128), (*at_hand(scope, real), "Digits"), [scope.rows(ROWS)]))
    with ProcessPoolExecutor() as pool:
        found = list(pool.map(_by_order, *zip(*cases, strict=True)))
    for (size, title, _), scores in zip(cases, found, strict=True):
        by_order = zip(ORDERS, map(percent, scores), strict=True)
        yield {"budget_kib": size, "stream": title, **dict(by_order)}


@table
def old_fault(scope: Scope) -> Iterator[Row]:
    """Whether Braid still knows a fault after a million normal rows."""
    probes = scope.rows(100_000)
    for shift in (3, 4, 6):
        random, model = np.random.default_rng(1), rillet.Braid(budget="8KiB")
        fault = np.r_[[shift] * 3, [0] * 5]
        for label, count in ((0, 1000), (1, 50), (0, scope.rows(1_000_000))):
            model.learn_many(random.normal(label * fault, size=(count, 8)), [label] * count)
        recall = np.mean(model.predict_many(random.normal(fault, size=(probes, 8))) == 1)
        normal = model.predict_proba_many(random.normal(size=(probes, 8)))[:, 0]
        yield {
            "shift": shift,
            "recall": percent(recall),
            "false_alarms": np.sum(normal < 0.5),
            "log_loss": f"{-np.log(normal).mean():.5f}",
        }


# The kind of stream, its title, the rows to learn, the further rows, and more options.
Case = tuple[str, str, pd.DataFrame, pd.DataFrame, list[str]]


def _machines(count: int, rows: int, seed: int) -> pd.DataFrame:
    """Four states, which each machine shows in its own way and one after the other."""
    centres, random = np.random.default_rng(0).normal(0, 1.3, (4, 6)), np.random.default_rng(seed)
    machine, state = np.divmod(np.arange(count * 4).repeat(rows // 4), 4)
    values = random.normal(centres, 1, (count, 4, 6))[machine, state]
    return pd.DataFrame(random.normal(values, 0.4)).add_prefix("x").assign(state=state)


def _cases(most: int = 30_000) -> Iterator[Case]:
    def by_class(title: str, rows: pd.DataFrame) -> Case:
        further = rows.sample(frac=0.2, random_state=1)
        learned = rows.drop(further.index).sort_values("label", kind="stable")
        return "sorted", title, learned, further, []

    def in_time(title: str, rows: pd.DataFrame) -> Case:
        return "drifting", title, rows[: len(rows) * 4 // 5], rows[len(rows) * 4 // 5 :], []

    people, unnamed = activities(), ["--ignore", "subject"]
    is_new = people.subject.isin((2, 4, 9, 10, 12, 13, 18, 20, 24))
    known, new = people[~is_new], people[is_new]
    yield by_class("HIGGS", frame(stream("HIGGS")))
    yield by_class("Weather, shuffled", frame(stream("Weather")).sample(frac=1, random_state=1))
    yield by_class("Covertype, shuffled", frame(stream("Covertype")).sample(most, random_state=1))
    yield by_class("Gas Sensor", frame(stream("Gas Sensor")))
    yield "sorted", "Activities", known.sort_values("label", kind="stable"), new, unnamed
    yield "grouped", "Activities of 21 people", known, new, unnamed
    yield "grouped", "The same, held out by subject", known, new, ["--holdout-by", "subject"]
    for n in (8, 20, 60):
        yield "grouped", f"{n} machines", _machines(n, 200, n), _machines(200, 20, 1), []
    for title in ("Weather", "Electricity", "INSECTS", "Gas Sensor", "Covertype"):
        yield in_time(title, frame(stream(title, most)))
    for name, rows in {"rbf-moderate": most, "hyperplane": most, "agr-abrupt": 500_000}.items():
        yield in_time(name, frame(rillet.open_stream(name, max_rows=rows)))


@table
def recommending(scope: Scope) -> Iterator[Row]:
    """The held-out score that `recommend` prints, beside its model's on further rows."""
    for kind, title, learned, further, options in _cases():
        with tempfile.TemporaryDirectory() as folder:
            first, second, model = (Path(folder, name) for name in ("a.csv", "b.csv", "model"))
            learned[:: len(learned) // scope.rows(len(learned))].to_csv(first, index=False)
            further.to_csv(second, index=False)
            found = command("recommend", first, "--budget", "32KiB", "--save", model, *options)
            later = command("evaluate", second, "--model", model)["runs"][0]["accuracy"]
        winner = found["winner"]
        stretches = winner["stretch_accuracies"]
        yield {
            "kind": kind,
            "stream": title,
            "winner": winner["learner"],
            "found_to_drift": found["drifts"],
            "learning": percent(winner["accuracy"]),
            "held_out": percent(winner["test"]["accuracy"]),
            "worst_stretch": percent(min(stretches)) if stretches else "",
            "best_stretch": percent(max(stretches)) if stretches else "",
            "further_rows": percent(later),
            "error": percent(winner["test"]["accuracy"] - later),
        }

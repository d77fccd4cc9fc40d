"""Finding anomalies with no label, and telling a class that was never taught."""

from collections.abc import Callable, Iterator
from itertools import product
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

import rillet
from benchmarks.data import path_of, prepared
from benchmarks.regression import STREAMS as FAULT_FREE
from benchmarks.signals import RECORDINGS, as_arrays, opened
from benchmarks.tables import Row, Scope, percent, table
from rillet.evaluation.prequential import Evaluation
from rillet.evaluation.run import start_run
from rillet.learners.spec import Plan
from rillet.streams.stream import reader_of

MARKED = (
    *("annthyroid", "mammography", "nab-machine", "nab-taxi"),
    *("satimage2", "shuttle", "skab-valve1"),
)

BUDGETS = (8192, 131_072)
SEEDS = range(1, 6)

Rows = NDArray[np.float64]
Planted = tuple[Rows, NDArray[np.intp]]


@table
def anomalies(scope: Scope) -> Iterator[Row]:
    """The detector beside River's half-space trees, on streams with marked anomalies."""
    plans = [Plan("anomaly-detector", {}, seed, size) for size, seed in product(BUDGETS, SEEDS)]
    plans.append(Plan("river:hst", {}, 1, None))
    plans = [plan for plan in plans if scope.learners([plan.learner])]
    for name in MARKED:
        path = path_of(f"anomaly/{name}.csv.gz")
        stream = rillet.open_stream(path, task="anomaly", target="anomaly", max_rows=scope.max_rows)
        reader = reader_of(stream)
        evaluation = Evaluation(reader, [start_run(plan, reader) for plan in plans])
        evaluation.run()
        for run in evaluation.comparison().runs:
            yield {
                "stream": name,
                **{key: getattr(run, key) for key in ("learner", "budget_bytes", "seed")},
                **{
                    key: percent(getattr(run, key) or 0)
                    for key in ("roc_auc", "pr_auc", "false_alarm_rate", "recall")
                },
                "final_bytes": run.final_bytes,
                "rows_per_cpu_second": round(run.rows / run.energy["cpu_seconds"]),
            }


@table
def false_alarms(scope: Scope) -> Iterator[Row]:
    """The detector's alarms on drifting streams that have no faults."""
    for name, budget in product(FAULT_FREE, BUDGETS):
        X = prepared(f"regression/{name}", scope.max_rows).iloc[:, :-1]
        rates = [_alarms(X, budget, seed).mean() for seed in SEEDS]
        yield {
            "stream": name,
            "budget_bytes": budget,
            "seed_1": percent(rates[0]),
            "highest": percent(max(rates)),
        }


def _alarms(X: object, budget: int, seed: int) -> NDArray[np.bool_]:
    return rillet.AnomalyDetector(budget=budget, seed=seed).test_then_train(X)


def _sensors(random: np.random.Generator) -> Rows:
    X = random.normal(size=(10_000, 2)) @ random.normal(size=(2, 8))
    X += 0.5 * random.normal(size=X.shape)
    return X / X.std(axis=0)


def _spikes(random: np.random.Generator) -> Planted:
    X, rows = _sensors(random), random.choice(np.arange(1000, 10_000), 45, replace=False)
    X[rows, random.integers(8, size=len(rows))] += random.choice([-4, 4], len(rows))
    return X, rows


def _gaps(random: np.random.Generator) -> Planted:
    X = random.choice([-3, 3], (10_000, 1)) + 0.7 * random.normal(size=(10_000, 4))
    rows = random.choice(np.arange(1000, 10_000), 45, replace=False)
    X[rows] = 0.5 * random.normal(size=(len(rows), 4))
    return X, rows


def _shift(random: np.random.Generator) -> Planted:
    X = _sensors(random)
    X[5000:, 0] += 5
    return X, np.arange(5000, 10_000)


FAULTS: dict[str, Callable[[np.random.Generator], Planted]] = {
    "spikes": _spikes,
    "gaps": _gaps,
    "shift": _shift,
}


@table
def planted(scope: Scope) -> Iterator[Row]:
    """How many planted faults the detector finds."""
    for (fault, make), budget in product(FAULTS.items(), BUDGETS):
        streams = [make(np.random.default_rng(seed)) for seed in SEEDS]
        found = [_alarms(X, budget, 1)[rows] for X, rows in streams]
        yield {
            "fault": fault,
            "budget_bytes": budget,
            "recall": percent(fmean(map(np.mean, found))),
            "alarmed_rows": round(fmean(map(np.sum, found))),
        }


@table
def novelty(scope: Scope) -> Iterator[Row]:
    """How well Braid's novelty tells each class in turn, when it was left out of the teaching."""
    from sklearn.metrics import roc_auc_score

    for (title, load), kib in product(RECORDINGS.items(), (16, 32, 128)):
        samples, is_test, window = load()
        taught, test = (opened(samples[part], window) for part in (~is_test, is_test))
        (X, y), (later, truth) = as_arrays(taught), as_arrays(test)
        areas, flagged = [], []
        for unknown in np.unique(y):
            model = rillet.Braid(budget=kib * 1024, schema=taught.schema)
            model.learn_many(X[y != unknown], y[y != unknown])
            found, is_unknown = model.novelty_many(later), truth == unknown
            areas.append(roc_auc_score(is_unknown, found))
            flagged.append([np.mean(found[rows] > 0.5) for rows in (is_unknown, ~is_unknown)])
        untaught, known = np.mean(flagged, axis=0)
        yield {
            "stream": title,
            "budget_kib": kib,
            "roc_auc": percent(fmean(areas)),
            "untaught_over_half": percent(untaught),
            "taught_over_half": percent(known),
        }

"""Predicting numbers, with prompt labels, late ones and none."""

from collections.abc import Iterator
from itertools import product

import numpy as np

import rillet
from benchmarks.data import path_of, prepared
from benchmarks.tables import Row, Scope, percent, table
from rillet.evaluation.prequential import Evaluation
from rillet.evaluation.run import start_run
from rillet.learners.spec import Plan
from rillet.streams.stream import reader_of

STREAMS = ("abalone", "air", "bike", "calhousing", "elevators", "metro")
BUDGETS = (4096, 8192, 32_768, 131_072)
PEERS = (
    *("river:LinearRegression", "river:HoeffdingAdaptiveTreeRegressor", "river:ARFRegressor"),
    *("capymoa:FIMTDD", "capymoa:AdaptiveRandomForestRegressor", "capymoa:SOKNL"),
)
# The rows that are read, by the delay of their labels.
ROWS = {0: 10_000, 100: 4_000}


@table
def regression(scope: Scope) -> Iterator[Row]:
    """The regressor beside River's and MOA's, with labels at once and 100 rows late."""
    plans = [Plan("braid-regressor", {}, 1, size) for size in BUDGETS]
    plans += [Plan(name, {}, 1, None) for name in PEERS]
    plans = [plan for plan in plans if scope.learners([plan.learner])]
    for name, (delay, rows) in product(STREAMS, ROWS.items()):
        path = path_of(f"regression/{name}.csv.gz")
        reader = reader_of(rillet.open_stream(path, task="regression", max_rows=scope.rows(rows)))
        evaluation = Evaluation(reader, [start_run(plan, reader) for plan in plans], delay=delay)
        evaluation.run()
        for run in (comparison := evaluation.comparison()).runs:
            yield {
                "stream": name,
                "delay": delay,
                **{key: getattr(run, key) for key in ("learner", "budget_bytes")},
                "rmse": f"{run.rmse:.5g}",
                "last_value_rmse": f"{comparison.stream.last_value_rmse:.5g}",
                "coverage": None if run.coverage is None else percent(run.coverage),
                "rows_per_cpu_second": round(run.rows / run.energy["cpu_seconds"]),
            }


@table
def regression_held_out(scope: Scope) -> Iterator[Row]:
    """The regressor beside a batch forest, on a fifth of the rows that neither learned."""
    from sklearn.ensemble import RandomForestRegressor

    for name, is_shuffled in product(STREAMS, (True, False)):
        rows = prepared(f"regression/{name}", scope.rows(ROWS[0])).to_numpy(float)
        rows = np.random.default_rng(1).permutation(rows) if is_shuffled else rows
        taught, test = np.split(rows, [len(rows) * 4 // 5])
        X, y, later, truth = taught[:, :-1], taught[:, -1], test[:, :-1], test[:, -1]
        forest = RandomForestRegressor(random_state=1).fit(X, y).predict(later)
        for budget in BUDGETS:
            model = rillet.BraidRegressor(budget=budget)
            model.learn_many(X, y)
            low, high = model.predict_interval_many(later).T
            errors = (found - truth for found in (model.predict_many(later), forest))
            own, other = (f"{np.sqrt(np.mean(each**2)):.5g}" for each in errors)
            yield {
                "stream": name,
                "shuffled": is_shuffled,
                "budget_bytes": budget,
                "rmse": own,
                "forest_rmse": other,
                "coverage": percent(float(np.mean((low <= truth) & (truth <= high)))),
            }

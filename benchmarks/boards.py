"""Flash, stack and instructions on the emulated boards."""

import json
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import rillet
from benchmarks.data import at_hand, numbers, path_of, stream
from benchmarks.tables import ROOT, Row, Scope, percent, table
from rillet.deploy.boards import BOARDS
from rillet.deploy.emulation import emulate
from rillet.learners.native import NativeLearner
from rillet.learners.registry import LEARNERS, NATIVE_LEARNERS
from rillet.streams.stream import Stream

FOOTPRINTS = ROOT / "src/rillet/deploy/footprints.json"
QUOTED = ("flash_bytes", "full_flash_bytes", "stack_bytes")


def costs(model: NativeLearner, rows: Stream, board: str) -> Row:
    report = emulate(model, rows, board)
    assert report["identical"], report
    counts = report["instructions_per_row"]
    sizes = {key: report[key] for key in (*QUOTED, "static_ram_bytes")}
    return sizes | {
        "mean_instructions": round(counts["mean"]),
        "worst_row": counts["max"],
        "predicting": round(report["instructions_per_prediction"]["mean"]),
    }


def pump_readings(categories: bool, max_rows: int | None) -> Stream:
    """With ``categories`` its pressure, which has few values, is read as one."""
    path = path_of("anomaly/skab-valve1.csv.gz")
    nominal = ["Pressure"] * categories
    return rillet.open_stream(
        path, task="anomaly", target="anomaly", nominal=nominal, max_rows=max_rows
    )


def on_real_rows(learner: str, board: str, categories: bool, max_rows: int | None) -> Row:
    """Classifiers learn Electricity, and the others eight features of traffic or a pump."""
    if learner in LEARNERS:
        rows = rillet.open_stream((stream if categories else numbers)("Electricity", max_rows))
    elif learner == rillet.BraidRegressor.name:
        path, nominal = path_of("regression/metro.csv.gz"), ["weekday"] * categories
        rows = rillet.open_stream(path, task="regression", nominal=nominal, max_rows=max_rows)
    else:
        rows = pump_readings(categories, max_rows)
    found = costs(NATIVE_LEARNERS[learner](budget="8KiB"), rows, board)
    return {"learner": learner, "board": board, "categories": categories} | found


@table
def boards(scope: Scope) -> list[Row]:
    """Each learner on each board. It also rewrites the sizes that an export quotes."""
    builds = [("cortex-m4f", False), *((board, True) for board in BOARDS)]
    with ProcessPoolExecutor() as pool:
        runs = [
            pool.submit(on_real_rows, learner, *build, scope.max_rows)
            for learner, build in product(scope.learners(NATIVE_LEARNERS), builds)
        ]
    rows = [run.result() for run in runs]
    if not scope.is_trial:
        quoted = json.loads(FOOTPRINTS.read_text())
        for row in rows:
            if row["categories"]:
                quoted.setdefault(row["learner"], {})[row["board"]] = {k: row[k] for k in QUOTED}
        FOOTPRINTS.write_text(json.dumps(quoted, indent=2) + "\n")
    return rows


@table
def max_work(scope: Scope) -> Iterator[Row]:
    """What a cap on Braid's work costs and buys on a Cortex-M4F."""
    titles = at_hand(scope, ("Electricity", "RBF"))
    for title, cap in product(titles, (None, 20_000, 5_000, 2_000, 500)):
        rows = stream(title, scope.rows(10_000))
        # A new class divides the budget again, which no cap covers.
        schema = rillet.Schema(rows.schema.features, classes=sorted({label for _, label in rows}))
        model = rillet.Braid(budget="64KiB", max_work=cap, schema=schema)
        found = costs(model, rows, "cortex-m4f")
        yield {
            "stream": title,
            "max_work": cap,
            "accuracy": percent(rillet.evaluate(model, rows).accuracy),
            **{key: found[key] for key in ("mean_instructions", "worst_row")},
        }

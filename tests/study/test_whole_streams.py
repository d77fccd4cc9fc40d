"""The paper's rule is over the whole stream, even where configurations are chosen on its start."""

import json
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import run_here, write_study

from rillet import HoeffdingTree, evaluate

ROWS, PERIODS = 40_000, (20, 400)
STUDY = f"""
streams = [{{ source = "agr-abrupt", max_rows = {ROWS} }}]
learners = ["ht"]
budgets = [6_000, 7_500, 20_000, "none"]
policies = "freeze"
sweep_rows = 5_000
options.grace_period = {list(PERIODS)}
"""


def findings(out):
    from rillet.study.findings import Findings

    return Findings(out)


@cache
def real(period, budget):
    model = HoeffdingTree(budget=budget, on_full="freeze", grace_period=period)
    return evaluate(model, "agr-abrupt", max_rows=ROWS)


def test_a_model_that_fits_only_the_start_does_not_comply_and_is_scored_frozen(tmp_path):
    queue = run_here(file := write_study(STUDY, tmp_path), tmp_path / "out")
    found, outcomes = findings(tmp_path / "out"), set()

    for budget in found.budgets:
        best = found.bests["freeze", budget]["ht"]["agr-abrupt"]
        runs = {period: real(period, budget) for period in PERIODS}
        chosen = runs[json.loads(best.options)["grace_period"]]
        assert best.complies == chosen.compliant == any(run.compliant for run in runs.values())
        assert best.scores == [chosen.accuracy]
        assert all((run.exhausted_at_row or ROWS) > 5_000 for run in runs.values())
        outcomes.add(sum(run.compliant for run in runs.values()))
    assert outcomes == {0, 1, 2}
    assert found.coverage.total == len(found.coverage.recorded) == queue.total == len(queue.origins)
    assert set(run_here(file, tmp_path / "out").origins.values()) == {"kept"}


@settings(max_examples=15, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(1, 40)), min_size=3, max_size=3))
def test_it_complies_exactly_if_some_configuration_would_to_the_end(tmp_path_factory, models):
    """Each grows by so many bytes for every 100 rows, and twice as fast with the second seed."""

    def measure(run):
        accuracy, pace = models[json.loads(run.configuration.options)["grace_period"] - 1]
        pace *= run.seed
        rows = np.arange(100, run.rows + 1, 100)
        sizes = rows // 100 * pace + 1
        full = bool(run.budget) and sizes[-1] > run.budget
        traces = {"trace_rows": rows, "trace_used_bytes": sizes, "trace_peak_bytes": sizes}
        return traces | {
            "status": "finished",
            "compliant": not full,
            "accuracy": accuracy,
            "joules": 1.0,
            "initial_bytes": 1,
            "peak_bytes": sizes[-1],
            "exhausted_at_row": run.budget * 100 // pace if full else None,
        }

    folder = tmp_path_factory.mktemp("study")
    text = STUDY.replace(str(list(PERIODS)), "[1, 2, 3]").replace("6_000", "900")
    queue = run_here(file := write_study(f"seeds = [1, 2]{text}", folder), folder / "out", measure)
    found = findings(folder / "out")

    for budget in found.budgets:
        best = found.bests["freeze", budget]["ht"]["agr-abrupt"]
        fitting = [accuracy for accuracy, pace in models if ROWS // 100 * pace * 2 < budget]
        assert best.complies == bool(fitting)
        slowest = [accuracy for accuracy, pace in models if pace == min(p for _, p in models)]
        assert best.scores in [[each] * 2 for each in ([max(fitting)] if fitting else slowest)]
    assert queue.total == len(queue.origins) == len(found.coverage.recorded)
    again = run_here(file, folder / "out", measure)
    assert [*again.origins.values()] == ["kept"] * queue.total


def test_a_folder_of_format_1_is_judged_by_the_whole_traces_that_it_has(tmp_path):
    run_here(
        write_study(STUDY.replace(str(list(PERIODS)), "20"), tmp_path), out := tmp_path / "out"
    )
    for file in out.glob("results/*"):
        (row,) = pd.read_parquet(file).itertuples()
        if row.rows == ROWS and pd.notna(row.budget_bytes):
            file.unlink()
    plan = out / "study.json"
    plan.write_text(json.dumps(json.loads(plan.read_text()) | {"format_version": 1}))

    found = findings(out)

    assert found.coverage.total == len(found.coverage.recorded)
    for budget in (6_000, 20_000):
        best = found.bests["freeze", budget]["ht"]["agr-abrupt"]
        assert best.complies == real(20, budget).compliant == (budget == 20_000)


def test_resuming_a_folder_of_0_1_0_keeps_its_results_and_lets_them_stack(tmp_path):
    import duckdb

    release = Path(__file__).parents[1] / "release" / "0.1.0"
    out = shutil.copytree(release / "study", tmp_path / "out")
    before = pd.read_parquet(out / "results").set_index("key").sort_index()

    run_here(release / "study.toml", out)

    after = pd.read_parquet(out / "results").set_index("key")
    pd.testing.assert_frame_equal(after.loc[before.index, before.columns], before)
    query = f"select count(label), count(retained_accuracy) from '{out}/results/*.parquet'"
    # Two of the eight new runs do not fit, and so have no score.
    assert duckdb.sql(query).fetchall() == [(16, 6)]

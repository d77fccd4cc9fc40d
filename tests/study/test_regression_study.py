"""A study of regressors."""

import csv
import re

import numpy as np
import pandas as pd
import pytest
from machines import written
from studies import results, run_here, write_study

from rillet import BraidRegressor, evaluate

STUDY = """
task = "regression"
streams = ["tiny.csv", "huge.csv"]
learners = ["braid-regressor", "river:ht", "python:%s:Zero"]
budgets = ["32KiB"]
policies = "freeze"
delay = 3
"""
SCALES = {"tiny.csv": 1e-15, "huge.csv": 1e6}


class Zero:
    def predict_one(self, x):
        return 0

    def learn_one(self, x, y):
        pass


@pytest.fixture
def study(tmp_path):
    pytest.importorskip("river")
    heat = np.random.default_rng(1).random(300)
    for name, scale in SCALES.items():
        written(pd.DataFrame({"heat": heat, "load": (5 + heat) * scale}), tmp_path / name)
    return write_study(STUDY % __name__, tmp_path)


def table(folder, name):
    with (folder / "tables" / f"{name}.csv").open(encoding="utf-8") as file:
        (row,) = csv.DictReader(file)
    return row


def test_it_runs_resumes_and_ranks_the_least_error_first(rillet, study, tmp_path, monkeypatch):
    from matplotlib.figure import Figure

    # Drawing takes seconds, and is the same for every task.
    monkeypatch.setattr("rillet.report.exports.svg_document", lambda figure: "<svg></svg>")
    monkeypatch.setattr(Figure, "savefig", lambda *arguments, **options: None)

    first, again = run_here(study, out := tmp_path / "out"), run_here(study, out)
    done = rillet("study", "report", out)

    assert (done.status, first.statuses) == (0, {"finished": 6})
    assert [*again.origins.values()] == ["kept"] * 6
    ours = results(out).query("learner == 'braid-regressor'").set_index("stream")
    for name, run in ours.iterrows():
        alone = evaluate(BraidRegressor(budget="32KiB"), name, delay=3)
        assert (run.rmse, run.coverage) == (alone.rmse, alone.coverage)
        assert run.last_value_rmse == alone.stream.last_value_rmse
    ranks, means = table(out, "rq1-ranks"), table(out, "rq1-scored")
    places = [ranks[each] for each in ("braid-regressor", "river:ht", f"python:{__name__}:Zero")]
    assert places == ["1.0", "2.0", "3.0"]
    assert float(means["braid-regressor"]) == pytest.approx(ours.rmse.prod() ** 0.5)
    page = re.sub("<style.*</style>", "", (out / "report.html").read_text("utf-8"), flags=re.S)
    assert not re.search("accura|classes|majority", " ".join([page, *results(out).columns]))
    assert (
        "Use one of: rmse, mae, r2," in rillet("study", "report", out, "--metric", "coverage").err
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"river:ht"', '"ht"', 'cannot predict numbers. Give task = "classification"'),
        ('"tiny.csv"', '"sea"', "sea, whose target is a class"),
        ('"river:ht"', '{ name = "river:ht", label = "Mean" }', "is a baseline"),
    ],
)
def test_a_file_that_does_not_suit_the_task_is_refused(rillet, study, old, new, message):
    write_study(study.read_text().replace(old, new))

    done = rillet("study", "run", study, "--dry-run")

    assert done.status == 2
    assert message in " ".join(done.err.split())

"""Regressors of River, CapyMOA and the user, under rillet's protocol."""

import json
import shutil
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

from rillet import OptionError, evaluate

pytest.importorskip("river")

from river import linear_model, preprocessing, tree

TASK = ("--task", "regression", "--budget", "none", "--json")

# SOKNL in CapyMOA's own loop, and then by name. A process can start Java only once.
SOKNL = """
import contextlib, io, json
import numpy as np, pandas as pd
from rillet.cli import main

def run(*arguments):
    with contextlib.redirect_stdout(out := io.StringIO()), contextlib.suppress(SystemExit):
        main(["evaluate", *arguments, "--learner", "capymoa:SOKNL", "--set", "ensemble_size=3",
              "--budget", "none", "--json"])
    return json.loads(out.getvalue())["runs"][0]

found = {"prompt": run("plain.csv")["mae"], "gaps": run("gaps.csv", "--delay", "5")["r2"]}
found["tests"] = [run("plain.csv", "--test", f"{name}.csv")["test"]["mae"] for name in "ab"]

from capymoa.regressor import SOKNL
from capymoa.stream import NumpyStream

table = pd.read_csv("plain.csv").to_numpy()
stream = NumpyStream(table[:, :-1], table[:, -1], target_type="numeric")
model, errors = SOKNL(stream.get_schema(), ensemble_size=3), []
for row in stream:
    errors.append(abs(model.predict(row) - row.y_value))
    model.train(row)
print(json.dumps(found | {"own": np.mean(errors[1:])}))
"""


def loads(rows=300):
    draw = np.random.default_rng(1)
    heat, wind, site = draw.normal(300, 20, rows), draw.random(rows), draw.choice([*"ab"], rows)
    load = heat / 10 + 2 * wind + 3 * (site == "a") + draw.normal(0, 0.3, rows)
    return pd.DataFrame({"heat": heat, "wind": wind, "site": site, "load": load}).round(3)


class LastValue:
    last = None

    def predict_one(self, x):
        return self.last

    def learn_one(self, x, y):
        self.last = y


class Banded(LastValue):
    def predict_interval_one(self, x):
        return None if self.last is None else (self.last - 2, self.last + 2)


@pytest.mark.parametrize("delay", [0, 7])
@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("LinearRegression", linear_model.LinearRegression),
        ("hat", lambda: tree.HoeffdingAdaptiveTreeRegressor(seed=1)),
    ],
)
def test_river_scores_as_in_its_own_loop(rillet, tmp_path, name, make, delay):
    frame = loads().drop(columns="site")
    frame.to_csv(path := tmp_path / "loads.csv", index=False)
    rows, model, errors = frame.to_dict("records"), preprocessing.StandardScaler() | make(), []
    targets = [row.pop("load") for row in rows]
    for at, row in enumerate(rows):
        errors.append(model.predict_one(row) - targets[at])
        if at >= delay:
            model.learn_one(rows[at - delay], targets[at - delay])

    done = rillet("evaluate", path, "--learner", f"river:{name}", "--delay", delay, *TASK)

    assert done.json["runs"][0]["mae"] == pytest.approx(np.abs(errors[delay + 1 :]).mean())


def test_rivers_trees_take_categories_and_gaps(rillet, tmp_path):
    frame = loads(600)
    frame[400:].to_csv(test := tmp_path / "test.csv", index=False)
    frame.loc[::17, "wind"], frame.loc[::23, "site"] = np.nan, None
    frame[:400].to_csv(path := tmp_path / "loads.csv", index=False)

    done = rillet("evaluate", path, "--learner", "river:ht", "--test", test, *TASK)

    assert done.json["runs"][0]["test"]["rmse"] < 1  # Without the site it would be over 1.5.


def test_a_river_pipeline_is_known_for_a_regressor():
    model = preprocessing.StandardScaler() | linear_model.LinearRegression()
    assert evaluate(model, loads().drop(columns="site")).rmse > 0
    with pytest.raises(OptionError, match="is made to predict numbers"):
        evaluate(model, loads(), task="classification")


@pytest.mark.slow
@pytest.mark.skipif(not (find_spec("capymoa") and shutil.which("java")), reason="needs CapyMOA")
def test_moa_scores_as_in_its_own_loop_and_sees_no_held_out_target(tmp_path):
    frame = loads(700)
    plain = frame.drop(columns="site")
    frame.loc[::17, "heat"], frame.loc[::23, "site"] = np.nan, None
    tests = {"a": plain[500:].assign(load=100), "b": plain[500:].assign(load=-100)}
    for name, each in ({"plain": plain[:500], "gaps": frame} | tests).items():
        each.to_csv(tmp_path / f"{name}.csv", index=False)

    done = subprocess.run([sys.executable, "-c", SOKNL], capture_output=True, cwd=tmp_path)

    found = json.loads(done.stdout)
    assert found["prompt"] == pytest.approx(found["own"])
    assert found["gaps"] > 0
    # Only the same predictions are this far from both targets together.
    assert sum(found["tests"]) == pytest.approx(200)


@pytest.mark.parametrize("name", ["LastValue", "Banded"])
def test_a_class_of_ones_own_is_a_regressor_where_the_task_says_so(rillet, tmp_path, name):
    (frame := loads()).to_csv(path := tmp_path / "loads.csv", index=False)
    steps = np.abs(np.diff(frame.load))

    (run,) = rillet("evaluate", path, "--learner", f"python:{__name__}:{name}", *TASK).json["runs"]

    assert run["mae"] == pytest.approx(steps.mean())
    intervals = pytest.approx([(steps <= 2).mean(), 4]) if name == "Banded" else [None, None]
    assert [run["coverage"], run["interval_width"]] == intervals


@pytest.mark.parametrize(
    ("method", "answer", "words"),
    [
        ("predict_one", "warm", "It must give a number"),
        ("predict_interval_one", 3.0, r"It must give \(low, high\)"),
        ("predict_interval_one", (2, 1), r"It must give \(low, high\)"),
    ],
)
def test_an_answer_of_the_wrong_kind_is_explained(method, answer, words):
    model = type("Mine", (Banded,), {method: lambda self, x: answer})()
    with pytest.raises(OptionError, match=f"Mine.{method} gave .* {words}"):
        evaluate(model, loads(20))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("river:ARFRegresor", "no regressor 'ARFRegresor'. Did you mean forest.ARFRegressor"),
        ("river:GaussianNB", "cannot predict numbers"),
    ],
)
def test_a_name_that_does_not_suit_is_explained(rillet, rain, name, words):
    assert words in " ".join(rillet("evaluate", rain, "--learner", name, *TASK).err.split())

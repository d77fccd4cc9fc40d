"""The budget curve of a regressor."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from machines import written

from rillet import BraidRegressor, load
from rillet.deploy.boards import Board

TASK = ("--task", "regression", "--budget", "4KiB")
OF_CLASSES = "accura|classes|majority"


def loads(rows=1000, seed=1):
    draw = np.random.default_rng(seed)
    heat, wind = draw.random((2, rows))
    load = 10 + np.sin(6 * heat) + wind + draw.normal(0, 0.1, rows)
    return pd.DataFrame({"heat": heat, "wind": wind, "load": load}).round(4)


def rms(errors):
    return pytest.approx(np.sqrt(np.mean(np.square(errors))), rel=1e-5)


def test_held_out_rows_are_predicted_by_a_model_and_a_mean_of_the_rows_before_them(rillet):
    path = written(frame := loads(), "l.csv")

    found = rillet("recommend", path, *TASK, "--json").json

    model, errors, mean_errors = BraidRegressor(budget="4KiB"), [], []
    x, y = frame[["heat", "wind"]], frame.load.to_numpy()
    for end in range(200, 1000, 200):
        model.learn_many(x[end - 200 : end], y[end - 200 : end])
        errors += [*model.predict_many(x[end : end + 200]) - y[end : end + 200]]
        mean_errors += [*y[:end].mean() - y[end : end + 200]]
    winner, (run,) = found["winner"], rillet("evaluate", path, *TASK, "--json").json["runs"]
    assert (found["metric"], found["works_without_labels"]) == ("rmse", True)
    assert (winner["test"]["rows"], winner["test"]["rmse"]) == (800, rms(errors))
    assert found["test_stream"]["mean_rmse"] == rms(mean_errors)
    assert (winner["score"], winner["coverage"]) == (run["rmse"], run["coverage"])
    assert (set(found["baselines"]), found["beaten_by"]) == ({"mean", "last value"}, [])
    assert not re.search(OF_CLASSES, json.dumps([winner, found["curve"], found["race"]]))


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_enough_is_within_a_share_of_the_least_error_in_any_unit(rillet, scale):
    path = written(loads().eval(f"load = load * {scale}"), "l.csv")

    found = rillet("recommend", path, *TASK, "--json").json

    errors = {each["budget_bytes"]: each["score"] for each in found["curve"]["points"]}
    near = [size for size, error in errors.items() if error <= 1.02 * min(errors.values())]
    assert min(errors) < found["smallest_budget_bytes"] == min(near)


@pytest.mark.parametrize("wrong", [{0: 1e30}, {300: -9999, 500: -9999}, {400: 45}])
def test_a_few_absurd_targets_do_not_decide(rillet, wrong):
    frame = loads(600)
    frame.loc[list(wrong), "load"] = list(wrong.values())

    done = rillet("recommend", written(frame, "l.csv"), *TASK, "--json")

    clean = rillet("recommend", written(frame.drop(list(wrong)), "c.csv"), *TASK, "--json")
    assert (done.json["curve"], clean.err) == (clean.json["curve"], "")
    assert re.findall(r"Row (\d+) of l.csv, with the", done.err) == [str(at + 1) for at in wrong]


def test_a_test_file_a_saved_model_and_a_report(rillet):
    given = written(loads(), "l.csv"), "--test", written(test := loads(300, seed=2), "t.csv")
    given += ("--task", "regression", "--device", "uno-r4", "--metric", "mae", "--delay", 5)

    done = rillet("recommend", *given, "--save", "m.rillet", "--report", "r.html")

    error = np.abs(load("m.rillet").predict_many(test[["heat", "wind"]]) - test.load).mean()
    assert f"and {error:#.3g} on held-out rows" in " ".join(done.out.split())
    assert "Mean of MAE while learning and held out" in done.out
    assert "rillet export m.rillet" in done.out
    assert not re.search(OF_CLASSES, done.out + done.err)
    assert "The race" not in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("target", "words"),
    [
        (np.random.default_rng(3).random(1000), "no better than the mean: "),
        (np.full(1000, 2.5), "The target never changes"),
    ],
)
def test_a_target_that_the_features_do_not_tell_is_no_recommendation(rillet, target, words):
    done = rillet("recommend", written(loads().assign(load=target), "l.csv"), *TASK)

    assert words in " ".join(done.out.split())
    assert "rillet export" not in done.out


def test_a_change_after_the_last_label_is_told(rillet):
    test = written(loads(300, seed=2).eval("load = 21 - load"), "t.csv")

    done = rillet("recommend", written(loads(), "l.csv"), *TASK, "--test", test)

    assert "no better than the mean once labels stop" in " ".join(done.out.split())
    assert "of its intervals hold" in " ".join(done.out.split())


def test_a_window_is_chosen_with_whole_groups_held_out(rillet, monkeypatch):
    monkeypatch.setattr(Board, "missing_tools", lambda board: ["an emulator"])
    time = np.arange(10_240)
    level = np.random.default_rng(1).uniform(1, 3, 40)[time // 256]
    signal = {"shake": level * np.sin(time), "day": time // 2048, "level": level}
    options = "--window", "auto", "--holdout-by", "day", "--json"

    found = rillet("recommend", written(pd.DataFrame(signal), "s.csv"), *TASK, *options).json

    errors = {each["window"]: each["score"] for each in found["windows"]}
    near = [size for size, error in errors.items() if error <= 1.02 * min(errors.values())]
    assert found["front_end"]["window"] == min(near)
    assert found["test_stream"]["holdout_by"] == "day"
    assert found["winner"]["test"]["r2"] > 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--metric", "coverage"], "Use one of: rmse, mae, r2."),
        (["--max-rows", 3], "needs at least 4 labelled rows"),
        (["--delay", 600], "Lower it to"),
        (["--learner", "ht"], "cannot predict numbers"),
    ],
)
def test_what_cannot_be_done_is_refused(rillet, options, message):
    done = rillet("recommend", written(loads(), "l.csv"), *TASK, *options)

    assert done.status == 2
    assert message in " ".join(done.err.split())

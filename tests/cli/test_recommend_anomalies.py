"""The budget curve of a detector."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from machines import normal_running, readings, says_nothing_of_classes, written

from rillet import AnomalyDetector, load
from rillet.deploy.boards import Board
from rillet.recommendation import stages

TASK = ("--task", "anomaly")
SCORED = (*TASK, "--target", "state", "--budget", "4KiB")


def test_held_out_rows_are_scored_by_a_model_of_the_rows_before_them(rillet):
    frame = readings()
    path = written(frame, "m.csv")

    found = rillet("recommend", path, *SCORED, "--json").json

    model, alarms = AnomalyDetector(budget="4KiB"), []
    for start in range(0, 1200, 300):
        model.learn_many(frame.iloc[start : start + 300, :2])
        alarms += [*model.predict_many(frame.iloc[start + 300 : start + 600, :2])]
    winner, (run,) = found["winner"], rillet("evaluate", path, *SCORED, "--json").json["runs"]
    assert (found["metric"], found["works_without_labels"]) == ("roc_auc", True)
    assert (winner["test"]["rows"], winner["test"]["alarms"]) == (1200, sum(alarms))
    assert winner["score"] == run["roc_auc"]
    assert found["baselines"] == {"chance": 0.5}
    assert found["curve"]["points"][-1]["score"] == winner["ranked_score"]
    assert says_nothing_of_classes(json.dumps([winner, found["curve"], found["race"]]))


def test_normal_running_and_a_labelled_test_rank_by_the_test(rillet):
    given = normal_running("n.csv"), *TASK, "--target", "state", "--device", "uno-r4"
    given += ("--test", written(readings(normal="<script>"), "t.csv"))

    done = rillet("recommend", *given, "--save", "m.rillet", "--report", "r.html")
    found = rillet("recommend", *given, "--json", "--metric", "pr_auc").json

    assert "Held-out ROC AUC, for anomaly-detector by budget" in done.out
    assert says_nothing_of_classes(done.out + done.err)
    assert load("m.rillet").rows_learned == 1450
    page = Path("r.html").read_text(encoding="utf-8")
    assert "True anomalies" in page
    assert "<script>" not in page
    assert (found["metric"], found["rank_by"]) == ("pr_auc", "held-out")


def test_without_a_target_budgets_are_compared_with_the_largest(rillet):
    given = written(readings(), "m.csv"), *TASK, "--ignore", "state", "--budget", "4KiB"

    done, found = rillet("recommend", *given), rillet("recommend", *given, "--json").json

    assert "not which finds more faults" in done.out
    assert "with --target" in done.out
    assert (found["metric"], found["works_without_labels"]) == ("alarm_rate", None)
    first, *_, last = found["curve"]["points"]
    assert (last["alarm_agreement"], last["score_agreement"]) == (1, 1)
    assert 0 < first["score_agreement"] < 1
    assert last["test_alarm_rate"] == found["winner"]["test"]["alarm_rate"]


def test_labels_that_the_scores_do_not_follow_are_no_recommendation(rillet):
    frame = readings().assign(state=np.where(np.arange(1500) % 7, "ok", "leak"))

    done = rillet("recommend", written(frame, "m.csv"), *SCORED)

    assert "little better than chance" in done.out
    assert "rillet export" not in done.out


def test_a_long_stream_gives_its_start_and_a_long_test_all_its_parts(rillet, monkeypatch):
    monkeypatch.setattr(stages, "_MOST_SAMPLE_ROWS", 1000)
    path, test = written(readings(3000), "m.csv"), readings(3000, seed=3)
    test.loc[:2500, "state"] = "ok"

    found = rillet("recommend", path, *SCORED, "--test", written(test, "t.csv"), "--json").json

    (start,) = rillet("evaluate", path, *SCORED, "--max-rows", 1000, "--json").json["runs"]
    assert found["winner"]["roc_auc"] == start["roc_auc"]
    assert found["test_stream"]["rows"] == 750
    assert found["test_stream"]["anomalies"] == (test.state[::4] == "leak").sum()


def test_a_window_is_chosen_with_whole_groups_held_out(rillet, monkeypatch):
    monkeypatch.setattr(Board, "missing_tools", lambda board: ["an emulator"])
    time = np.arange(6400)
    is_fault = time % 1280 >= 1152
    shake = np.sin(time * np.where(is_fault, 2, 0.4)) + np.random.default_rng(1).normal(
        0, 0.1, 6400
    )
    path = written(pd.DataFrame({"shake": shake, "day": time // 1280, "state": is_fault}), "s.csv")

    done = rillet("recommend", path, *SCORED, "--window", "auto", "--holdout-by", "day", "--json")

    assert [each["window"] for each in done.json["windows"]] == [16, 32, 64]
    assert done.json["test_stream"]["holdout_by"] == "day"
    assert done.json["winner"]["test"]["roc_auc"] > 0.9
    assert done.json["chain"]["ram_bytes"] == 4096


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--metric", "roc_auc"], "needs a --target that marks"),
        (["--metric", "accuracy"], "Use one of: roc_auc"),
        (["--window", "auto"], "--window auto chooses the window that finds"),
        (["--max-rows", 100], "needs at least 128"),
        (["--delay", 5], "none can be late"),
        (["--learner", "ht"], "cannot find anomalies"),
    ],
)
def test_what_cannot_be_done_is_refused(rillet, options, message):
    done = rillet("recommend", normal_running("n.csv"), *TASK, "--budget", "8KiB", *options)

    assert done.status == 2
    assert message in done.err

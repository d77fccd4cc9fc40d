"""Braid tells a row of a class that it was never taught."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from rillet import Braid

CENTRES = 7 * np.eye(5, 6)


def blobs(labels, seed):
    return CENTRES[labels] + np.random.default_rng(seed).normal(size=(len(labels), 6))


@pytest.mark.parametrize("budget", ["4KiB", "32KiB"])
@pytest.mark.parametrize("in_turn", [False, True])
def test_an_untaught_class_is_more_novel_than_any_that_was_taught(budget, in_turn):
    labels = np.arange(2000) // 500 if in_turn else np.arange(2000) % 4
    model = Braid(budget=budget)
    model.learn_many(blobs(labels, 1), labels)
    later = np.arange(500) % 5
    novelty = model.novelty_many(rows := blobs(later, 2))
    assert roc_auc_score(later == 4, novelty) > 0.97
    assert np.mean(novelty[later < 4] > 0.5) < 0.03
    assert np.mean(novelty[later == 4] > 0.5) > 0.5
    assert [model.novelty_one(row) for row in rows[:20]] == novelty[:20].tolist()


def test_any_feature_can_make_a_row_novel_but_a_gap_or_a_clock_cannot():
    random, model = np.random.default_rng(0), Braid(budget="16KiB")
    assert model.novelty_one({"tells": 0}) == 1
    assert model.novelty_many([{"tells": 0}]).tolist() == [1]
    for row in range(2000):
        tells, idle = random.normal(size=2)
        model.learn_one(
            {"time": row, "tells": tells, "idle": idle, "site": "ab"[row % 2], "volts": 5},
            tells > 0,
        )
    usual = {"time": 2000, "tells": 1.0, "idle": 0.0, "site": "a", "volts": 5}
    for change in ({}, {"time": 1e6}, {"tells": None}, {"site": None}):
        assert model.novelty_one(usual | change) < 0.5
    for change in ({"idle": 30}, {"idle": 1e9}, {"site": "new"}, {"volts": 12}):
        assert model.novelty_one(usual | change) > 0.9


def test_learn_and_predict_print_it(rillet):
    labels = np.append(np.arange(600) % 4, 4)
    rows = pd.DataFrame(blobs(labels, 1).round(3), columns=[*"abcdef"])
    rows.assign(kind=labels).to_csv("rows.csv", index=False)
    printed = {
        command: pd.read_csv(
            io.StringIO(
                rillet(command, "rows.csv", "--model", "m.rillet", "--novelty", "--proba").out
            )
        ).novelty.tolist()
        for command in ("learn", "predict")
    }
    model, before = Braid(), []
    for x, y in zip(rows.to_dict("records"), labels, strict=True):
        before.append(model.novelty_one(x))
        model.learn_one(x, y)
    assert printed["learn"] == pytest.approx(before, abs=1e-9)
    assert printed["predict"] == pytest.approx(model.novelty_many(rows), abs=1e-9)
    assert printed["learn"][-1] > 0.5 > printed["predict"][-1]

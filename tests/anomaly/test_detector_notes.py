"""What the commands tell of a detector that is blind, ignores a column, or has bytes to spare."""

import re

import numpy as np
import pandas as pd
import pytest

from rillet import AnomalyDetector, RilletWarning, Schema, export, load

LEARN = "learn rows.csv --task anomaly --model m.rillet"
EXPORT = "export m.rillet --out firmware"


@pytest.fixture
def rows(rillet):
    readings = np.random.default_rng(0).normal(size=(300, 2)).round(3)
    table = pd.DataFrame({"amps": readings[:, 0], "hours": range(300), "flow": readings[:, 1]})
    table = table.assign(valve=["open", "shut"] * 150, total=np.arange(300) * 2.5)
    table.to_csv("rows.csv", index=False)
    return table


@pytest.fixture
def said(rillet):
    def run(command):
        done = rillet(*command.split())
        assert done.status == 0, done.err
        return done.out + done.err

    return run


@pytest.mark.filterwarnings("default:The model is still warming up")
@pytest.mark.parametrize("use", ["predict rows.csv --model m.rillet", EXPORT])
def test_a_model_that_is_warming_up_is_warned_of(said, rows, use):
    warning = "Warning: .* is still warming up: .* until it has learned 1 more row"
    assert re.search(warning, said(f"{LEARN} --max-rows 63"))
    assert re.search(warning, said(use))
    assert "warming" not in said(f"{LEARN} --max-rows 64") + said(use)


def test_python_warns_of_it_unless_the_device_is_to_do_all_the_teaching(rows):
    export(model := AnomalyDetector(schema=Schema(["amps"])), "untaught")
    model.learn_many(rows[["amps"]][:30])
    with pytest.warns(RilletWarning, match="34 more rows"):
        export(model, "firmware")


@pytest.mark.parametrize("use", ["inspect m.rillet", EXPORT, "evaluate rows.csv --task anomaly"])
def test_clocks_are_named(said, rows, use):
    assert "ignores hours, total, because" in said(LEARN)
    assert "ignores hours, total, because" in said(use)


def test_the_features_listed_are_those_that_count_for_nothing(rillet, rows):
    model = AnomalyDetector()
    assert model.ignored_features == []
    model.learn_many(rows)
    row, numeric = rows.iloc[-1].to_dict(), rows.columns.drop("valve")
    idle = [name for name in numeric if model.score_one(row | {name: 1e6}) == model.score_one(row)]
    assert model.ignored_features == idle == ["hours", "total"]
    model.save("m.rillet")
    assert rillet("inspect", "m.rillet", "--json").json["ignored_features"] == idle


def test_export_names_a_budget_that_would_do(said, rows):
    said(LEARN)
    (size,) = re.findall(r"reserves 128 KiB, .* --budget (\d+)KiB would do", said(EXPORT))
    assert 0 <= int(size) * 1024 - load("m.rillet").resource_usage().used_bytes < 1024
    assert "would do" not in said(f"{EXPORT} --budget {size}KiB")

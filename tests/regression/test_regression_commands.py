import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rillet import BraidRegressor, FrontEnd, RilletWarning, Schema, StreamError, evaluate, load

TASK = ("--task", "regression")
LEARN = (*TASK, "--model", "m.rillet")


@pytest.fixture
def gas(rillet):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(600, 2)).round(3), columns=["volts", "heat"])
    rows["ozone"] = (1e9 + 2 * rows.volts - rows.heat + random.normal(0, 0.2, 600)).round(2)
    rows[:400].to_csv("gas.csv", index=False)
    rows[400:].to_csv("later.csv", index=False)
    return rows


def answers(done):
    assert done.status == 0, done.err
    return pd.read_csv(io.StringIO(done.out), engine="pyarrow")


def test_learn_answers_in_full_as_the_model_does_in_python(rillet, gas):
    done, model = (
        rillet("learn", "gas.csv", *LEARN, "--set", "coverage=0.8"),
        BraidRegressor(coverage=0.8),
    )
    expected = []
    for x in gas[:400].to_dict("records"):
        y = x.pop("ozone")
        expected.append([model.predict_one(x), *model.predict_interval_one(x)])
        model.learn_one(x, y)
    found = answers(done)
    assert list(found) == ["prediction", "low", "high"]
    assert found.iloc[0].isna().all()
    assert found[50:].to_numpy().tolist() == expected[50:]
    assert load("m.rillet").state_bytes() == model.state_bytes()
    assert "With no more labels, the model has an RMSE of" in done.err


def test_json_answers_have_null_for_what_is_not_known_yet(rillet, gas):
    done = rillet("learn", "gas.csv", *LEARN, "--output", "jsonl")
    lines = [json.loads(line, parse_constant=pytest.fail) for line in done.out.splitlines()]
    assert lines[0] == {"prediction": None, "low": None, "high": None}
    assert lines[-1]["low"] < lines[-1]["prediction"] < lines[-1]["high"]


def test_a_saved_model_scores_as_its_answers_do_and_needs_no_task(rillet, gas):
    options = "--learner", "braid-regressor", "--test", "later.csv", "--save", "m.rillet", "--json"
    (run,) = rillet("evaluate", "gas.csv", *options).json["runs"]
    (again,) = rillet("evaluate", "later.csv", "--model", "m.rillet", "--json").json["runs"]
    found = answers(rillet("predict", "later.csv", "--model", "m.rillet"))
    truth = gas.ozone[400:].to_numpy()
    expected = {
        "mae": (found.prediction - truth).abs().mean(),
        "rmse": np.sqrt(np.square(found.prediction - truth).mean()),
        "coverage": ((found.low <= truth) & (truth <= found.high)).mean(),
        "interval_width": (found.high - found.low).mean(),
    }
    for scores in (run["test"], again):
        assert {key: scores[key] for key in expected} == pytest.approx(expected)
    taught = answers(rillet("predict", "gas.csv", "--model", "m.rillet")).prediction
    assert run["retained_rmse"] == pytest.approx(np.sqrt(np.square(taught - gas.ozone).mean()))
    assert not {"accuracy", "retained_accuracy", "alarms"} & run.keys()
    assert "Task       regression" in rillet("inspect", "m.rillet").out


def test_the_table_the_page_and_the_exports_speak_of_numbers(rillet, gas):
    options = "--seed", 1, "--seed", 2, "--delay", 10, "--report", "r.html", "--export", "out"
    done = rillet("evaluate", "gas.csv", *TASK, *options)
    page = Path("r.html").read_text(encoding="utf-8")
    assert all(word in done.out for word in ("RMSE", "Coverage", "last value", "11 rows came"))
    assert "class" not in done.out
    assert all(words in page for words in ("Truth and prediction", "Every row", "MAE so far"))
    assert Path("out/figures/evaluate-predictions-1.pdf").exists()
    scores = pd.read_csv("out/tables/evaluate-scores.csv", index_col=0)
    assert scores.RMSE["last value"] == pytest.approx(
        np.sqrt((gas.ozone[:400].diff(11) ** 2).mean())
    )


def test_a_row_that_makes_up_the_error_is_named_and_still_counts(rillet, gas):
    gas.loc[10, "ozone"], gas.loc[299, "ozone"] = None, 1e30
    gas.to_csv("gas.csv", index=False)
    done = rillet("evaluate", "gas.csv", *TASK, "--test", "later.csv", "--json")
    (run,) = done.json["runs"]
    assert (run["dominant_row"], run["test"]["dominant_row"]) == (300, None)
    assert run["rmse"] == pytest.approx(1e30 / 598**0.5)
    assert "Row 300 of gas.csv makes up nearly all" in done.err
    with pytest.warns(RilletWarning, match="Row 300 of"):
        evaluate(BraidRegressor(), "gas.csv")


@pytest.mark.parametrize(("columns", "mentions"), [(60, 0), (200, 2)])
def test_the_text_has_an_offset_s_digits_and_a_key_to_what_is_shown(
    rillet, gas, monkeypatch, columns, mentions
):
    monkeypatch.setenv("COLUMNS", str(columns))
    done, scored = rillet("evaluate", "gas.csv", *TASK), gas.ozone[1:400]
    assert f"a target of {scored.mean():,.2f} ± {scored.std(ddof=0):.2f}" in done.out
    assert done.out.count("Width") == mentions


def test_a_window_needs_only_some_target(rillet, gas):
    gas.assign(ozone=gas.ozone[:568]).to_csv("gas.csv", index=False)
    done = rillet("evaluate", "gas.csv", *TASK, "--window", 16)
    assert "Skipped 3 windows without a label." in done.err


def test_a_model_that_knows_only_the_latest_rows_is_said_to(rillet):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"noise": random.normal(size=3000), "level": np.arange(3000) // 1000})
    rows.to_csv("steps.csv", index=False)
    for done in (rillet("learn", "steps.csv", *LEARN), rillet("evaluate", "steps.csv", *TASK)):
        assert "Once labels stop" in done.out + done.err


def test_a_feed_skips_a_row_with_text_and_keeps_its_notation(piped):
    pieces = ["a;y\n1,5;1,25\n", "2,5;\n", "3,5;broken\n", "4,5;2,75\n"]
    done, _ = piped(pieces, *LEARN)
    assert "line 4, column 'y': the target 'broken' is not a number" in done.err
    assert "Answered 3 rows, learned 2, skipped 1" in done.err
    done, _ = piped(["a;y\n1;1,500\n"], "--model", "m.rillet")
    model = BraidRegressor()
    model.learn_many(pd.DataFrame({"a": [1.5, 4.5, 1]}), [1.25, 2.75, 1.5])
    assert load("m.rillet").state_bytes() == model.state_bytes()


def test_learn_names_the_limit_if_that_left_no_label(rillet):
    Path("huge.csv").write_text("a,y\n1,1e40\n2,3e41\n")
    assert "2**110" in rillet("learn", "huge.csv", *LEARN).err


def test_a_target_waits_with_its_samples_through_a_save(piped):
    random = np.random.default_rng(0)
    samples = random.normal(size=96).round(3).tolist()
    targets = {3: 0.1, 29: 1e9 + 0.25, 70: -2.0, 75: 4.0}
    lines = [f"{a},{targets.get(n, '')}\n" for n, a in enumerate(samples)]
    for part in (lines[:31], lines[31:]):
        done, _ = piped(["a,y\n" + "".join(part)], *LEARN, "--window", 16)
        assert done.status == 0, done.err

    model, taught = BraidRegressor(schema=Schema(FrontEnd(["a"], 16))), []
    for n, sample in enumerate(samples):
        if n in (5, 31):
            model.save("pushed.rillet")
            model = load("pushed.rillet")
        if (window := model.push([sample], targets.get(n))) and window.y is not None:
            model.learn_one(*window)
            taught.append((n, window.y))
    assert taught == [(15, 0.1), (31, 1e9 + 0.25), (39, 1e9 + 0.25), (71, -2), (79, 4), (87, 4)]
    assert load("m.rillet").state_bytes() == model.state_bytes()
    with pytest.raises(StreamError, match="'high' is not a number"):
        model.push([0], "high")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("evaluate gas.csv", "--task regression"),
        ("learn gas.csv --model m.rillet", "--task regression"),
        ("recommend gas.csv --budget 8KiB", "--task regression"),
        ("evaluate sea --task regression", "not for regression"),
        ("segments gas.csv --task regression", "predict numbers"),
        ("learn gas.csv --task regression --model m.rillet --proba", "--proba is for classes"),
    ],
)
def test_refusals_name_the_way_out(rillet, gas, command, words):
    done = rillet(*command.split())
    assert (done.status, words in " ".join(done.err.split())) == (2, True), done.err
    assert not Path("m.rillet").exists()

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from rillet import AnomalyDetector, Braid, OptionError, Schema, evaluate, load

LEARN = ("--task", "anomaly", "--model", "m.rillet")


@pytest.fixture
def fan(rillet):
    random = np.random.default_rng(0)
    readings = random.normal(size=(1500, 1)) + 0.2 * random.normal(size=(1500, 3))
    rows = pd.DataFrame(readings.round(4), columns=["amps", "=heat", "flow"])
    rows.loc[[700, 1200], "=heat"] += 5
    rows.to_csv("fan.csv", index=False)
    return rows


def answers(done):
    assert done.status == 0, done.err
    return pd.read_csv(io.StringIO(done.out))


def test_learn_scores_every_row_and_names_the_features_of_an_alarm(rillet, fan):
    found = answers(rillet("learn", "fan.csv", *LEARN))
    model = AnomalyDetector()
    assert found.score.to_numpy() == pytest.approx(model.score_then_train(fan), abs=1e-9)
    assert found.prediction.equals(found.score > model.threshold)
    assert found.leading_features.notna().equals(found.prediction)
    assert found.leading_features[[700, 1200]].tolist() == ["'=heat"] * 2
    assert load("m.rillet").state_bytes() == model.state_bytes()


def test_predict_only_scores_and_needs_no_task(rillet, fan):
    rillet("learn", "fan.csv", *LEARN, "--set", "false_alarm_rate=0.005")
    saved = Path("m.rillet").read_bytes()
    done = rillet("predict", "fan.csv", "--model", "m.rillet", "--output", "jsonl")
    lines = list(map(json.loads, done.out.splitlines()))
    assert [each["prediction"] for each in lines] == load("m.rillet").predict_many(fan).tolist()
    assert lines[700]["leading_features"].keys() == {"=heat"}
    assert lines[0] == {"prediction": False, "score": lines[0]["score"], "leading_features": {}}
    assert Path("m.rillet").read_bytes() == saved


def test_a_file_that_grows_is_learned_once(rillet, fan):
    fan[:900].to_csv("log.csv", index=False)
    rillet("learn", "log.csv", *LEARN)
    fan.to_csv("log.csv", index=False)
    assert len(answers(rillet("learn", "log.csv", "--model", "m.rillet"))) == 600
    rillet("evaluate", "fan.csv", "--task", "anomaly", "--save", "whole.rillet")
    assert load("m.rillet").state_bytes() == load("whole.rillet").state_bytes()


@pytest.mark.parametrize("form", ["jsonl", "bare", "one column"])
def test_a_pipe_needs_no_label(rillet, piped, fan, form):
    rows = fan[:200].iloc[:, : 1 if form == "one column" else 3]
    text = rows.to_csv(index=False, header=form != "bare")
    text = rows.to_json(orient="records", lines=True) if form == "jsonl" else text
    options = ["--no-header"] * (form == "bare")
    done, _ = piped(text.splitlines(keepends=True), *LEARN, *options)
    assert answers(done).score.to_numpy() == pytest.approx(AnomalyDetector().score_then_train(rows))
    assert "Warning" not in done.err


def test_rows_may_be_vouched_for(rillet, fan):
    rillet("learn", "fan.csv", *LEARN, "--normal")
    model = AnomalyDetector()
    model.learn_many(fan, normal=True)
    assert load("m.rillet").state_bytes() == model.state_bytes()


@pytest.fixture
def commissioned(rillet):
    """What a detector makes of modes.csv, whose second mode follows the first, as normal rows."""
    random = np.random.default_rng(0)
    for name, modes in {"modes": np.arange(1200) // 600, "later": np.arange(400) % 2}.items():
        readings = (random.normal(size=(len(modes), 2)) + 10 * modes[:, None]).round(3)
        pd.DataFrame(readings, columns=["amps", "flow"]).to_csv(f"{name}.csv", index=False)
    model = AnomalyDetector(budget="2KiB")
    model.learn_many(pd.read_csv("modes.csv"), normal=True)
    return model


@pytest.mark.parametrize("command", ["evaluate", "recommend"])
def test_a_machine_with_two_modes_is_commissioned_and_tested(rillet, commissioned, command):
    options = "--task anomaly --budget 2KiB --test later.csv --normal --save m.rillet"
    done = rillet(command, "modes.csv", *options.split())
    assert load("m.rillet").state_bytes() == commissioned.state_bytes()
    alarm_rate = commissioned.predict_many(pd.read_csv("later.csv")).mean()
    assert alarm_rate < 0.1
    assert f"{alarm_rate:.2%}" in done.out


def test_evaluate_vouches_only_for_its_own_rows(commissioned):
    evaluate(model := AnomalyDetector(budget="2KiB"), "modes.csv", normal=True)
    assert model.state_bytes() == commissioned.state_bytes()
    evaluate(model, strange := pd.read_csv("later.csv") + 50)
    commissioned.learn_many(strange)
    assert model.state_bytes() == commissioned.state_bytes()
    with pytest.raises(OptionError, match="normal=True is for an anomaly detector"):
        evaluate(Braid(), "sea", normal=True)
    with pytest.raises(OptionError, match="cannot go with learn=False"):
        evaluate(model, "modes.csv", normal=True, learn=False)


def test_the_target_and_the_weight_are_no_features(rillet, fan):
    weights = np.arange(len(fan)) % 3
    fan.assign(state=fan.index == 700, w=weights).to_csv("marked.csv", index=False)
    rillet("learn", "marked.csv", *LEARN, "--target", "state", "--weight", "w")
    model = AnomalyDetector()
    model.learn_many(fan, weights=weights)
    assert load("m.rillet").state_bytes() == model.state_bytes()
    scored = rillet("evaluate", "marked.csv", "--model", "m.rillet", "--json").json["runs"][0]
    assert scored["recall"] == 1


@pytest.mark.filterwarnings("ignore:The model has no feature state")
def test_only_the_test_needs_the_target(rillet, fan):
    fan[:600].to_csv("normal.csv", index=False)
    fan.assign(state=fan.index.isin([700, 1200]))[600:].to_csv("later.csv", index=False)
    command = "evaluate", "normal.csv", "--task", "anomaly", "--test", "later.csv", "--json"
    (run,) = rillet(*command, "--target", "state").json["runs"]
    assert (run["recall"], run["test"]["recall"], run["test"]["roc_auc"]) == (None, 1, 1)
    assert "no column 'stat'" in rillet(*command, "--target", "stat").err


@pytest.mark.filterwarnings("default:The key 'fault'", "default:.*no row has had")
@pytest.mark.parametrize("command", [("evaluate", "--json"), ("learn", "--model", "m.rillet")])
def test_the_target_may_first_appear_late_in_json_lines(rillet, fan, command):
    rows = fan.to_dict("records")
    rows[1200]["fault"] = "hot"
    Path("fan.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = *command, "fan.jsonl", "--task", "anomaly", "--target"
    for slip in ("state", "flows"):
        refused = rillet(*command, slip)
        assert (refused.status, f"the key {slip!r}" in refused.err) == (2, True)
    assert "the key 'state'" in rillet(*command, "state", "--max-rows", "1100").err
    Path("m.rillet").unlink(missing_ok=True)
    done = rillet(*command, "fault")
    assert (done.status, "Warning" in done.err) == (0, False)
    assert len(answers(done)) == 1500 if "learn" in command else done.json["runs"][0]["recall"] == 1


@pytest.mark.parametrize(
    ("common", "rare", "is_doubted"),
    [("worn", "Normal", True), (1, 0, True), (0, 1, False), ("ok", "good", False)],
)
def test_the_label_that_is_taken_as_normal_is_named(rillet, fan, common, rare, is_doubted):
    fan[:200].assign(state=[common] * 150 + [rare] * 50).to_csv("marked.csv", index=False)
    done = rillet("evaluate", "marked.csv", "--task", "anomaly", "--target", "state")
    assert f"Rows with the label {common} are taken as normal" in done.out
    assert (f"the label {rare} is taken as an anomaly" in done.err) == is_doubted


def test_sound_needs_no_label(rillet):
    random = np.random.default_rng(0)
    for name, pitch in {"hum": 0.3, "again": 0.3, "squeal": 2.0}.items():
        sound = 0.3 * np.sin(pitch * np.arange(16_000)) + 0.02 * random.normal(size=16_000)
        soundfile.write(f"{name}.wav", sound, 8000)
    assert len(answers(rillet("learn", "hum.wav", *LEARN, "--window", "64"))) == 499
    for name, share in {"again": 0, "squeal": 1}.items():
        found = answers(rillet("predict", f"{name}.wav", "--model", "m.rillet"))
        assert found.prediction.mean() == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("evaluate fan.csv", "give --task anomaly"),
        ("evaluate fan.csv --task anomaly --learner braid", "cannot find anomalies"),
        ("evaluate fan.csv --task anomaly --delay 3", "none can be late"),
        ("segments fan.csv --task anomaly", "cannot find anomalies"),
        ("learn fan.csv --model m.rillet --task classification", "is made to find anomalies"),
        ("learn sea --model new.rillet --normal", "--normal is for an anomaly detector"),
        ("evaluate sea --normal", "--normal is for an anomaly detector"),
        ("recommend sea --budget 4KiB --normal", "--normal is for an anomaly detector"),
        ("evaluate fan.csv --model m.rillet --normal", "--normal is for learning"),
        ("predict fan.csv --model m.rillet --proba", "--proba is for classes"),
        ("predict fan.csv --model m.rillet --novelty", "Only braid has --novelty"),
    ],
)
def test_what_cannot_be_is_said_plainly(rillet, fan, command, said):
    AnomalyDetector(schema=Schema(list(fan))).save("m.rillet")
    done = rillet(*command.split())
    assert (done.status, done.out) == (2, "")
    assert said in " ".join(done.err.split())

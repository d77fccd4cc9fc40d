import json

import pytest

import rillet as library
from rillet.cli import evaluate as command

STREAM_KEYS = {"name", "rows", "features", "classes", "majority_accuracy", "no_change_accuracy"}
RUN_KEYS = {
    *("learner", "options", "seed", "budget_bytes", "on_full", "error"),
    *("accuracy", "balanced_accuracy", "kappa", "kappa_temporal", "log_loss"),
    *("compliant", "failure_aware_accuracy", "exhausted_at_row"),
    *("initial_bytes", "peak_bytes", "final_bytes"),
    *("seconds", "rows_per_second", "latency_ns", "energy"),
}
TWO_LEARNERS = ("--learner", "ht", "--learner", "arf")


def test_json_has_every_learner_at_every_budget(rillet, rain):
    done = rillet("evaluate", rain, *TWO_LEARNERS, "--budget=32KiB", "--budget=none", "--json")

    assert (done.status, done.err, done.json["complete"]) == (0, "", True)
    assert done.json["stream"].keys() >= STREAM_KEYS
    assert [done.json["stream"][key] for key in ("rows", "features", "classes")] == [2000, 3, 2]
    runs = done.json["runs"]
    assert [(run["learner"], run["budget_bytes"]) for run in runs] == [
        ("ht", 32768),
        ("ht", None),
        ("arf", 32768),
        ("arf", None),
    ]
    for run in runs:
        assert run.keys() >= RUN_KEYS
        assert run["compliant"]
        assert run["accuracy"] == run["failure_aware_accuracy"] > 0.85
        assert 0 < run["initial_bytes"] <= run["peak_bytes"] >= run["final_bytes"]
        assert 0 < run["latency_ns"]["p50"] <= run["latency_ns"]["p99"] <= run["latency_ns"]["max"]


def test_the_command_and_the_library_agree(rillet, rain):
    (run,) = rillet("evaluate", rain, "--budget", "16KiB", "--seed", "5", "--json").json["runs"]
    result = library.evaluate(library.Braid(seed=5), rain, budget="16KiB")

    for key in RUN_KEYS - {"seconds", "rows_per_second", "latency_ns", "energy"}:
        assert run[key] == getattr(result, key) == result.to_dict()[key], key


def test_the_table_fits_80_columns_and_the_report_is_written(rillet, rain, tmp_path):
    done = rillet("evaluate", rain, "--learner", "naive-bayes", "--report", "out.html")
    heading, table = done.out.split("\n\n")

    assert (done.status, done.err) == (0, "Report written to out.html\n")
    assert "2,000 rows, 3 features, 2 classes" in heading
    assert library.open_stream(rain).describe() in heading
    assert max(map(len, table.splitlines())) <= 80
    assert {"naive-bayes", "majority", "no-change"} <= set(table.split())
    assert "naive-bayes at 128 KiB" in (tmp_path / "out.html").read_text(encoding="utf-8")


def test_without_a_stream_a_drifting_one_is_generated(rillet, monkeypatch):
    monkeypatch.setattr(command, "DEMO_ROWS", 3000)
    demo = rillet("evaluate", "--json").json
    other = rillet("evaluate", "--json", "--max-rows", "3000", "--stream-seed", "2").json

    assert (demo["stream"]["name"], demo["stream"]["rows"]) == ("agr-abrupt", 3000)
    assert demo["runs"][0]["learner"] == "braid"
    assert demo["runs"][0]["log_loss"] != other["runs"][0]["log_loss"]


def test_a_learners_own_setting_beats_a_shared_one(rillet, rain):
    settings = ("--set", "ht.grace_period=30", "--set", "grace_period=70", "--set", "n_trees=2")
    tree, forest = rillet("evaluate", rain, *TWO_LEARNERS, *settings, "--json").json["runs"]

    assert tree["options"]["grace_period"] == 30
    assert "n_trees" not in tree["options"]
    assert (forest["options"]["grace_period"], forest["options"]["n_trees"]) == (70, 2)


def test_the_options_for_reading_reach_the_stream(rillet, rain, tmp_path):
    options = ("--target", "site", "--ignore", "sky", "--weight", "wind", "--max-rows", "90")
    stream = rillet("evaluate", rain, *options, "--json").json["stream"]
    assert (stream["rows"], stream["features"]) == (90, 1)

    (tmp_path / "bare.csv").write_text("1,2,a\n3,4,b\n")
    assert rillet("evaluate", "bare.csv", "--no-header", "--json").json["stream"]["rows"] == 2

    (tmp_path / "codes.csv").write_text("code,y\n" + "1,a\n" * 1500 + "x,b\n")
    assert rillet("evaluate", "codes.csv", "--nominal", "code").status == 0


def test_a_frozen_run_is_not_compliant(rillet):
    arguments = ("evaluate", "--learner", "ht", "--budget", "4KiB", "--max-rows", "50000")
    (adapting,) = rillet(*arguments, "--json").json["runs"]
    (frozen,) = rillet(*arguments, "--on-full", "freeze", "--json").json["runs"]

    assert adapting["compliant"]
    assert adapting["peak_bytes"] <= 4096
    assert (frozen["compliant"], frozen["failure_aware_accuracy"]) == (False, 0)
    assert frozen["exhausted_at_row"] == adapting["exhausted_at_row"] > 0
    note = f"ht at 4 KiB stopped learning at row {frozen['exhausted_at_row']:,}"
    assert note in rillet(*arguments, "--on-full", "freeze").out


def test_a_learner_that_cannot_fit_is_a_row(rillet, rain):
    arguments = ("evaluate", rain, "--learner", "ht", "--budget", "10", "--budget", "8KiB")
    done = rillet(*arguments, "--json")
    unfit, fit = done.json["runs"]

    assert done.status == 0
    assert unfit.keys() == fit.keys()
    assert (unfit["accuracy"], unfit["compliant"], fit["error"]) == (None, False, None)
    assert f"ht at 10 B does not fit: {unfit['error']}" in rillet(*arguments).out


def test_rows_without_a_label_are_counted(rillet, rain):
    rain.write_text(rain.read_text() + "0.1,0.2,north,\n" * 3)
    done = rillet("evaluate", rain, "--json")

    assert (done.json["stream"]["rows"], done.json["stream"]["unlabelled_rows"]) == (2000, 3)
    assert done.err == "Warning: Skipped 3 rows without a label.\n"


def test_rows_outside_the_schemas_classes_are_counted(rillet, tmp_path):
    (tmp_path / "three.csv").write_text("x,y\n" + "1,a\n2,b\n3,c\n" * 4)
    schema = library.Schema(["x"], target="y", classes=["a", "b"])
    (tmp_path / "schema.json").write_text(json.dumps(schema.to_dict()))
    done = rillet("evaluate", "three.csv", "--schema", "schema.json", "--json")

    assert done.json["runs"][0]["rows_refused"] == 4
    assert "braid at 128 KiB did not learn 4 rows" in done.err


@pytest.mark.parametrize(
    ("flag", "expected"), [("--version", f"rillet {library.__version__}"), ("--help", "evaluate")]
)
def test_the_program_describes_itself(rillet, flag, expected):
    done = rillet(flag)

    assert done.status == 0
    assert expected in done.out


def test_a_delay_is_applied_and_stated(rillet, rain, tmp_path):
    arguments = "evaluate", rain, "--learner", "ht", "--delay", 500
    found = rillet(*arguments, "--json", "--save", "late.rillet").json
    shown = rillet(*arguments, "--report", "late.html")

    assert found["stream"]["delay"] == 500
    assert 0.6 < found["runs"][0]["accuracy"] < 0.75
    assert rillet("inspect", "late.rillet", "--json").json["rows_learned"] == 2000
    assert "labels 500 rows late" in shown.out
    assert "labels 500 rows late" in (tmp_path / "late.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("delay", ["-1", "soon", "99999999999"])
def test_a_bad_delay_is_refused(rillet, rain, delay):
    finished = rillet("evaluate", rain, "--delay", delay)

    assert (finished.status, finished.out) == (2, "")
    assert "--delay" in finished.err


@pytest.mark.parametrize(("delay", "warns"), [(1998, False), (1999, True), (5000, True)])
def test_a_delay_as_long_as_the_stream_gets_a_warning(rillet, rain, delay, warns):
    assert ("no label arrived" in rillet("evaluate", rain, "--delay", delay).err) == warns

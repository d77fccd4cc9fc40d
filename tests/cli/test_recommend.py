import csv
import shlex
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import rillet as library
from rillet.deploy.devices import DEVICES, device_named
from rillet.learners.registry import LEARNERS
from rillet.recommendation import candidates, race, stages

QUICK = "--budget", "8KiB", "--learner", "ht", "--learner", "naive-bayes"


def write_rows(path, rows, header="a,b,label"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path


def stepped(rows, seed=1):
    """The label is which band `a` lies in, which trees find and naive Bayes cannot."""
    points = np.random.default_rng(seed).random((rows, 2)).round(4)
    return [(a, b, "odd" if int(a * 5) % 2 else "even") for a, b in points.tolist()]


def both_scores(learner, settings, path, budget=8192, delay=0):
    """While learning, and by scikit-learn's five folds, which are stretches."""
    table = pd.read_csv(path)
    X, y, right = table.iloc[:, :-1], table.iloc[:, -1], 0

    def new():
        return LEARNERS[learner](budget=budget, **settings)

    for learned, held in KFold(5).split(X):
        model = new()
        library.evaluate(model, table.iloc[learned])
        right += np.sum(model.predict_many(X.iloc[held]) == y.iloc[held])
    return library.evaluate(new(), path, delay=delay).accuracy, right / len(y)


def without_timings(found):
    leaders = [leader | {"rows_per_second": None} for leader in found["leaders"]]
    streams = {key: found[key] | {"name": ""} for key in ("stream", "test_stream")}
    return found | {"leaders": leaders, "winner": None} | streams


@pytest.mark.parametrize("delay", [0, 70])
def test_the_scores_are_those_of_evaluate_on_the_same_rows(rillet, rain, delay):
    found = rillet("recommend", rain, *QUICK, "--delay", delay, "--json").json
    labels = [row["sky"] for row in csv.DictReader(rain.read_text().splitlines())]
    repeats = sum(labels[i] == labels[i - delay - 1] for i in range(delay + 1, 2000))

    assert (found["complete"], found["race"]["rows"], found["learning_weight"]) == (True, 2000, 0.5)
    assert (found["stream"]["first_row"], found["stream"]["rows"]) == (1, 2000)
    assert found["stream"]["no_change_accuracy"] == repeats / 1999
    assert found["test_stream"]["majority_accuracy"] == labels.count("dry") / 2000
    assert len(found["leaders"]) == 3
    for leader in found["leaders"]:
        scores = both_scores(leader["learner"], leader["settings"], rain, delay=delay)
        assert (leader["accuracy"], leader["test"]["accuracy"]) == scores
        assert leader["ranked_score"] == pytest.approx(np.mean(scores))

    curve, entry = found["curve"], (found["winner"]["learner"], found["winner"]["settings"], rain)
    assert [point["budget_bytes"] for point in curve["points"]][-3:] == [2048, 4096, 8192]
    for point in curve["points"]:
        scores = both_scores(*entry, point["budget_bytes"], delay)
        assert (point["learning_score"], point["test_score"]) == scores
        assert point["score"] == point["accuracy"] == pytest.approx(np.mean(scores))


def test_the_smallest_budget_is_the_first_within_a_point_of_the_best(rillet):
    arguments = "rbf-moderate", "--max-rows", 6000, "--budget", "100kB", "--learner", "arf"
    found = rillet("recommend", *arguments, "--json").json
    scores = {point["budget_bytes"]: point["accuracy"] for point in found["curve"]["points"]}
    close = [size for size, score in scores.items() if score >= max(scores.values()) - 0.01]

    assert max(scores) == 100_000
    assert min(scores) < found["smallest_budget_bytes"] == min(close)


def test_every_registered_learner_races_or_is_reported_as_too_large(rillet, rain):
    found = rillet("recommend", rain, "--budget", "4KiB", "--set", "arf.n_trees=90", "--json").json
    (unfit,) = found["race"]["unfit"]

    assert (unfit["learner"], "minimum of" in unfit["error"]) == ("arf", True)
    assert {each["learner"] for each in found["race"]["placings"]} == set(LEARNERS) - {"arf"}
    assert {each["round"] for each in found["race"]["placings"]} == {1, 2}
    assert all(leader["peak_bytes"] <= 4096 for leader in found["leaders"])


def test_an_option_that_is_set_is_not_varied(rillet, rain):
    found = rillet("recommend", rain, *QUICK, "--set", "grace_period=77", "--json").json
    trees = [each["settings"] for each in found["race"]["placings"] if each["learner"] == "ht"]

    assert len(trees) > 1
    assert {settings["grace_period"] for settings in trees} == {77}


def test_the_default_learner_wins_unless_it_is_clearly_beaten(rillet, tmp_path, monkeypatch):
    monkeypatch.setattr(candidates, "DEFAULT_LEARNER", "naive-bayes")
    clear = write_rows(tmp_path / "clear.csv", stepped(6000))
    beaten, level = rillet("recommend", clear, *QUICK, "--json").json, []
    for coins in np.random.default_rng(3).integers(0, 2, (4, 3000)):
        rows = zip(*np.array(stepped(3000)).T[:2], coins, strict=True)
        level.append(rillet("recommend", write_rows(clear, rows), *QUICK, "--json").json)

    assert beaten["winner"]["learner"] == "ht"
    assert "naive-bayes" in [leader["learner"] for leader in beaten["leaders"]]
    assert {each["winner"]["learner"] for each in level} == {"naive-bayes"}
    assert "ht" in [(each["race"]["within_noise"] or {}).get("learner") for each in level]


def test_it_says_when_a_baseline_beats_the_winner(rillet, tmp_path):
    rows = [(a, b, i // 50 % 2) for i, (a, b, _) in enumerate(stepped(2000))]
    path = write_rows(tmp_path / "runs.csv", rows)

    assert "no-change" in rillet("recommend", path, *QUICK, "--json").json["beaten_by"]
    assert "does worse than no-change" in rillet("recommend", path, *QUICK).out


def test_a_budget_without_room_for_every_class_is_not_called_enough(rillet, tmp_path):
    rows = [(a, b, i if i < 30 else 0) for i, (a, b, _) in enumerate(stepped(1000))]
    path = write_rows(tmp_path / "rare.csv", rows)
    found = rillet("recommend", path, "--budget", "64K", "--learner", "naive-bayes", "--json").json
    points = found["curve"]["points"]

    assert points[0]["rows_refused"] > 0
    assert points[0]["accuracy"] >= max(point["accuracy"] for point in points) - 0.01
    assert found["smallest_budget_bytes"] == next(
        point["budget_bytes"] for point in points if not point["rows_refused"]
    )


@pytest.fixture
def late_classes(tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "_MOST_SAMPLE_ROWS", 1000)
    rows = [(a, b, label if i < 2940 else i % 60) for i, (a, b, label) in enumerate(stepped(3000))]
    return write_rows(tmp_path / "late.csv", rows)


def test_the_smallest_budget_holds_the_classes_that_come_last(rillet, late_classes):
    found = rillet("recommend", late_classes, "--budget", "8K", "--learner", "braid", "--json").json

    def refused(budget):
        return library.evaluate(library.Braid(budget=budget), late_classes).rows_refused

    assert refused(found["smallest_budget_bytes"]) == 0
    for point in found["curve"]["points"]:
        assert point["holds_all_classes"] == (refused(point["budget_bytes"]) == 0)
    assert not found["curve"]["points"][0]["holds_all_classes"]


def test_a_budget_that_held_out_classes_outgrow_is_not_called_enough(rillet, late_classes):
    path = write_rows(late_classes.with_name("few.csv"), stepped(500, seed=2))
    arguments = "recommend", path, "--test", late_classes, "--budget", 600, "--learner", "braid"
    assert rillet(*arguments, "--json").json["smallest_budget_bytes"] is None
    assert "62 classes, which needs a minimum" in rillet(*arguments).out


def test_the_minimum_is_for_the_classes_that_the_stream_has(rillet, tmp_path):
    rows = [(a, b, i % 100) for i, (a, b, _) in enumerate(stepped(1000))]
    failed = rillet("recommend", write_rows(tmp_path / "many.csv", rows), "--budget", 600)
    assert (failed.status, "100 classes" in failed.err) == (2, True)


def test_a_small_budget_that_neglects_a_rare_class_is_pointed_out(rillet, tmp_path):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(20_000, 2)), random.random(20_000) < 0.01
    X += 3 * y[:, None]
    path = write_rows(tmp_path / "rare.csv", np.c_[X, y].tolist())
    shown = rillet("recommend", path, "--budget", "8K", "--learner", "braid")
    assert "512 B. But it neglects rare classes" in shown.out


def test_a_single_class_gets_a_hint(rillet, tmp_path):
    path = write_rows(tmp_path / "one.csv", [(a, b, "same") for a, b, _ in stepped(100)])
    assert "only one class. Check --target" in rillet("recommend", path, *QUICK).out


def same_as_evaluate(rillet, found, *arguments):
    settings = [f"--set={key}={value}" for key, value in found["winner"]["settings"].items()]
    learner = "--learner", found["winner"]["learner"], "--budget", found["budget_bytes"]
    rillet("evaluate", *arguments, *learner, *settings, "--save", "plain.rillet")
    saved, plain = library.load(found["saved"]["path"]), library.load("plain.rillet")
    return (saved.state_bytes(), saved.rows_read) == (plain.state_bytes(), plain.rows_read)


@pytest.mark.parametrize("delay", [0, 70])
def test_the_saved_winner_has_learned_the_whole_stream(rillet, rain, delay):
    found = rillet("recommend", rain, *QUICK, "--delay", delay, "--save", "won.rillet", "--json")

    assert found.json["saved"] == {
        "path": "won.rillet",
        "rows": 2000,
        "to_the_end": True,
        "test": None,
        **{key: found.json["winner"][key] for key in ("retained_accuracy", "forgotten_classes")},
    }
    assert same_as_evaluate(rillet, found.json, rain)


def test_the_last_line_exports_the_saved_winner(rillet, rain, tmp_path):
    shown = rillet("recommend", rain, *QUICK, "--save", "my model.rillet")

    assert rillet(*shlex.split(shown.out.splitlines()[-1])[1:]).status == 0
    assert (tmp_path / "firmware" / "README.md").exists()


def test_slow_models_race_on_fewer_rows_and_the_saved_one_learns_all(rillet, tmp_path, monkeypatch):
    for module, name in [(race, "_HEAT_WORK"), (race, "_FINAL_WORK"), (stages, "CURVE_WORK")]:
        monkeypatch.setattr(module, name, 500)
    rows = [(a, b, label if i % 9 else "") for i, (a, b, label) in enumerate(stepped(9000))]
    path = write_rows(tmp_path / "long.csv", rows)
    arguments = "recommend", path, *QUICK, "--delay", 5, "--save", "won.rillet"
    shown, found = rillet(*arguments), rillet(*arguments, "--json").json

    assert 1000 < found["stream"]["rows"] < 1500
    assert {each["round"] for each in found["race"]["placings"]} >= {1, 3}
    assert (found["stream"]["drawn_from_rows"], found["saved"]["rows"]) == (8000, 8000)
    assert f"{found['stream']['rows']:,} rows, in stretches from all 8,000 rows" in shown.out
    assert "Skipped 1,000 rows" in shown.err
    assert same_as_evaluate(rillet, found, path)


def test_a_stream_that_may_not_end_is_read_only_as_far_as_the_cap(rillet, rain, monkeypatch):
    monkeypatch.setattr(stages, "MOST_ROWS", 1500)
    arguments = "recommend", "agr-abrupt", *QUICK, "--save", "won.rillet"
    found = rillet(*arguments, "--json").json

    assert (found["stream"]["to_the_end"], found["saved"]["to_the_end"]) == (False, False)
    assert same_as_evaluate(rillet, found, "agr-abrupt", "--max-rows", 1500)
    assert "the first 1,500 rows" in rillet(*arguments).out
    assert rillet(*arguments, "--max-rows", 1800, "--json").json["saved"]["rows"] == 1800
    assert rillet("recommend", rain, *QUICK, "--json").json["stream"]["rows"] == 2000


def test_a_pipe_gives_what_a_file_does(rillet, rain):
    options = *QUICK, "--save", "won.rillet", "--json"
    command = [sys.executable, "-m", "rillet", "recommend", "-", *options]
    piped = subprocess.run(command, input=rain.read_bytes(), capture_output=True, check=True)
    piped_model = library.load("won.rillet")
    assert "learned 0" in rillet("learn", rain, "--model", "won.rillet").err
    from_file = rillet("recommend", rain, *options, "--force")
    from_pipe = type(from_file)(0, piped.stdout.decode(), "")

    assert without_timings(from_pipe.json) == without_timings(from_file.json)
    assert piped_model.state_bytes() == library.load("won.rillet").state_bytes()


@pytest.mark.parametrize("rows", [4, 5, 40, 401])
def test_a_short_file_gets_an_answer_and_a_caution(rillet, tmp_path, rows):
    shown = rillet("recommend", write_rows(tmp_path / "short.csv", stepped(rows)), *QUICK)

    assert shown.status == 0
    assert f"learned all {rows} rows." in shown.out
    assert "uncertain" in shown.out


@pytest.mark.usefixtures("ctrl_c_is_heard")
@pytest.mark.parametrize(("stage", "has_winner"), [("run", False), ("measure", True)])
def test_ctrl_c_gives_what_was_found(rillet, rain, tmp_path, monkeypatch, stage, has_winner):
    work = getattr(stages.Recommender, stage)

    def press_then_work(*arguments):
        signal.raise_signal(signal.SIGINT)
        work(*arguments)

    monkeypatch.setattr(stages.Recommender, stage, press_then_work)
    arguments = "recommend", rain, *QUICK, "--save", "won.rillet", "--report", "r.html"
    stopped = rillet(*arguments, "--json")

    assert (stopped.status, stopped.json["complete"], stopped.json["curve"]) == (130, False, None)
    assert (stopped.json["winner"] is not None) == (tmp_path / "won.rillet").exists() == has_winner
    assert "interrupted" in (tmp_path / "r.html").read_text(encoding="utf-8").lower()
    assert "interrupted" in rillet(*arguments).out.lower()


def test_names_stay_text_and_the_curve_is_drawn(rillet, tmp_path):
    path = write_rows(tmp_path / "<i>[bold].csv", stepped(600), header="a,b,<script>\x1b[2J")
    shown = rillet("recommend", path, *QUICK, "--report", "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")

    assert "<i>[bold].csv" in shown.out
    assert "\x1b" not in shown.out + page
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "<svg" in page
    assert (
        len(
            [
                line
                for line in shown.out.splitlines()
                if "KiB" in line and "o" in line.partition("|")[2]
            ]
        )
        >= 3
    )


@pytest.mark.parametrize("name", ["uno-r4", "Arduino Uno R4", " UNO_r4"])
def test_a_device_gives_a_quarter_of_its_ram(rillet, rain, name):
    found = rillet("recommend", rain, "--device", name, "--learner", "ht", "--json").json

    assert found["device"] == {"name": "Arduino Uno R4", "ram_bytes": 32768, "ram_share": 0.25}
    assert found["budget_bytes"] == 8192


def test_every_device_that_is_offered_is_known(rillet, rain):
    choices = rillet("recommend", rain, "--device", "nano").err.split("one of: ")[1]
    names = choices.strip(".\n").split(", ")

    assert [device_named(name) for name in names] == list(DEVICES)


def test_when_nothing_fits_the_minimum_that_is_named_is_true(rillet, rain):
    refused = rillet("recommend", rain, "--budget", 64)
    minimum = int(refused.err.split("minimum of ")[1].split()[0])

    assert (refused.status, refused.out) == (2, "")
    assert rillet("recommend", rain, "--budget", minimum).status == 0
    assert rillet("recommend", rain, "--budget", minimum - 1).status == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "either --budget or --device"),
        ("--budget 8K --device uno", "either --budget or --device"),
        ("--budget none", "Give a size"),
        ("--budget lots", "is not a size"),
        ("--device uno --learner arf", "512 bytes of the Arduino Uno"),
        ("--budget 8K --learner oak", "no learner 'oak'"),
        ("--budget 8K --set grace_period=-1", "grace_period=-1"),
        ("--budget 8K --delay 999", "Lower it to 998"),
        ("--budget 8K --max-rows 3", "at least 4 labelled rows"),
        ("--budget 8K --save rain.csv", "would overwrite the input"),
    ],
)
def test_bad_input_gets_one_message(rillet, rain, arguments, message):
    refused = rillet("recommend", rain, *arguments.split())

    assert (refused.status, refused.out, refused.err.count("\n")) == (2, "", 1)
    assert message in refused.err


def test_a_race_on_too_many_classes_is_refused_at_once(rillet, tmp_path):
    path = write_rows(tmp_path / "many.csv", [(n, 0, f"c{n % 1025}") for n in range(2050)])
    done = rillet("recommend", path, "--budget", "1MiB", "--learner", "ht", "--learner", "hat")
    assert (done.status, "has 1,025 classes" in done.err) == (2, True)


def test_work_is_counted_for_each_of_many_classes():
    model = library.ShrubEnsemble(schema=library.Schema(8))
    few, some, many = (candidates.work_per_row(model, classes) for classes in (2, 100, 1000))
    assert few < some == pytest.approx(many / 10)

"""``evaluate --save`` and ``inspect``."""

import signal
from datetime import datetime, timedelta

import numpy as np
import pytest

import rillet as library
from rillet.evaluation.run import Run
from rillet.report.rules import rule_lines

HASTY = {"grace_period": 20, "confidence": 0.3, "leaf_prediction": "majority"}


def test_the_saved_model_is_the_one_that_was_scored(rillet, rain):
    done = rillet("evaluate", rain, "--learner", "ht", "--save", "m", "--json")
    expected = library.HoeffdingTree()
    library.evaluate(expected, rain)
    shown = rillet("inspect", "m", "--json").json

    assert (done.status, done.err) == (0, "Model written to m\n")
    assert library.load("m").state_bytes() == expected.state_bytes()
    keys = ("learner", "rows_learned", "rows_read", "budget_bytes", "format_version", "target")
    assert [shown[key] for key in keys] == ["ht", 2000, 2000, 131072, 1, "sky"]
    assert (
        shown["used_bytes"] == sum(shown["parts"].values()) == done.json["runs"][0]["final_bytes"]
    )
    assert shown["columns"]["description"] == done.json["stream"]["description"]
    assert "humidity <= 0.6" in rillet("inspect", "m").out


def test_how_the_columns_were_read_is_kept(rillet, tmp_path):
    (tmp_path / "a.csv").write_text("id;day;size;w;y\n" + "7;25/03/2024;1,5;2;a\n7;;2;1;\n" * 9)
    rillet("evaluate", "a.csv", "--ignore", "id", "--weight", "w", "--save", "m")
    library.load("m").save("again")
    shown = rillet("inspect", "again", "--json").json

    assert (shown["rows_learned"], shown["rows_read"]) == (9, 18)
    assert [shown["columns"][key] for key in ("ignored", "weight", "dates")] == [
        ["id"],
        "w",
        ["day"],
    ]
    assert shown["columns"]["notations"]["size"] == "decimal commas"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--save", "m", "--budget", "8K", "--budget", "9K"], "2 runs"),
        (["--save", "rain.csv"], "overwrite the input"),
        (["--save", "m", "--report", "./m"], "overwrite the report"),
        (["--save", "absent/m"], "does not exist"),
        (["--save", "."], "folder"),
        (["--save", "-"], "standard output"),
        (["--save", "m", "--budget", "100"], "too small"),
    ],
)
def test_a_bad_save_is_refused_before_the_work(rillet, rain, monkeypatch, arguments, cause):
    monkeypatch.setattr(Run, "run", lambda *_: pytest.fail("the work began"))
    done = rillet("evaluate", rain, *arguments)

    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert cause in done.err
    assert list(rain.parent.iterdir()) == [rain]


def test_ctrl_c_saves_the_model_and_its_place_in_the_stream(rillet, tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("x,y\n" + "1,a\n2,\n3,b\n" * 500)
    score = Run.score

    def score_then_press(run, *arguments):
        score(run, *arguments)
        if run.model.rows_learned > 10:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Run, "score", score_then_press)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    done = rillet("evaluate", "a.csv", "--save", "m", "--json")
    signal.signal(signal.SIGINT, before)
    model, rows = library.load("m"), done.json["stream"]["rows"]

    assert (done.status, model.rows_learned) == (130, rows)
    assert model.rows_read == rows + (rows + 1) // 2 < 1500


def test_a_bad_model_is_one_message(rillet, rain):
    done = rillet("inspect", rain)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert "rain.csv: it is not a rillet model" in done.err


@pytest.mark.parametrize("learner", [library.HoeffdingTree, library.AdaptiveRandomForest])
@pytest.mark.parametrize("schema", [None, library.Schema(40, spare_features=2)])
def test_an_untrained_model_can_be_inspected(rillet, learner, schema):
    learner(budget=None, schema=schema).save("m")
    shown = rillet("inspect", "m", "--json").json

    assert (shown["rows_learned"], shown["budget_bytes"], shown["classes"]) == (0, None, [])
    assert "unbounded" in rillet("inspect", "m").out


def follow(tree, row):
    node = tree[0]
    while "class" not in node:
        value = row[node["feature"]]
        if value is None:
            branch = "missing"
        elif "threshold" in node:
            branch = "yes" if value <= node["threshold"] else "no"
        elif "bucket" in node:
            bucket = library._native.core.category_bucket(value.encode())
            branch = "yes" if bucket == node["bucket"] else "no"
        else:
            branch = "yes" if value == node["category"] else "no"
        node = tree[node[branch]]
    return node


def test_the_rules_predict_as_the_tree_does(rillet):
    random = np.random.default_rng(1)
    rows, labels = [], []
    for a, b, c, d in random.random((6000, 4)):
        row = {
            "time": 1.7e9 + 60 * a,
            "tiny": 1e-9 * b,
            "town": "nsew"[int(4 * c)],
            "id": f"u{d:.1f}",
        }
        rows.append(row | ({"tiny": None} if random.random() < 0.1 else {}))
        labels.append(int(a > 0.5) + int(b > 0.3) + 2 * int(c < 0.25) + 2 * int(0.05 < d < 0.15))
    schema = library.Schema(
        ["time", "town", "id"], nominal=["town"], hashed=["id"], spare_features=1
    )
    model = library.HoeffdingTree(schema=schema, **HASTY)
    model.learn_many(rows, labels)
    model.save("m")
    tree = rillet("inspect", "m", "--json").json["tree"]
    printed = rillet("inspect", "m", "--max-leaves", 1000).out

    for row in rows[:500]:
        leaf = follow(tree, row)
        assert leaf["class"] == model.predict_one(row)
        assert leaf["share"] == pytest.approx(model.predict_proba_one(row)[leaf["class"]], abs=1e-3)
    for rule in ("time <= 17000000", "e-10", "town = n", "id in bucket"):
        assert rule in printed
    assert printed.count("% of ") == sum("class" in node for node in tree)


def test_a_date_is_shown_as_one(rillet, tmp_path):
    days = np.random.default_rng(1).integers(0, 300, 1000).tolist()
    lines = [f"{datetime(2024, 1, 1) + timedelta(day)},{day > 150}\n" for day in days]
    (tmp_path / "a.csv").write_text("when,late\n" + "".join(lines))
    rillet("evaluate", "a.csv", "--learner", "ht", "--save", "m")
    assert "when <= 2024-0" in rillet("inspect", "m").out


def test_users_text_stays_text(rillet):
    name, label = "[bold]\x1b[2J", ":smile:\n\ud800"
    model = library.HoeffdingTree(**HASTY)
    model.learn_many([{name: name, "b": 1}, {name: label, "b": 1}] * 50, [label, b"\x1b"] * 50)
    model.user_data[name] = label
    model.save("m")
    printed = rillet("inspect", "m").out

    assert all(line.isprintable() for line in printed.split("\n"))
    assert r"[bold]\x1b[2J = " in printed
    assert r": :smile:\n\ud800 (100.0%" in printed
    assert rillet("inspect", "m", "--json").json["classes"] == [label, r"b'\x1b'"]


def test_a_long_chain_of_tests_prints_in_linear_space():
    depth, nodes = 5000, []
    leaf = {"class": "a", "share": 1.0, "weight": 1.0}
    for i in range(0, 2 * depth, 2):
        links = {"yes": i + 1, "no": i + 2, "missing": i + 1}
        nodes += [{"feature": "x", "threshold": float(i), "usual_span": 1.0, **links}, leaf]
    whole, folded = (list(rule_lines([*nodes, leaf], most, ())) for most in (depth + 1, 10))

    assert (len(whole), len(folded)) == (2 * depth, 18)
    assert max(map(len, whole)) < 120
    assert folded[-1].endswith("4,992 leaves, of weight 4,992")

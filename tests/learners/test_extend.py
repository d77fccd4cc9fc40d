"""Classes and categories that are appended to a model that has learned."""

import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from awkward import Case, cases, hasty, policies, slacks
from exported import pump
from hypothesis import given, settings

import rillet
from rillet import NaiveBayes, Schema, load
from rillet.learners.registry import ALL_LEARNERS, LEARNERS
from rillet.model.classifier import Classifier

CLASSIFIERS = [name for name, each in ALL_LEARNERS.items() if issubclass(each, Classifier)]


def blobs(labels, rows=300):
    y = np.resize(labels, rows)
    X = np.random.default_rng(0).normal(size=(rows, 2)) + np.c_[8 * y, 8 * (y % 2)]
    return X, y


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_closed_list_takes_more_classes_and_keeps_the_old(name, tmp_path):
    if name not in LEARNERS:
        pytest.importorskip("torch", reason="the neural extra is missing")
    model = ALL_LEARNERS[name](budget="128KiB", schema=Schema(2, classes=[0, 1]))
    model.learn_many(*blobs([0, 1, 2], 450))
    X, y = blobs([0, 1])
    model.extend([1, 2, 2.0, 3, 4])
    assert (model.classes, model.schema.classes) == ([0, 1, 2, 3, 4], (0, 1, 2, 3, 4))
    assert (model.rows_learned, model.rows_refused) == (300, 150)
    assert np.mean(model.predict_many(X) == y) > 0.95

    model.save(tmp_path / "model")
    model = load(tmp_path / "model")
    X, y = blobs([0, 1, 2, 5], 2000)
    model.learn_many(X, y)
    assert model.rows_refused == 650
    assert np.mean((model.predict_many(X) == y)[y < 5]) > 0.9


@pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)
@settings(max_examples=4)
@given(case=cases, slack=slacks, on_full=policies)
def test_any_model_is_extended_within_its_budget_or_left_as_it_was(learner, case, slack, on_full):
    model = hasty(learner, case, slack + 3000, on_full=on_full)
    rows, labels, _ = replace(case, classes=2).generate()
    model.learn_many(rows, labels)
    before = model.state_bytes(), model.classes
    try:
        model.extend(range(case.classes))
    except rillet.BudgetError as error:
        assert (model.state_bytes(), model.classes) == before
        model.set_budget(error.required_bytes)
        model.extend(range(case.classes))
    assert model.classes == [*before[1], *range(case.classes)]
    again = copy.deepcopy(model)
    for each in (model, again):
        each.learn_many(rows, np.arange(len(rows)) % case.classes)
        assert each.resource_usage().peak_bytes <= each.resource_usage().budget_bytes
    assert again.state_bytes() == model.state_bytes()


@pytest.mark.parametrize("learner", [NaiveBayes, rillet.Braid])
def test_appended_categories_keep_their_order_whenever_they_come(learner, tmp_path):
    model = learner(budget="8KiB", schema=Case(nominal=1).schema)
    model.learn_one({"c0": "a"}, 0)
    model.extend(categories={"c0": ["b", "a", " c ", "d"]})
    model.learn_one({"c0": "d"}, 1)
    model.learn_one({"c0": "e"}, 1)
    model.save(tmp_path / "model")
    rillet.export(tmp_path / "model", tmp_path / "out")
    header = (tmp_path / "out" / "src" / "model.h").read_text()
    assert all(f"C0_{name} {code} " in header for code, name in enumerate("ABCDE"))


@pytest.mark.parametrize(
    ("names", "said"),
    [
        ({"classes": "cold"}, "must be a list"),
        ({"classes": ["cold", None]}, "missing"),
        ({"classes": range(5000)}, "at most 4,096"),
        ({"categories": ["ajar"]}, "lists by feature"),
        ({"categories": {"heat": ["high"]}}, "not a nominal feature.*'valve'"),
        ({"categories": {"valve": "ajar"}}, "must be a list"),
        ({"categories": {"valve": ["ajar", " "]}}, "not blank"),
        ({"categories": {"valve": range(600)}}, "up to 512"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*learned as categories")
def test_names_that_cannot_be_appended_change_nothing(names, said):
    model = pump()
    with pytest.raises(rillet.StreamError, match=said):
        model.extend(**names)
    assert (model.state_bytes(), model.classes) == (pump().state_bytes(), ["ok", "hot"])


def test_a_feed_learns_a_class_once_the_command_has_appended_it(rillet):
    Schema({"a=b": ["x"]}, target="y", classes=[0, 1]).save("schema.json")
    Path("rows.csv").write_text("a=b,y\n" + "x,0\nx,1\nz=1,2\n" * 20)
    done = rillet("learn", "rows.csv", "--model", "m", "--schema", "schema.json")
    assert "rillet extend" in done.err
    assert rillet("extend", "m", "--class", "2", "--category", "a=b=z=1").status == 0
    assert load("m").classes == [0, 1, 2]
    assert rillet("learn", "rows.csv", "--model", "m").out.count("\n") <= 1
    assert rillet("learn", "rows.csv", "--model", "m", "--from-start").status == 0
    assert load("m").predict_one({"a=b": "z=1"}) == 2

    for wrong in (["m"], ["m", "--category", "z"], ["absent", "--class", "3"]):
        assert rillet("extend", *wrong).status == 2


@pytest.mark.parametrize("name", [("--class", "Dry"), ("--category", "valve=OPEN.")])
def test_the_command_refuses_another_spelling_of_a_known_name(rillet, name):
    (model := NaiveBayes()).learn_one({"valve": "open"}, "dry")
    model.save("m")
    before = Path("m").read_bytes()

    done = rillet("extend", "m", "--class", "wet", *name)

    assert (done.status, "is spelled almost as" in done.err) == (2, True)
    assert Path("m").read_bytes() == before
    assert rillet("extend", "m", "--class", "dry", "--category", "valve=open").status == 0

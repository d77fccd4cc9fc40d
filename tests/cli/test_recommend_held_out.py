"""The held-out figure of a recommendation, against its saved model on further rows."""

import numpy as np
import pandas as pd
import pytest
from evaluation.toys import Numbered
from hypothesis import given, settings
from hypothesis import strategies as st

import rillet as library
from rillet.recommendation import stages
from rillet.recommendation.sample import Sample
from rillet.recommendation.stretches import has_drift, places_of_rows
from rillet.streams.stream import reader_of

FIELD = "--budget", "8KiB", "--learner", "braid", "--learner", "arf", "--learner", "ht"


def clouds(labels, seed, spread=1.0, offsets=0):
    centres = np.random.default_rng(0).normal(0, 1.3, (labels.max() + 1, 4))
    values = np.random.default_rng(seed).normal(centres[labels] + offsets, spread)
    return pd.DataFrame(values.round(3)).add_prefix("x").assign(y=[f"c{n}" for n in labels])


def machines(count, rows, seed):
    """Three states, which each machine shows in its own way and one after the other."""
    machine, state = np.divmod(np.arange(count * 3).repeat(rows // 3), 3)
    offsets = np.random.default_rng(seed).normal(size=(count, 3, 4))[machine, state]
    return pd.concat([pd.DataFrame({"unit": machine}), clouds(state, seed, 0.3, offsets)], axis=1)


def recommended(rillet, learned, further, *options):
    """With the saved model's accuracy on the further rows."""
    learned.to_csv("s.csv", index=False)
    further.to_csv("further.csv", index=False)
    found = rillet("recommend", "s.csv", *options, "--save", "m", "--json").json
    later = rillet("evaluate", "further.csv", "--model", "m", "--json").json["runs"][0]
    return found, later["accuracy"]


@pytest.mark.parametrize(("classes", "spread"), [(2, 2.5), (3, 1), (12, 0.7)])
def test_on_sorted_rows_the_winner_knows_every_class(rillet, classes, spread):
    labels = np.arange(classes).repeat(3000 // classes)
    learned, further = (clouds(labels, seed, spread) for seed in (1, 2))
    found, later = recommended(rillet, learned, further, *FIELD)
    shuffled = library.Braid(budget="8KiB")
    best = library.evaluate(shuffled, learned.sample(frac=1, random_state=1), test=further).test

    assert found["winner"]["test"]["accuracy"] == pytest.approx(later, abs=0.05)
    assert later > best.accuracy - 0.06
    assert (found["works_without_labels"], library.load("m").rows_learned) == (True, 3000)


def test_classes_past_what_the_race_can_hold_take_part_too(rillet, monkeypatch):
    monkeypatch.setattr(stages, "_MOST_SAMPLE_ROWS", 2000)
    labels = np.repeat([0, 1, 2, 3], [9000, 40, 9000, 3000])
    found, later = recommended(rillet, clouds(labels, 1), clouds(labels[::9], 2), *FIELD)

    assert found["stream"]["rows"] < 2500
    assert len(found["winner"]["test"]["per_class"]) == len(library.load("m").classes) == 4
    assert found["winner"]["test"]["accuracy"] == pytest.approx(later, abs=0.05)


def test_on_grouped_rows_neighbours_do_not_give_a_row_away(rillet):
    learned, further = machines(60, 60, seed=1), machines(300, 9, seed=2)
    found, later = recommended(rillet, learned, further, *FIELD, "--ignore", "unit")

    assert found["winner"]["test"]["accuracy"] == pytest.approx(later, abs=0.05)
    assert "give --holdout-by unit." in rillet("recommend", "s.csv", *FIELD[:4]).out


@pytest.mark.parametrize("change", [700, 1800, 2300, 2550, 2800])
@pytest.mark.parametrize("run", [1, 25])
def test_after_a_drift_the_winner_is_up_to_date(rillet, change, run):
    labels = np.random.default_rng(1).integers(0, 2, 5000 // run).repeat(run)
    rows = clouds(labels, 1, 0.5).assign(y=np.where(np.arange(5000) < change, labels, 1 - labels))
    field = *FIELD, "--learner", "svfdt"
    found, later = recommended(rillet, rows[:3000], rows[3000:], *field)
    shown = rillet("recommend", "s.csv", *field).out
    rivals = rillet("evaluate", "s.csv", "--test", "further.csv", *field, "--json").json["runs"]

    assert (found["drifts"], found["works_without_labels"]) == (True, True)
    assert later > max(run["test"]["accuracy"] for run in rivals) - 0.07
    assert "on the latest rows" in shown.splitlines()[0]
    if change < 2000:
        assert found["winner"]["test"]["accuracy"] == pytest.approx(later, abs=0.05)
    else:  # The drift is among the held-out rows, or just before them.
        assert "stretches differ" in shown


@pytest.mark.parametrize("options", [(), ("--test", "further.csv")])
def test_a_class_that_has_moved_is_not_called_forgotten(rillet, options):
    rows = clouds(np.zeros(5000, int), 1)
    rows["y"] = rows.x0 > rows.x0.mean() + np.where(np.arange(5000) < 1800, -1, 1)
    found, later = recommended(rillet, rows[:3000], rows[3000:], *FIELD[:4], *options)

    assert (found["works_without_labels"], later > 0.95) == (True, True)
    assert "rillet export" in rillet("recommend", "s.csv", *FIELD[:4], *options, "--save", "m").out


@pytest.mark.parametrize("count", [3, 8, 20])
def test_groups_are_not_taken_for_a_drift(count):
    for seed in range(4):
        rows = machines(count, 150, seed).drop(columns="unit")
        assert not has_drift(Sample(reader_of(rows), 10_000, int))


def test_a_winner_that_has_learned_nothing_is_not_offered(rillet):
    coins = np.random.default_rng(1).random(3000) < 0.3
    clouds(np.zeros(3000, int), 1).assign(y=coins).to_csv("s.csv", index=False)
    shown = rillet("recommend", "s.csv", *FIELD).out

    assert "no better than the commonest class" in shown.splitlines()[0]
    assert "rillet export" not in shown


def test_rows_that_max_rows_cuts_off_are_not_called_all(rillet):
    clouds(np.arange(2).repeat(500), 1).to_csv("s.csv", index=False)
    shown = rillet("recommend", "s.csv", *FIELD[:4], "--max-rows", 400, "--save", "m").out

    assert "has read the first 400 rows" in shown
    assert "Check --target and --max-rows" in shown


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        (FIELD, "does no better than the commonest class"),
        (("--budget", "8KiB", "--learner", "arf"), "does not work once labels stop"),
    ],
)
def test_labels_that_only_repeat_are_not_mistaken_for_a_model(rillet, options, verdict):
    """The forest follows each run's label, and so scores well while it learns."""
    runs = np.random.default_rng(1).integers(0, 3, 60).repeat(50)
    clouds(0 * runs, 1).assign(y=runs).to_csv("s.csv", index=False)
    shown = rillet("recommend", "s.csv", *options).out

    assert verdict in shown.splitlines()[0]
    assert "rillet export" not in shown


def test_with_a_test_the_figure_is_the_saved_models(rillet):
    learned, further = (machines(n, 90, seed=n).drop(columns="unit") for n in (10, 40))
    found, later = recommended(rillet, learned, further, *FIELD, "--test", "further.csv")

    assert found["winner"]["test"]["accuracy"] == found["saved"]["test"]["accuracy"] == later
    assert library.load("m").rows_learned == 900


def test_groups_are_held_out_as_by_evaluate_and_then_learned_too(rillet):
    machines(10, 90, seed=1).to_csv("s.csv", index=False)
    options = "s.csv", *FIELD[:4], "--holdout-by", "unit", "--seed", 3, "--json"
    found, plain = (
        rillet("recommend", *options, "--save", "m").json,
        rillet("evaluate", *options).json,
    )

    assert found["test_stream"] == plain["test_stream"]
    assert found["winner"]["accuracy"] == plain["runs"][0]["accuracy"]
    assert found["winner"]["test"]["confusion"] == plain["runs"][0]["test"]["confusion"]
    assert (library.load("m").rows_learned, len(library.load("m").schema.features)) == (900, 4)


def test_labels_may_arrive_by_time(rillet):
    times = np.arange(900)
    rows = machines(10, 90, seed=1).assign(t=times, known=times + times % 50)
    rows.to_csv("s.csv", index=False)
    options = "s.csv", *FIELD[:4], "--target", "y", "--time", "t", "--label-time", "known", "--json"
    found, plain = rillet("recommend", *options).json, rillet("evaluate", *options).json

    assert found["winner"]["accuracy"] == plain["runs"][0]["accuracy"]


@pytest.mark.parametrize("rule", ["learning", "held-out", "both"])
def test_the_winner_and_the_curve_follow_the_rule(rillet, rule):
    clouds(np.arange(4).repeat(400), 1).to_csv("s.csv", index=False)
    arguments = "s.csv", "--budget", "8K", "--learner", "arf", "--learner", "naive-bayes"
    found = rillet("recommend", *arguments, "--rank-by", rule, "--json").json
    weight, winner = found["learning_weight"], found["winner"]
    first_line = rillet("recommend", *arguments, "--rank-by", rule).out.splitlines()[0]

    assert weight == {"learning": 1, "held-out": 0, "both": 0.01}[rule]
    assert winner["learner"] == ("arf" if rule == "learning" else "naive-bayes")
    for each in found["curve"]["points"] + found["race"]["placings"]:
        expected = weight * each["learning_score"] + (1 - weight) * each["test_score"]
        assert each["score"] == pytest.approx(expected)
    assert f"{winner['accuracy']:.2%} if a true label follows every row" in first_line
    assert f"{winner['test']['accuracy']:.2%} on held-out rows after the last label" in first_line


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, 90)), min_size=2, max_size=12))
def test_no_turn_takes_most_of_a_class(runs):
    labels = np.repeat(*zip(*runs, strict=True)).astype(np.int32)
    turns = (places_of_rows(labels, 1) * 5).astype(int)
    for own in (turns[labels == label] for label in np.unique(labels)):
        assert np.bincount(own).max() <= max(len(own) / 2, 1)
        assert len(set(own)) == min(len(own), 5)


@settings(max_examples=15)
@given(st.integers(3000, 40_000), st.integers(50, 5000))
def test_the_sample_spans_the_stream_whatever_its_batches(rows, batch_rows):
    labels = (np.arange(rows) * 7 // rows) + 7 * (np.arange(rows) == rows - 3)
    held, whole = (Sample(Numbered(labels, n), 2500, int).rows for n in (batch_rows, rows))
    numbers = held.values[:, 0].astype(int)

    assert numbers.tolist() == whole.values[:, 0].tolist() == sorted(set(numbers))
    assert held.targets.tolist() == labels[numbers].tolist()
    assert set(labels[numbers]) == set(labels)
    assert 2500 <= len(numbers) < 3100
    assert np.diff(numbers).max() < rows / 4

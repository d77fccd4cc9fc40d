"""Braid on words, on many categories, on keys that come late, and on dates."""

import pickle
import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from feeds import write, write_events
from hypothesis import given
from hypothesis import strategies as st

from rillet import AnomalyDetector, Braid, BraidRegressor, HoeffdingTree, Schema, load
from rillet._native.core import date_parts
from rillet.compat import as_river

TEXT = Schema({"note": "text"})


def notes(count, seed=0, classes=3, words=12):
    """Most words are common to all classes, and no note comes twice."""
    draw = random.Random(seed)
    labels = [draw.randrange(classes) for _ in range(count)]

    def word(label):
        stem = f"own{chr(97 + label)}" if draw.random() < 0.3 else "any"
        return stem + "".join(chr(97 + int(each)) for each in str(int(300 ** draw.random())))

    return [{"note": " ".join(word(label) for _ in range(words))} for label in labels], labels


def accuracy(model, rows, labels):
    return np.mean(model.predict_many(rows) == np.array(labels))


def test_it_matches_a_batch_naive_bayes_on_notes_that_it_never_learned():
    text = pytest.importorskip("sklearn.feature_extraction.text")
    bayes = pytest.importorskip("sklearn.naive_bayes").MultinomialNB()
    (rows, labels), held = notes(2000), notes(1000, seed=1)
    model, counter = Braid(budget="32KiB"), text.CountVectorizer()
    model.learn_many(rows, labels)
    bayes.fit(counter.fit_transform(each["note"] for each in rows), labels)
    peer = bayes.score(counter.transform(each["note"] for each in held[0]), held[1])
    assert accuracy(model, *held) > peer - 0.02 > 0.85
    assert model.resource_usage().peak_bytes <= 32 * 1024


def test_notes_may_be_taught_one_class_at_a_time():
    pairs = sorted(zip(*notes(1500), strict=True), key=lambda pair: pair[1])
    model = Braid(budget="32KiB")
    model.learn_many(*map(list, zip(*pairs, strict=True)))
    assert accuracy(model, *notes(1000, seed=1)) > 0.88


@pytest.mark.parametrize("spare", [0, 9])
def test_rows_one_by_one_in_bulk_and_after_a_reload_give_the_same_bytes(tmp_path, spare):
    rows, labels = notes(600)
    draw = random.Random(1)
    for number, row in enumerate(rows):
        row |= {"user": f"u{draw.randrange(2000)}", "at": f"2026-01-{1 + number % 28:02}T09:00"}
        keys = draw.sample(range(50), 2 * bool(number))
        row |= {f"k{key}": draw.choice([0, 1, 2.5]) if key % 3 else "red" for key in keys}
    kinds = {"note": "text", "user": "nominal", "at": "date"}
    schema = Schema(kinds, spare_features=spare, other_keys=True) if spare else None
    bulk, single = (Braid(budget="16KiB", schema=schema) for _ in range(2))
    expected = bulk.test_then_train(rows, labels).tolist()
    found = []
    for number, (row, label) in enumerate(zip(rows, labels, strict=True)):
        found.append(single.predict_one(row))
        single.learn_one(row, label)
        if number % 250 == 1:
            single.save(tmp_path / "m")
            single = pickle.loads(pickle.dumps(load(tmp_path / "m")))
    assert (found, single.state_bytes()) == (expected, bulk.state_bytes())


def test_case_spacing_and_repeats_of_words_do_not_count():
    model = Braid(schema=TEXT)
    model.learn_many([{"note": "Über Brücke"}, {"note": "привет мир"}] * 20, ["de", "ru"] * 20)
    for one, other in [("über brücke", "  ÜBER\tBRÜCKE brücke\n"), ("мир", "МИР")]:
        assert model.predict_proba_one({"note": one}) == model.predict_proba_one({"note": other})
    assert [model.predict_one({"note": each}) for each in ("BRÜCKE", "Мир")] == ["de", "ru"]


@pytest.mark.parametrize("budget", [6000, 20_000, 200_000])
def test_words_outlast_another_budget_and_a_new_class(budget):
    model = Braid(budget="32KiB")
    model.learn_many(*notes(1500, classes=2))
    model.set_budget(budget)
    model.learn_one({"note": "something else entirely"}, 2)
    assert model.resource_usage().used_bytes <= budget
    assert accuracy(model, *notes(500, seed=1, classes=2)) > 0.85


@given(st.lists(st.tuples(st.text(), st.integers(0, 4)), max_size=30), st.integers(1500, 9000))
def test_any_text_stays_in_any_budget_and_reloads(rows, budget):
    model = Braid(budget=budget, schema=TEXT)
    for note, label in rows:
        model.learn_one({"note": note}, label)
        assert sum(model.predict_proba_one({"note": note}).values()) == pytest.approx(1)
    assert model.resource_usage().peak_bytes <= budget
    assert pickle.loads(pickle.dumps(model)).state_bytes() == model.state_bytes()


def test_a_note_of_unknown_words_is_novel():
    model = Braid()
    model.learn_many(*notes(1000))
    known = model.novelty_many(notes(200, seed=1)[0])
    strange = model.novelty_one(
        {"note": "quo usque tandem abutere patientia nostra quam diu etiam furor iste tuus"}
    )
    assert np.quantile(known, 0.9) < 0.5 < strange


def test_thousands_of_categories_stay_apart():
    draw = np.random.default_rng(4)
    labels, users = draw.integers(3, size=3000), draw.integers(3000, size=40_000)
    rows = [{"user": f"user-{each}", "noise": draw.random()} for each in users]
    model = Braid()
    model.learn_many(rows[:36_000], labels[users[:36_000]])
    assert accuracy(model, rows[36_000:], labels[users[36_000:]]) > 0.95


@pytest.mark.parametrize("step", ["BagOfWords", "OneHotEncoder"])
def test_keys_from_a_river_pipeline_are_learned(step):
    if step == "BagOfWords":
        first = pytest.importorskip("river.feature_extraction").BagOfWords(on="note")
        rows, labels = notes(1500)
    else:
        first = pytest.importorskip("river.preprocessing").OneHotEncoder(drop_zeros=True)
        users = np.random.default_rng(1).integers(150, size=1500).tolist()
        rows, labels = [{"user": f"u{each}"} for each in users], [each % 3 for each in users]
    pipeline = first | as_river(Braid())
    for row, label in zip(rows[:1200], labels, strict=False):
        pipeline.learn_one(row, label)
    assert np.mean(np.array(list(map(pipeline.predict_one, rows[1200:]))) == labels[1200:]) > 0.88


def test_late_numbers_in_river_are_still_features():
    pytest.importorskip("river")
    model, pairs = as_river(Braid()), np.random.default_rng(1).normal(size=(2000, 2)).tolist()
    model.learn_one({"first": 1}, True)
    for u, v in pairs[:1500]:
        model.learn_one({"first": 1, "u": u, "v": v}, u * v > 0)
    right = [
        model.predict_one({"first": 1, "u": u, "v": v}) == (u * v > 0) for u, v in pairs[1500:]
    ]
    assert np.mean(right) > 0.9


def test_free_text_is_read_as_words_unasked_and_short_text_when_asked(rillet):
    rows, labels = notes(1500)
    lines = [
        f"{row['note']},Main Street {n % 4},{y}"
        for n, (row, y) in enumerate(zip(rows, labels, strict=True))
    ]
    done = rillet("learn", write("f.csv", "note,street,y", *lines), "--model", "m")
    assert "1 text (note)" in done.err
    assert [each.kind for each in load("m").schema.features] == ["text", "nominal"]
    rows, labels = notes(500, seed=1)
    assert accuracy(load("m"), rows, list(map(str, labels))) > 0.88

    rillet("learn", "f.csv", "--model", "other", "--text", "street", "--nominal", "note")
    assert [each.kind for each in load("other").schema.features] == ["nominal", "text"]


@pytest.mark.filterwarnings("default")
def test_another_learner_says_that_it_cannot_read_words(rillet):
    rows, labels = notes(200)
    write("f.csv", "note,y", *(f"{row['note']},{y}" for row, y in zip(rows, labels, strict=True)))
    for command in (("evaluate",), ("learn", "--model", "m")):
        assert "Only braid reads words" in rillet(*command, "f.csv", "--learner", "ht").err


@pytest.mark.parametrize("options", [[], ["--target", "y"]])
def test_a_bag_of_words_in_json_lines_is_learned_though_no_key_is_common(rillet, options):
    rows, labels = notes(3000)
    bags = [{f"{word}{n % 3}": 1 for word in row["note"].split()} for n, row in enumerate(rows)]
    write_events("f.jsonl", [bag | {"y": y} for bag, y in zip(bags, labels, strict=True)])
    assert rillet("evaluate", "f.jsonl", *options, "--json").json["runs"][0]["accuracy"] > 0.75


def test_a_schema_file_may_have_both_spare_features_and_other_keys(rillet):
    schema = '{"features": {"a": "numeric"}, "spare_features": 2, "other_keys": true}'
    rows = [{"a": 1, f"k{n % 30}": 1, "y": n % 30 % 4} for n in range(1500)]
    options = ("--model", "m", "--target", "y", "--schema", write("schema.json", schema))
    rillet("learn", write_events("f.jsonl", rows), *options)
    assert accuracy(load("m"), rows[:30], [row.pop("y") for row in rows[:30]]) == 1


def moments(count):
    start = datetime(2026, 1, 5, tzinfo=UTC)
    return [start + timedelta(minutes=37 * number) for number in range(count)]


@pytest.mark.parametrize("learner", [Braid, HoeffdingTree, BraidRegressor])
def test_the_hour_and_weekday_of_a_date_are_learned_for_later_weeks(learner):
    rows = [{"at": each.isoformat()} for each in moments(6000)]
    is_open = np.array([8 <= each.hour < 18 and each.weekday() < 5 for each in moments(6000)], int)
    model = learner()
    model.learn_many(rows[:5000], is_open[:5000])
    assert np.mean(np.round(model.predict_many(rows[5000:]).astype(float)) == is_open[5000:]) > 0.9


def test_a_date_that_is_declared_numeric_is_only_its_seconds_and_a_detector_ignores_it():
    rows = [
        {"at": each.isoformat(), "x": 1 + number % 3} for number, each in enumerate(moments(300))
    ]
    seconds = [row | {"at": at.timestamp()} for row, at in zip(rows, moments(300), strict=True)]
    schema = Schema({"at": "numeric", "x": "numeric"})
    one, other = Braid(schema=schema), Braid(schema=schema)
    one.learn_many(rows, [row["x"] for row in rows])
    other.learn_many(seconds, [row["x"] for row in rows])
    assert one.state_bytes() == other.state_bytes()
    detector = AnomalyDetector()
    detector.learn_many(rows)
    assert list(detector.explain_one(rows[0])) == ["at", "x"]


@given(st.datetimes(timezones=st.just(UTC)))
def test_hours_and_weekdays_are_those_of_the_calendar(moment):
    moment = moment.replace(microsecond=0)
    assert date_parts(moment.timestamp()) == (moment.hour, moment.weekday())


@pytest.mark.parametrize("method", ["predict_one", "predict_many"])
def test_a_mistyped_feature_is_named_and_another_key_is_not(method):
    def predict(**row):
        getattr(model, method)(row if method == "predict_one" else [row])

    (model := Braid(budget="8KiB")).learn_one({"current": 0.8, "probe1": 2.0, "red": 1}, "idle")
    predict(current=0.8, probe2=2.0, reds=1)
    predict(current=0.8, currents=0.9, probe1=2.0, red=1)
    with pytest.warns(UserWarning, match="no feature 'curent', and the row lacks 'current'"):
        predict(curent=0.8, probe1=2.0, red=1)

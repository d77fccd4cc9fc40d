import pickle
import random

import pytest

from rillet import (
    AdaptiveRandomForest,
    Braid,
    BudgetError,
    HoeffdingTree,
    NaiveBayes,
    RilletWarning,
    Schema,
    StreamError,
    load,
    open_stream,
)
from rillet.compat import as_river
from rillet.learners.registry import LEARNERS

pytest.importorskip("river")

from river import checks, evaluate, metrics, preprocessing, utils


@pytest.fixture(scope="module")
def rows():
    return list(open_stream("agr-abrupt", max_rows=600))


@pytest.mark.slow
@pytest.mark.parametrize("learner", [Braid, HoeffdingTree, AdaptiveRandomForest])
def test_rivers_checks_pass(learner):
    classifier = as_river(learner())
    assert not classifier._unit_test_skips()
    random.seed(1)
    checks.check_estimator(classifier)  # Its data sets come with River.


@pytest.mark.parametrize("learner", LEARNERS.values())
def test_it_predicts_as_the_bare_model_whatever_the_order_of_keys(learner, rows):
    classifier, bare = as_river(learner(), spare_features=0), learner()
    draw = random.Random(1)
    for number, (x, y) in enumerate(rows):
        shuffled, x = dict(draw.sample(list(x.items()), len(x))), dict(sorted(x.items()))
        assert classifier.predict_one(shuffled) == bare.predict_one(x)
        assert classifier.predict_proba_one(shuffled) == bare.predict_proba_one(x)
        classifier.learn_one(shuffled, y, w=number % 3)
        bare.learn_one(x, y, number % 3)
    assert classifier.model.state_bytes() == bare.state_bytes()


def test_a_key_that_comes_late_is_learned_even_after_an_empty_first_row():
    classifier = as_river(NaiveBayes())
    classifier.learn_one({}, "low")
    for value in range(100):
        classifier.learn_one({"late": value} if value % 5 else {}, "low" if value < 50 else "high")
    assert [classifier.predict_one({"late": value}) for value in (10, 90)] == ["low", "high"]


def test_a_late_key_with_text_or_without_a_slot_is_ignored_with_one_warning():
    classifier, plain = (as_river(NaiveBayes(), spare_features=2) for _ in range(2))
    for row in ({"a": 1}, {"a": 2}, {"a": 3, "b": 1}, {"a": 4, "c": 1}):
        plain.learn_one(row, row["a"] % 2)
    classifier.learn_one({"a": 1}, 1)
    with pytest.warns(RilletWarning, match="'tint' came after the first row"):
        classifier.learn_one({"a": 2, "tint": "red"}, 0)
    classifier.learn_one({"a": 3, "b": 1, "tint": "red"}, 1)
    with pytest.warns(RilletWarning, match="no feature 'd'"):
        classifier.learn_one({"a": 4, "d": 1, "c": 1}, 0)
    assert classifier.model.state_bytes() == plain.model.state_bytes()
    with pytest.raises(StreamError, match="'a' is numeric"):
        classifier.learn_one({"a": "red"}, 0)


def test_a_budget_too_small_for_the_spare_slots_says_so():
    with pytest.raises(BudgetError, match="A lower spare_features"):
        as_river(NaiveBayes(budget="2KiB"), spare_features=1000).learn_one({"a": 1}, 0)


def test_a_pipeline_is_scored_weighted_and_measured():
    rows = list(open_stream("sea", max_rows=500))
    model = Braid(budget="64KiB")
    pipeline = preprocessing.StandardScaler() | as_river(model)
    weighted = [(x, y, {"w": float(number % 5 > 0)}) for number, (x, y) in enumerate(rows)]
    assert evaluate.progressive_val_score(weighted, pipeline, metrics.Accuracy()).get() > 0.75
    assert model.rows_learned == 400
    assert pipeline._raw_memory_usage > model.resource_usage().used_bytes


def test_a_grid_names_the_budget_and_the_learners_options():
    grid = {"budget": ["16KiB", "32KiB"], "n_trees": [2, 3]}
    found = utils.expand_param_grid(as_river(AdaptiveRandomForest(seed=7)), grid)
    assert {(each.budget, each.model.options["n_trees"], each.model.seed) for each in found} == {
        (size, trees, 7) for size in (16384, 32768) for trees in (2, 3)
    }


def test_a_trained_model_goes_on_and_its_clone_starts_afresh(rows, tmp_path):
    model = HoeffdingTree(grace_period=20, schema=Schema(["age", "salary"]))
    for x, y in rows:
        model.learn_one({"age": x["age"], "salary": x["salary"]}, y)
    classifier = as_river(model)
    classifier.learn_one({"age": 30}, rows[0][1])
    classifier.mutate({"budget": "8KiB"})
    classifier.model.save(tmp_path / "m.rillet")
    assert load(tmp_path / "m.rillet").rows_learned == model.rows_learned == 601
    fresh = classifier.clone().model
    assert (fresh.rows_learned, fresh.options, fresh.schema) == (0, model.options, model.schema)
    assert fresh.resource_usage().budget_bytes == 8192


def test_a_pickle_goes_on_as_the_original(rows):
    classifier = as_river(Braid(budget="16KiB"))
    for x, y in rows[:300]:
        classifier.learn_one(x, y)
    copy = pickle.loads(pickle.dumps(classifier))
    for x, y in rows[300:]:
        classifier.learn_one(x, y)
        copy.learn_one(x, y)
    assert copy.model.state_bytes() == classifier.model.state_bytes()

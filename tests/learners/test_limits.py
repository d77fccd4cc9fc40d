import numpy as np
import pytest

import rillet
from rillet.learners.registry import LEARNERS


@pytest.mark.slow
@pytest.mark.parametrize("learner", LEARNERS.values())
def test_ten_thousand_features(learner):
    y = np.arange(200) % 2
    X = np.random.default_rng(1).normal(y[:, None], 1, (200, 10_000))
    # Among equal features a tree waits for a tie, and boosted ones have no naive Bayes meanwhile.
    options = {"tie_threshold": 1} if learner is rillet.StreamingBoostedTrees else {}
    model = learner(budget="4MiB", **options)
    assert np.mean(model.test_then_train(X, y) == y) > 0.8


@pytest.mark.slow
@pytest.mark.parametrize("learner", LEARNERS.values())
def test_a_thousand_classes(learner):
    # Shrubs takes milliseconds for such a row, and needs no more than its window.
    y = np.arange(2000 if learner is rillet.ShrubEnsemble else 8000) % 1000
    X, least = np.random.default_rng(1).normal(y[:, None], 0.1, (len(y), 2)), 20 / 1000
    if learner is rillet.Braid:
        # A byte cannot tell 1,000 levels of one column apart, so each digit has its own.
        X, least = np.random.default_rng(1).normal(y[:, None] // [1, 10, 100] % 10, 0.1), 0.95
    if learner is rillet.StreamingBoostedTrees:
        # Its leaves name one class each, and only a few hundred fit, so ten classes go on.
        y = np.r_[:1000, np.arange(3000) % 10 * 100]
        X, least = np.random.default_rng(1).normal(y[:, None], 0.1, (len(y), 2)), 0.4
    model = learner(budget="1MiB")
    hits = model.test_then_train(X, y) == y
    assert model.classes == list(range(1000))
    assert hits[-1000:].mean() > least


def test_the_largest_budget_is_not_taken_up_front():
    model = rillet.HoeffdingTree(budget="2GiB")
    model.learn_one([1.0], "a")
    assert model.resource_usage().peak_bytes < 2000


def test_too_many_features_are_refused():
    with pytest.raises(rillet.StreamError, match="32,768"):
        rillet.NaiveBayes().learn_many(np.zeros((1, 32_769)), [0])


def test_classes_past_the_limit_are_counted():
    model = rillet.NaiveBayes(budget=None)
    model.learn_many(np.zeros((4100, 1)), np.arange(4100))
    assert (len(model.classes), model.rows_refused) == (4096, 4)


@pytest.mark.slow
def test_an_unbounded_model_stops_at_the_largest_budget():
    # With this many trees, the minimum alone passes 2 GiB after a few classes.
    model = rillet.AdaptiveRandomForest(budget=None, n_trees=4096, lambda_param=0.1)
    model.learn_one(np.zeros(4000), 0)
    with pytest.raises(rillet.BudgetError, match="Give it a budget"):
        model.learn_many(np.zeros((40, 4000)), np.arange(40))
    assert model.resource_usage().peak_bytes <= 2**31
    assert model.predict_one(np.zeros(4000)) in model.classes


@pytest.mark.parametrize(
    "model",
    [
        rillet.StreamingBoostedTrees(n_trees=3, step_size=0.5),
        rillet.AdaptiveRandomForest(n_trees=3, max_features=1.0),
        rillet.StreamingRandomPatches(n_trees=3, max_features=1.0),
    ],
    ids=lambda model: model.name,
)
def test_one_heavy_row_does_not_stop_the_splits_for_good(model):
    X = np.random.default_rng(1).normal(size=(1_000_000, 2))
    y, weights = (X[:, 0] > 0) ^ (X[:, 1] > 0.5), np.ones(len(X))
    weights[10] = 1e9
    model.learn_many(X, y, weights)
    assert np.mean(model.predict_many(X[:2000]) == y[:2000]) > 0.95

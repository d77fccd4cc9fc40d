"""What sets each tree and forest apart from the Hoeffding tree."""

import numpy as np
import pytest
from awkward import accuracy

import rillet


def by_majority(learner, **options):
    return learner(budget=None, leaf_prediction="majority", **options)


def handover(rows=60_000):
    """The first feature decides for 20,000 rows, and then the second."""
    X = np.random.default_rng(0).random((rows, 4))
    return X, np.where(np.arange(rows) < 20_000, X[:, 0], X[:, 1]) > 0.5


def test_an_alternate_takes_over_soon_after_a_drift():
    X, y = handover(24_000)
    adaptive, plain = (
        accuracy(by_majority(learner), X, y, last=2000)
        for learner in (rillet.HoeffdingAdaptiveTree, rillet.HoeffdingTree)
    )
    assert adaptive > 0.97 > 0.6 > plain


@pytest.mark.parametrize("budget", ["128KiB", None])
@pytest.mark.parametrize("learner", [rillet.ExtremelyFastAdaptiveTree, rillet.ConceptAdaptingTree])
def test_it_recovers_from_an_abrupt_drift_sooner_than_the_hoeffding_tree(learner, budget):
    X = np.random.default_rng(0).random((300_000, 4))
    y = (X[:, 0] > X[:, 1]) ^ (np.arange(len(X)) >= 150_000)

    def thousands_of_rows_to_recover(model):
        hits = (model.test_then_train(X, y) == y)[150_000:].reshape(-1, 1000).mean(axis=1)
        return np.argmax(np.append(hits > 0.9, True))

    adaptive, plain = (
        thousands_of_rows_to_recover(each(budget=budget))
        for each in (learner, rillet.HoeffdingTree)
    )
    assert adaptive < plain / 1.5


@pytest.mark.parametrize(
    "learner", [rillet.ExtremelyFastTree, rillet.PlasticTree, rillet.ExtremelyFastAdaptiveTree]
)
def test_an_eager_tree_does_not_wait_to_choose_between_equal_features(learner):
    y = np.random.default_rng(0).integers(0, 2, 1000)
    rows = [{"a": "xy"[label], "b": "xy"[label]} for label in y]
    assert accuracy(by_majority(learner), rows, y, last=800) == 1
    assert accuracy(by_majority(rillet.HoeffdingTree), rows, y, last=800) < 0.6


def test_a_review_discards_the_subtree_of_an_outdated_test():
    reviewed, unreviewed = (
        by_majority(rillet.ExtremelyFastTree, reevaluation_period=period) for period in (200, 10**7)
    )
    for model in (reviewed, unreviewed):
        assert accuracy(model, *handover(), last=2000) > 0.98
    assert reviewed.resource_usage().used_bytes < unreviewed.resource_usage().used_bytes / 2


def test_restructuring_keeps_what_regrowing_must_learn_again():
    # The rule stays the same, but its first feature stops being the most telling.
    random = np.random.default_rng(0)
    X = random.random((70_000, 4)) < 0.5
    X[10_000:, 0] = random.random(60_000) < 0.97
    y = np.where(X[:, 0], X[:, 1] | X[:, 2], X[:, 1] & X[:, 3])
    schema = rillet.Schema({f"x{j}": [0, 1] for j in range(4)})
    kept, regrown = (
        accuracy(by_majority(learner, schema=schema), X.astype(int), y, last=60_000)
        for learner in (rillet.PlasticTree, rillet.ExtremelyFastTree)
    )
    assert kept == 1 > regrown


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_max_depth_bounds_the_leaves(depth):
    X = np.random.default_rng(1).random((60_000, 3))
    y = np.where(np.arange(len(X)) < 15_000, X[:, 0], X[:, 1]) > X[:, 2]
    model = by_majority(rillet.PlasticTree, max_depth=depth)
    model.learn_many(X, y)
    assert 2 ** (depth - 1) < len(np.unique(model.predict_proba_many(X)[:, 0])) <= 2**depth


@pytest.mark.parametrize(("max_features", "seen"), [(1, 1), (0.1, 2), (0.6, 3)])
def test_a_tree_of_patches_sees_only_its_own_features(max_features, seen):
    X = np.random.default_rng(2).random((5000, 5))
    model = rillet.StreamingRandomPatches(n_trees=1, max_features=max_features)
    model.learn_many(X, X.sum(axis=1) > 2.5)
    usual = model.predict_proba_many(X)
    mirrored = (np.where(np.arange(5) == j, 1 - X, X) for j in range(5))
    assert sum(not np.array_equal(model.predict_proba_many(M), usual) for M in mirrored) == seen


TREES = [
    rillet.HoeffdingTree,
    rillet.HoeffdingAdaptiveTree,
    rillet.ExtremelyFastTree,
    rillet.PlasticTree,
    rillet.GreenHoeffdingTree,
    rillet.ExtremelyFastAdaptiveTree,
]


@pytest.mark.parametrize("learner", TREES)
def test_a_time_column_grows_no_endless_chain(learner):
    random = np.random.default_rng(3)
    time = np.arange(120_000)
    X = np.column_stack([time, random.random(len(time))])
    y = (time // 700 % 2) ^ (random.random(len(time)) < 0.05)
    model = learner(budget=None)
    model.learn_many(X[:60_000], y[:60_000])
    halfway = model.resource_usage().used_bytes
    assert accuracy(model, X[60_000:], y[60_000:]) > 0.8
    assert model.resource_usage().used_bytes < 1.3 * halfway + 2000


@pytest.mark.parametrize("learner", TREES)
def test_a_wide_column_is_not_forgotten_at_each_split(learner):
    random = np.random.default_rng(4)
    codes = random.integers(0, 200, (30_000, 3))
    y = random.integers(0, 2, 200)[codes[:, 0]]
    schema = rillet.Schema({f"x{j}": range(200) for j in range(3)})
    assert accuracy(learner(schema=schema), codes, y, last=25_000) > 0.98


@pytest.mark.parametrize("learner", TREES)
def test_the_rest_of_a_column_forgets_the_rows_that_left(learner):
    random = np.random.default_rng(0)
    kinds = random.integers(0, 12, 40_000)
    X = np.column_stack([kinds, random.normal(3 * (kinds == 0))])
    model = by_majority(learner, schema=rillet.Schema({"kind": range(12), "amount": "numeric"}))
    model.learn_many(X, kinds == 0)
    assert len(np.unique(model.predict_proba_many(X), axis=0)) == 2

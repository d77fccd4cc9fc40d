"""The forest of random projections, on rows that are wide enough to be compressed."""

import numpy as np
import pytest
from awkward import Case, accuracy, hasty

import rillet
from rillet.learners.anatomy import describe_model


def wide_blobs(rows, features=40, seed=0):
    y = np.random.default_rng(seed).integers(0, 2, rows)
    return np.random.default_rng(seed).normal(1.5 * y[:, None], 1, (rows, features)), y


def test_leaves_do_not_grow_with_the_features():
    def leaf_bytes(learner, features):
        model = learner(budget=None, n_trees=5, max_features=1.0, grace_period=10**7)
        model.learn_many(*wide_blobs(50, features))
        parts = describe_model(model)["parts"]
        return parts["leaves"] + parts["statistics"]

    compressed, plain = (
        [leaf_bytes(learner, features) for features in (20, 200, 2000)]
        for learner in (rillet.CompressedRandomForest, rillet.AdaptiveRandomForest)
    )
    assert compressed[0] == compressed[1] == compressed[2] < plain[0] < plain[2] / 50


def test_a_narrow_row_is_left_as_it_is():
    X, y = wide_blobs(3000, features=8)
    compressed = rillet.CompressedRandomForest(budget=None)
    options = compressed.options | {"n_trees": 10}
    del options["n_components"]
    plain = rillet.AdaptiveRandomForest(budget=None, **options)
    assert compressed.test_then_train(X, y).tolist() == plain.test_then_train(X, y).tolist()


@pytest.mark.parametrize("components", [3, 10, 37])
def test_every_feature_reaches_the_trees(components):
    for feature in range(0, 40, 3):
        X, y = wide_blobs(600)
        X[:, np.arange(40) != feature] = 7
        X[:, feature] += 9 * y
        assert accuracy(rillet.CompressedRandomForest(n_components=components), X, y) > 0.98


def test_units_and_offsets_do_not_matter():
    X, y = wide_blobs(3000)
    plain = accuracy(rillet.CompressedRandomForest(), X, y)
    rescaled = (X + np.arange(40) ** 3) * np.logspace(-20, 25, 40)
    assert accuracy(rillet.CompressedRandomForest(), rescaled, y) > plain - 0.01 > 0.96


@pytest.mark.parametrize("row", [0, 1, 300])
@pytest.mark.parametrize("value", [1e30, 1e4, np.nan])
def test_a_row_of_bad_values_does_no_lasting_harm(row, value):
    X, y = wide_blobs(3000)
    X[row] = value
    assert accuracy(rillet.CompressedRandomForest(), X, y, last=2000) > 0.97


def test_a_new_unit_is_followed():
    X, y = wide_blobs(9000)
    X[5000:] *= 1000
    assert accuracy(rillet.CompressedRandomForest(), X, y, last=2000) > 0.97


def test_categories_are_not_taken_for_numbers():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 4000)
    codes = 2 * random.integers(0, 3, (4000, 12)) + y[:, None]
    schema = rillet.Schema({f"x{j}": range(6) for j in range(12)})
    assert accuracy(rillet.CompressedRandomForest(schema=schema), codes, y, last=2000) > 0.97


def test_predicting_first_changes_nothing_when_a_column_opens():
    case = Case(numeric=9, nominal=3, junk=0.3)
    rows, labels, _ = case.generate()
    tested, taught = (hasty(rillet.CompressedRandomForest, case, 5000) for _ in range(2))
    tested.test_then_train(rows, labels)
    taught.learn_many(rows, labels)
    assert tested.state_bytes() == taught.state_bytes()

"""What a model that has long been full can still do."""

import numpy as np
import pytest
from awkward import accuracy

import rillet
from rillet.learners.registry import LEARNERS

TREES = ["ht", "hat", "efdt", "plastic", "gaht", "efhat"]
GROWING = [*TREES, "arf", "srp", "cs-arf", "sgbt"]


def wave(rows, seed, along, across):
    """A curved boundary, which takes many tests."""
    X = np.random.default_rng(seed).random((rows, 6))
    return X, X[:, across] > 0.5 + 0.3 * np.sin(9 * X[:, along])


@pytest.mark.parametrize("name", [*GROWING, "svfdt"])
def test_a_late_drift_to_other_features_is_followed(name):
    model = LEARNERS[name](budget="6KiB" if name in (*TREES, "svfdt") else "16KiB")
    before = accuracy(model, *wave(300_000, 1, 0, 1), last=20_000)
    assert model.exhausted_at_row < 50_000
    assert accuracy(model, *wave(60_000, 2, 2, 3), last=20_000) > before - 0.04 > 0.8


def test_a_tree_that_shares_its_budget_with_a_window_follows_it_too():
    model = rillet.ConceptAdaptingTree(budget="6KiB")
    assert accuracy(model, *wave(100_000, 1, 0, 1), last=20_000) > 0.8
    assert model.exhausted_at_row < 50_000
    assert accuracy(model, *wave(5000, 2, 2, 3), last=3000) > 0.78


@pytest.mark.parametrize("name", GROWING)
def test_shedding_does_not_grow_more_frequent(name):
    model = LEARNERS[name](budget="8KiB")
    sheddings = []
    for seed in range(4):
        sheddings.append(rillet.evaluate(model, wave(60_000, seed, 0, 1)).budget_events)
    assert 0 < sheddings[-1] < min(2 * sheddings[1], 60_000 / 25)


@pytest.mark.parametrize("name", GROWING)
def test_a_model_grows_back_after_a_lean_spell(name):
    model = LEARNERS[name](budget="128KiB")
    states = []
    for seed, budget in enumerate(["128KiB", "4KiB", "128KiB"]):
        model.set_budget(budget)
        score = accuracy(model, *wave(40_000, seed, 0, 1), last=10_000)
        states.append((score, model.resource_usage().used_bytes, model.options.get("n_trees")))
    first, lean, last = states
    assert lean[0] > 0.7
    assert last[0] > first[0] - 0.02
    assert last[1] > 2 * lean[1]
    assert last[2] == first[2]


@pytest.mark.parametrize("name", TREES)
def test_a_good_leaf_is_not_split_into_two_that_cannot_observe(name):
    random = np.random.default_rng(0)
    y = random.integers(0, 30, 60_000)
    model = LEARNERS[name](budget="8KiB")
    for _ in ("before a drift", "after it"):
        X = random.normal(0, 2, (30, 10))[y] + random.normal(size=(len(y), 10))
        assert accuracy(model, X, y, last=30_000) > 0.9


@pytest.mark.parametrize("feature", range(0, 40, 5))
def test_a_small_forest_of_patches_finds_the_one_useful_feature(feature):
    X = np.random.default_rng(feature).random((20_000, 40))
    model = rillet.StreamingRandomPatches(budget="8KiB")
    assert accuracy(model, X, X[:, feature] > 0.5, last=5000) > 0.95

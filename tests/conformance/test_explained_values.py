"""A far value that a class explains is data, and one that none explains still does no harm."""

import numpy as np
import pytest

import rillet
from rillet.learners.registry import LEARNERS

# The others are built to forget a class that is absent, or wait for more rows than these.
REMEMBERING = ("braid", "naive-bayes", "ht")

# `shrubs` keeps only the latest rows, and `sgbt` takes small steps.
FORGETS_RARE_CLASSES = ("shrubs", "sgbt")

SPIKES = {
    "alike": lambda random, count: random.normal(3000, 200, count),
    "the same": lambda random, count: np.full(count, 4095.0),
    "negative": lambda random, count: -1e9 * random.uniform(1, 2, count),
    "beyond any scale": lambda random, count: 1e30 * random.uniform(1, 2, count),
    "of any size": lambda random, count: 10 ** random.uniform(2.5, 9, count),
    "of either sign": lambda random, count: random.choice([-2e4, 2e4], count),
}


@pytest.fixture(params=REMEMBERING)
def remembering(request):
    return LEARNERS[request.param]


@pytest.fixture(params=sorted(LEARNERS.keys() - FORGETS_RARE_CLASSES))
def finder(request):
    return LEARNERS[request.param]


def levels(labels, gap, noise, seed):
    return (gap * labels + np.random.default_rng(seed).normal(0, noise, len(labels)))[:, None]


def with_faults(rows, every, spikes, seed=0):
    """Two common classes that a tree needs many leaves for, and a fault marked in column 0."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 3))
    y = ((X[:, 1] > 0) ^ (X[:, 2] > 0.5)).astype(int)
    faults = np.arange(every - 1, rows, every)
    X[faults, 0], y[faults] = spikes(random, len(faults)), 2
    return X, y, faults


@pytest.mark.parametrize("rows", [8, 11, 30])
@pytest.mark.parametrize("gap", [10, -1e3, 1e6])
def test_classes_taught_in_turn_keep_their_levels(remembering, rows, gap):
    y = np.repeat(np.arange(4), rows)
    for seed, noise in enumerate([0, 1e-8, 1e-3, 0.03, 0.5]):
        model = remembering()
        model.learn_many(levels(y, gap, noise, seed), y)
        assert model.predict_many(levels(y, gap, noise, seed + 9)).tolist() == y.tolist(), noise


@pytest.mark.parametrize("classes", [None, list(range(40))])
def test_many_classes_keep_their_levels(classes):
    y = np.repeat(np.arange(40), 8)
    model = rillet.NaiveBayes(schema=rillet.Schema(1, classes=classes))
    model.learn_many(levels(y, 1000, 1, 0), y)
    assert model.predict_many(levels(y, 1000, 1, 1)).tolist() == y.tolist()


@pytest.mark.parametrize("rows", [40, 3000])
def test_a_quiet_class_is_no_new_unit(rows):
    y = np.repeat([0, 1], rows)
    X = np.random.default_rng(0).normal(np.where(y, 0, 6), np.where(y, 1e-4, 1))[:, None]
    model = rillet.NaiveBayes()
    model.learn_many(X, y)
    assert np.mean(model.predict_many(X) == y) > 0.99


@pytest.mark.parametrize("spikes", SPIKES)
def test_rare_spikes_that_mark_a_fault_are_learned(finder, spikes):
    X, y, faults = with_faults(8000, 400, SPIKES[spikes])
    alarms = finder(budget="16KiB").test_then_train(X, y) == 2
    assert alarms[faults].sum() >= len(faults) - 5
    assert alarms.sum() - alarms[faults].sum() <= 5


@pytest.mark.parametrize("name", ["ht", "arf", "srp"])
def test_a_full_model_keeps_a_very_rare_spike(name):
    X, y, faults = with_faults(120_000, 15_000, SPIKES["alike"])
    model = LEARNERS[name](budget="4KiB")
    assert (model.test_then_train(X, y)[faults[2:]] == 2).all()
    assert model.exhausted_at_row < faults[2]


@pytest.mark.parametrize("model", [rillet.HoeffdingTree, rillet.AdaptiveRandomForest])
def test_a_spike_within_reach_earns_a_test(model):
    X, y, faults = with_faults(30_000, 1000, lambda random, count: random.normal(20, 1, count))
    assert (model().test_then_train(X, y // 2)[faults[4:]] == 1).all()


def test_a_spike_is_learned_among_many_classes():
    X, y, faults = with_faults(8000, 400, SPIKES["alike"])
    y = np.where(y == 2, 30, np.random.default_rng(1).integers(0, 30, len(y)))
    assert (rillet.HoeffdingTree().test_then_train(X, y)[faults[3:]] == 30).all()


def test_a_spike_adds_no_test_beyond_the_depth_that_was_given():
    X, y, _ = with_faults(12_000, 4000, SPIKES["alike"])
    X[:, 1] += 4 * y
    model = rillet.PlasticTree(max_depth=1)
    model.learn_many(X, y)
    assert model.predict_many(np.array([[0, -1, 0], [3000, -1, 0]])).tolist() == [0, 0]


@pytest.mark.parametrize("wild", [500, -1e9])
def test_a_wild_value_does_no_harm_in_a_column_of_spikes(finder, wild):
    X, y, _ = with_faults(4000, 400, SPIKES["alike"])
    X[:, 0] += 6 * (y == 1)
    X[np.flatnonzero(y == 0)[800], 0] = wild
    assert np.mean((finder().test_then_train(X, y) == y)[2500:]) > 0.98


@pytest.mark.parametrize("length", [1, 7, 40])
def test_error_codes_amid_long_runs_of_one_class_are_not_learned(length):
    y = np.arange(3000) // 150 % 3
    X = levels(y, 8, 1, 0)
    for start in range(20, 1500, 97):
        spoiled = X.copy()
        spoiled[start : start + length] = 1e20
        model = rillet.NaiveBayes()
        model.learn_many(spoiled, y)
        assert np.mean(model.predict_many(X) == y) > 0.99, start

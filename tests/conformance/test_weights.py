"""Weights are heeded, and one bad weight or a burst of bad labels does no lasting harm."""

import numpy as np
import pytest
from awkward import accuracy, two_blobs

import rillet
from rillet.learners.registry import LEARNERS

# A window holds too few rows of a rare class, and `sgbt` takes small steps.
FORGETS_RARE_CLASSES = ("shrubs", "cvfdt", "sgbt")

# These split more often, and each new leaf needs a few rows of the rare class.
EAGER = ("efdt", "efhat", "plastic")


def rare_class(rows, share, distance, seed=0):
    """The classes are `distance` apart in each of two features."""
    random = np.random.default_rng(seed)
    y = (random.random(rows) < share).astype(int)
    X = random.normal(size=(rows, 3))
    X[:, :2] += distance * y[:, None]
    return X, y


def recalls(predicted, y):
    return [np.mean(predicted[y == label] == label) for label in (0, 1)]


@pytest.mark.parametrize("name", sorted(LEARNERS.keys() - FORGETS_RARE_CLASSES))
@pytest.mark.parametrize("light", [1, 0.05])
def test_a_rare_class_is_found_as_often_as_its_weight_asks(name, light):
    X, y = rare_class(30_000, 0.004, 1.7)
    predicted = LEARNERS[name](budget="32KiB").test_then_train(X, y, np.where(y, 250, 1) * light)
    # The best rule gets 88% of each class.
    assert min(recalls(predicted[5000:], y[5000:])) > (0.7 if name in EAGER else 0.75)


def test_boosted_trees_heed_the_weight_of_a_rare_class():
    X, y = rare_class(30_000, 0.004, 1.7)
    predicted = rillet.StreamingBoostedTrees().test_then_train(X, y, np.where(y, 250, 1))
    assert min(recalls(predicted[5000:], y[5000:])) > 0.5


@pytest.mark.parametrize("row", [0, 1, 700])
@pytest.mark.parametrize("wrong", [False, True])
def test_one_huge_weight_costs_under_a_point(classifier, row, wrong):
    X, y = two_blobs(2000)
    clean = accuracy(classifier(), X, y, last=1000)
    taught, weights = y.copy(), np.ones(len(y))
    taught[row], weights[row] = y[row] ^ wrong, 1e9
    assert np.mean((classifier().test_then_train(X, taught, weights) == y)[1000:]) > clean - 0.01


@pytest.mark.parametrize("name", ["ht", "efdt", "arf", "srp", "sgbt"])
def test_one_huge_weight_holds_no_split_back(name):
    X = np.random.default_rng(1).normal(size=(12_000, 2))
    y, weights = ((X[:, 0] > 0) ^ (X[:, 1] > 0.5)).astype(int), np.ones(len(X))
    weights[10] = 1e9
    predicted = LEARNERS[name](budget="32KiB").test_then_train(X, y, weights)
    clean = accuracy(LEARNERS[name](budget="32KiB"), X, y, last=3000)
    assert np.mean((predicted == y)[-3000:]) > clean - 0.02 > 0.8


@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_weights_may_have_any_unit(unit):
    X, y = two_blobs(2000)
    weights = np.where(y, 3.0, 1.0)
    plain, scaled = rillet.NaiveBayes(), rillet.NaiveBayes()
    plain.learn_many(X, y, weights)
    scaled.learn_many(X, y, weights * unit)
    assert scaled.predict_proba_many(X) == pytest.approx(plain.predict_proba_many(X), abs=0.02)


def test_a_burst_of_flipped_labels_is_undone_within_500_rows(classifier):
    X, y = rare_class(6700, 0.05, 4)
    taught = y[:3700].copy()
    taught[3000:3200] ^= 1
    model = classifier()
    model.learn_many(X[:3700], taught)
    common, rare = recalls(model.predict_many(X[3700:]), y[3700:])
    assert common > 0.98
    assert rare > 0.85

"""The learners beside scikit-learn, plain formulas and MOA's recorded results."""

import math

import numpy as np
import pytest
from sklearn.naive_bayes import CategoricalNB, GaussianNB

import rillet
from rillet.learners.registry import LEARNERS

pytestmark = pytest.mark.slow


def test_gaussian_naive_bayes_matches_scikit_learn():
    random = np.random.default_rng(1)
    y = random.choice(3, 5000, p=[0.6, 0.3, 0.1])
    X = random.normal(y[:, None] / 2, 1 + y[:, None], (5000, 11)) * np.logspace(-3, 6, 11)
    weights = random.uniform(0.5, 3, 5000)
    model = rillet.NaiveBayes(schema=rillet.Schema(11, classes=[0, 1, 2]))
    model.learn_many(X, y, weights)
    expected = GaussianNB(var_smoothing=0).fit(X, y, weights).predict_proba(X[:500])
    assert model.predict_proba_many(X[:500]) == pytest.approx(expected, abs=2e-3)


def test_nominal_naive_bayes_matches_scikit_learn():
    random = np.random.default_rng(2)
    y = random.integers(0, 3, 400)
    X = (random.integers(0, 3, (400, 10)) * y[:, None] + random.integers(0, 2, (400, 10))) % 4
    schema = rillet.Schema({f"x{j}": range(4) for j in range(10)}, classes=[0, 1, 2])
    model = rillet.NaiveBayes(schema=schema)
    model.learn_many(X, y)
    expected = CategoricalNB(min_categories=4).fit(X, y).predict_proba(X)
    assert model.predict_proba_many(X) == pytest.approx(expected, abs=2e-4)


def test_a_missing_value_leaves_its_feature_out():
    random = np.random.default_rng(3)
    y = np.arange(2000) % 2
    X = random.normal(y[:, None], 1, (2000, 2))
    model = rillet.NaiveBayes()
    model.learn_many(X, y)
    expected = GaussianNB().fit(X[:, :1], y).predict_proba(X[:50, :1])
    X[:, 1] = np.nan
    assert model.predict_proba_many(X[:50]) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("confidence", [1e-3, 1e-9])
def test_a_tree_splits_when_the_hoeffding_bound_says_so(confidence):
    # In every ten rows, `strong` is wrong twice and `weak` four times.
    y = [0, 1] * 5
    strong, weak = [1, 0, *y[2:]], [1, 0, 1, 0, *y[4:]]
    rows = [{"strong": "ab"[s], "weak": "ab"[w]} for s, w in zip(strong, weak, strict=True)]

    def entropy(p):
        return -p * math.log2(p) - (1 - p) * math.log2(1 - p)

    lead = entropy(0.4) - entropy(0.2)
    rounds = math.ceil(math.log(1 / confidence) / (2 * lead**2) / 10)
    model = rillet.HoeffdingTree(grace_period=10, confidence=confidence, leaf_prediction="majority")
    for _ in range(rounds):
        assert model.predict_proba_one(rows[2]).get(0, 0.5) == pytest.approx(0.5, abs=1e-3)
        model.learn_many(rows, y)
    assert model.predict_proba_one(rows[2])[0] == pytest.approx(0.8, abs=1e-3)


def test_a_forest_recovers_from_a_drift_sooner_than_a_tree():
    X = np.random.default_rng(4).random((32_000, 4))
    y = (X[:, 0] > X[:, 1]) ^ (np.arange(len(X)) >= 30_000)
    tree, forest = (
        np.mean((model.test_then_train(X, y) == y)[-1000:])
        for model in (rillet.HoeffdingTree(budget=None), rillet.AdaptiveRandomForest())
    )
    assert forest > 0.9 > 0.7 > tree


FILES = "electricity.arff.gz", "weather.csv.gz", "insects_gradual_balanced.csv.gz"
# Its accuracy on each, with the defaults of CapyMOA 0.15.1 and 15 trees in a forest.
MOA = {
    "ht": (0.817267, 0.740349, 0.627909),
    "hat": (0.839071, 0.743433, 0.659172),
    "efdt": (0.822608, 0.746627, 0.665963),
    "plastic": (0.81879, 0.738807, 0.68029),
    "arf": (0.896253, 0.791068, 0.778468),
    "srp": (0.892435, 0.793876, 0.790228),
}


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize(
    ("name", "options", "allowance"),
    [
        ("ht", {}, 0.01),
        ("hat", {}, 0.03),
        ("efdt", {}, 0.03),
        ("plastic", {}, 0.03),
        ("arf", {"n_trees": 15}, 0.01),
        ("srp", {"n_trees": 15}, 0.01),
    ],
)
def test_accuracy_is_close_to_moa(data, file, name, options, allowance):
    moa = MOA[name][FILES.index(file)]
    model = LEARNERS[name](budget=None, **options)
    assert rillet.evaluate(model, data(file)).accuracy > moa - allowance


@pytest.mark.parametrize("name", [name for name in LEARNERS if name != "naive-bayes"])
def test_128_kib_are_enough_for_real_streams(data, name):
    weather, insects = (
        rillet.evaluate(LEARNERS[name](), data(f"{file}.csv.gz"))
        for file in ("weather", "insects_gradual_balanced")
    )
    assert weather.accuracy > weather.stream.majority_accuracy
    assert insects.accuracy > 0.5


def test_a_late_split_hands_down_the_true_shares_of_the_classes():
    random = np.random.default_rng(1)
    X = random.integers(2, size=(600_001, 1))
    y = random.random(len(X)) < np.where(X[:, 0], 0.08, 0.02)
    schema = rillet.Schema({"flag": [0, 1]}, classes=[False, True])
    model = rillet.HoeffdingTree(schema=schema, grace_period=600_000, leaf_prediction="majority")
    model.learn_many(X, y)
    assert model.predict_proba_many([[0], [1]])[:, 1] == pytest.approx([0.02, 0.08], abs=0.01)


def test_a_very_rare_class_keeps_its_spread_as_the_others_age():
    random = np.random.default_rng(1)
    y = np.arange(1_000_000) % 50_000 == 1
    model = rillet.NaiveBayes()
    model.learn_many(random.normal(10.0 * y, 1)[:, None], y)
    assert all(model.predict_many([[8.0], [10.0], [12.0]]))

"""The shrub ensemble beside plain formulas, and how it spends a budget."""

from collections import deque

import numpy as np
import pytest
from awkward import accuracy, minimum_bytes, two_blobs
from scipy.special import softmax
from sklearn.tree import DecisionTreeClassifier

import rillet
from rillet import Schema, ShrubEnsemble

CLASSES = 3
LARGE_STEP = 30.0

# The core spreads this much probability over all classes.
DOUBT = 2**-13


def overlapping(rows, features, seed=0, classes=CLASSES):
    random = np.random.default_rng(seed)
    y = random.integers(0, classes, rows)
    return random.normal(y[:, None], 1.5, (rows, features)), y


def project(values):
    """The nearest point of the simplex, found by sorting."""
    ranked = np.sort(values)[::-1]
    shifts = (1 - np.cumsum(ranked)) / np.arange(1, len(values) + 1)
    return np.maximum(values + shifts[ranked + shifts > 0][-1], 0)


def votes_of(trees, X):
    votes = np.zeros((len(trees), len(X), CLASSES))
    for vote, tree in zip(votes, trees, strict=True):
        vote[:, tree.classes_] = tree.predict_proba(X.astype(np.float32), check_input=False)
    return votes


class PlainShrubs:
    """The algorithm in NumPy, on scikit-learn's trees."""

    def __init__(self, n_trees, window, step_size, extra_steps, loss, max_depth):
        self.n_trees, self.step_size, self.extra_steps = n_trees, step_size, extra_steps
        self.loss, self.max_depth = loss, max_depth
        self.rows = deque(maxlen=window)
        self.trees, self.weights = [], np.zeros(0)
        self.pruned = self.sunk = 0

    def predict_proba(self, X):
        return np.tensordot(self.weights, votes_of(self.trees, X), 1)

    def learn(self, x, label, weight):
        self.rows.append((x, label, weight))
        X, y, importance = map(np.array, zip(*self.rows, strict=True))
        trees = [*self.trees, DecisionTreeClassifier(max_depth=self.max_depth)]
        trees[-1].fit(X, y, importance)
        weights, votes = np.append(self.weights, 0), votes_of(trees, X)
        truth, step_size = np.eye(CLASSES)[y], self.step_size or 1 / (len(trees) + 1)
        for _ in range(1 + self.extra_steps):
            output = np.tensordot(weights, votes, 1)
            slopes = 2 * (output - truth) if self.loss == "squared" else softmax(output, 1) - truth
            weights -= step_size * np.average((votes * slopes).mean(2), 1, importance)

        heaviest = np.argsort(weights)[-self.n_trees :]
        projected = project(weights[heaviest])
        stays = projected > 1e-6
        self.trees, self.weights = [trees[i] for i in heaviest[stays]], projected[stays]
        self.pruned += len(trees) - len(heaviest)
        self.sunk += np.sum(projected == 0)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(
    ("n_trees", "window", "step_size", "extra_steps", "loss", "max_depth"),
    [
        (5, 12, None, 5, "cross-entropy", None),
        (4, 40, LARGE_STEP, 0, "cross-entropy", 2),
        (6, 35, 0.5, 2, "squared", 3),
        (3, 9, 2.0, 0, "squared", 1),
    ],
)
def test_steps_pruning_and_projection_match_numpy(
    seed, n_trees, window, step_size, extra_steps, loss, max_depth
):
    options = {"n_trees": n_trees, "window": window, "step_size": step_size}
    options |= {"extra_steps": extra_steps, "loss": loss, "max_depth": max_depth}
    model = ShrubEnsemble(budget=None, schema=Schema(1, classes=range(CLASSES)), **options)
    plain = PlainShrubs(**options)
    # One feature and unequal weights leave no ties for chance to settle.
    X, y = overlapping(90, 1, seed)
    weights = np.random.default_rng(seed).uniform(0.5, 2, len(y))
    probes = np.linspace(-3, 5, 41)[:, None]
    for row in zip(X, y, weights, strict=True):
        model.learn_one(*row)
        plain.learn(*row)
        expected = plain.predict_proba(probes)
        assert model.predict_proba_many(probes) == pytest.approx(expected, abs=2 * DOUBT)
    assert plain.pruned > 0
    # Only large steps are sure to take a weight below 0.
    assert plain.sunk > 0 or step_size != LARGE_STEP


@pytest.mark.parametrize("max_depth", [1, 2, 4, None])
@pytest.mark.parametrize("seed", range(3))
def test_a_shrub_is_scikit_learns_tree_of_the_latest_rows(seed, max_depth):
    X, y = overlapping(400, 5, seed)
    X[:, 3] = X[:, 3].round()
    X[:, 4] = 7
    weights = np.random.default_rng(seed).uniform(0.5, 2, len(y))
    schema = Schema(5, classes=range(CLASSES))
    model = ShrubEnsemble(budget=None, schema=schema, n_trees=1, window=150, max_depth=max_depth)
    model.learn_many(X, y, weights)
    X, y, weights = X[-150:], y[-150:], weights[-150:]
    tree = DecisionTreeClassifier(max_depth=max_depth, random_state=0).fit(X, y, weights)
    assert model.predict_proba_many(X) == pytest.approx(tree.predict_proba(X), abs=2 * DOUBT)


def test_a_missing_value_takes_the_heavier_side_until_it_has_been_seen():
    model = ShrubEnsemble(n_trees=1, window=20, max_depth=1)
    model.learn_many([[1.0], [2.0], [3.0], [4.0]], ["low", "low", "low", "high"])
    assert model.predict_one([np.nan]) == "low"
    model.learn_many([[np.nan]] * 8, ["absent"] * 8)
    assert [model.predict_one([x]) for x in (1.0, 5.0, np.nan)] == ["low", "low", "absent"]


def test_the_seed_settles_ties_between_features():
    def prediction(seed):
        model = ShrubEnsemble(seed=seed, n_trees=1)
        model.learn_many([[0.0, 0.0], [1.0, 1.0]], ["a", "b"])
        return model.predict_one([0.0, 1.0])

    assert {prediction(seed) for seed in range(10)} == {"a", "b"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_trees", 0),
        ("window", 0),
        ("window", 4097),
        ("step_size", 0),
        ("step_size", float("nan")),
        ("extra_steps", -1),
        ("loss", "hinge"),
        ("max_depth", 1.5),
    ],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises(rillet.OptionError, match=name):
        ShrubEnsemble(**{name: value})


def test_unbounded_options_are_capymoas():
    assert ShrubEnsemble(budget=None, schema=Schema(8)).options == {
        "n_trees": 32,
        "window": 32,
        "step_size": None,
        "extra_steps": 5,
        "loss": "cross-entropy",
        "max_depth": None,
    }


def sizes(model):
    return model.options["window"], model.options["n_trees"]


def test_the_window_and_the_trees_follow_the_budget():
    budgets = ("8KiB", "32KiB", "256KiB", "1MiB")
    chosen = [sizes(ShrubEnsemble(budget=budget, schema=Schema(54))) for budget in budgets]
    assert (np.diff(chosen, axis=0) >= 0).all()
    assert chosen[0] < chosen[1] < chosen[2] < chosen[3] == (256, 100)


def test_the_window_and_the_scratch_are_counted():
    features, window = 128, 256
    model = ShrubEnsemble(budget=None, schema=Schema(features), window=window)
    # A float for each value, its place in an order, and the copy of that for fitting.
    assert model.resource_usage().initial_bytes > window * features * (4 + 2 + 2)
    with pytest.raises(rillet.BudgetError, match="lower window"):
        ShrubEnsemble(budget="128KiB", schema=Schema(features), window=window)


def test_given_options_are_never_lowered():
    X, y = two_blobs(3000)
    model = ShrubEnsemble(n_trees=12, window=50)
    model.learn_many(X[:500], y[:500])
    with pytest.raises(rillet.BudgetError, match="lower n_trees or lower window") as refused:
        model.set_budget("2KiB")
    model.set_budget(refused.value.required_bytes)
    assert accuracy(model, X, y) > 0.95
    assert sizes(model) == (50, 12)


def test_a_shrunken_model_predicts_and_grows_back():
    X, y = overlapping(1800, 12)
    model = ShrubEnsemble(budget="1MiB")
    model.learn_many(X[:600], y[:600])
    large, used = sizes(model), model.resource_usage().used_bytes

    model.set_budget("16KiB")
    assert model.resource_usage().used_bytes <= 16384
    assert np.less(sizes(model), large).all()
    assert np.mean(model.predict_many(X[600:]) == y[600:]) > 0.55
    model.learn_many(X[600:1200], y[600:1200])

    before = model.predict_proba_many(X)
    model.set_budget("1MiB")
    assert np.array_equal(model.predict_proba_many(X), before)
    assert sizes(model) == large
    model.learn_many(X[1200:], y[1200:])
    assert model.resource_usage().used_bytes > 0.8 * used


def test_the_least_budget_keeps_a_prediction():
    X, y = two_blobs(600)
    model = ShrubEnsemble(window=40)
    model.learn_many(X, y)
    model.set_budget(minimum_bytes(ShrubEnsemble, schema=Schema(3), window=40))
    assert np.mean(model.predict_many(X) == y) > 0.9


def test_new_classes_shorten_a_chosen_window():
    model = ShrubEnsemble(budget="8KiB")
    model.learn_many(*overlapping(500, 12, classes=2))
    window = model.options["window"]
    model.learn_many(*overlapping(500, 12, classes=30))
    assert model.options["window"] < window
    assert (len(model.classes), model.rows_learned) == (30, 1000)


def test_a_full_model_sheds_once_and_follows_a_drift():
    X, y = overlapping(6000, 12)
    y[3000:] = CLASSES - 1 - y[3000:]
    adapting, frozen = (ShrubEnsemble(budget="8KiB", on_full=name) for name in ("adapt", "freeze"))
    assert accuracy(adapting, X, y, last=2000) > 0.65 > 0.4 > accuracy(frozen, X, y, last=2000)
    assert [event.kind for event in adapting.budget_events] == ["shed"]


def test_an_outlier_in_the_first_row_leaves_no_noise_in_the_window():
    X, y = two_blobs(300)
    clean = accuracy(ShrubEnsemble(window=256), X, y, last=230)
    X[0, 0] = -1e30
    assert accuracy(ShrubEnsemble(window=256), X, y, last=230) > clean - 0.02


def test_a_crowded_model_follows_many_late_classes():
    y = np.repeat(np.arange(40), 200)
    X = np.random.default_rng(0).normal(y[:, None], 0.1)
    assert accuracy(ShrubEnsemble(budget="16KiB"), X, y, last=1600) > 0.7


@pytest.mark.parametrize("seed", range(3))
def test_a_few_wrong_trees_do_not_keep_their_places(seed):
    random = np.random.default_rng(seed)
    y = random.integers(0, 26, 3000)
    X = np.column_stack([random.normal(y, 0.1), random.normal(size=(len(y), 3))])
    assert accuracy(ShrubEnsemble(n_trees=2), X, y, last=1000) > 0.8


def test_a_model_that_froze_without_a_tree_still_predicts():
    options = {"window": 100, "on_full": "freeze", "schema": Schema(2)}
    model = ShrubEnsemble(budget=minimum_bytes(ShrubEnsemble, **options), **options)
    model.learn_one([1.0, 2.0], "a")
    assert model.predict_proba_one([1.0, 2.0]) == {"a": 1}

"""Braid keeps what it was taught. Every score here is of unseen rows, after the last label."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rillet import Braid

budgets = pytest.mark.parametrize("budget", ["8KiB", "128KiB"])


class Clouds:
    """A round cloud of unit variance for each class."""

    def __init__(self, classes, features, apart, seed=0):
        self.random = np.random.default_rng(seed)
        self.places = apart * self.random.normal(size=(classes, features))

    def rows(self, clouds):
        return self.random.normal(self.places[clouds])

    def in_turn(self, each):
        y = np.repeat(np.arange(len(self.places)), each)
        return self.rows(y), y

    def mixed(self, count):
        y = self.random.integers(0, len(self.places), count)
        return self.rows(y), y


def taught(budget, *lessons, seed=1):
    model = Braid(budget=budget, seed=seed)
    for lesson in lessons:
        model.learn_many(*lesson)
    return model


def score(model, X, y):
    return np.mean(model.predict_many(X) == y)


@budgets
@pytest.mark.parametrize(
    ("classes", "each", "features", "apart", "loss"),
    [(40, 8, 8, 3, 0.04), (40, 8, 20, 1.5, 0.04), (5, 1000, 6, 1.5, 0.04), (2, 3000, 2, 1, 0.05)],
)
def test_classes_taught_in_turn_come_near_the_nearest_mean(
    budget, classes, each, features, apart, loss
):
    clouds = Clouds(classes, features, apart)
    (X, y), (unseen, truth) = clouds.in_turn(each), clouds.mixed(2000)
    means = X.reshape(classes, each, features).mean(axis=1)
    nearest = np.linalg.norm(unseen[:, None] - means, axis=2).argmin(axis=1)
    scores = [score(taught(budget, (X, y), seed=seed), unseen, truth) for seed in range(1, 6)]
    assert np.mean(scores) > np.mean(nearest == truth) - loss


@settings(max_examples=25)
@given(
    order=st.permutations(range(6)), size=st.sampled_from([4, 8, 32, 128]), each=st.integers(8, 60)
)
def test_six_distinct_classes_are_all_known_in_any_order(order, size, each):
    clouds = Clouds(6, 4, 0)
    clouds.places = 12.0 * np.r_[np.eye(4), -np.eye(4)[:2]]
    y = np.repeat(order, each)
    assert score(taught(size * 1024, (clouds.rows(y), y)), *clouds.mixed(300)) == 1


def test_iris_under_cross_validation():
    pytest.importorskip("sklearn", reason="scikit-learn is missing")
    from sklearn.datasets import load_iris
    from sklearn.model_selection import cross_val_score

    from rillet.compat import as_sklearn

    assert cross_val_score(as_sklearn(Braid()), *load_iris(return_X_y=True)).mean() >= 0.93


@budgets
@pytest.mark.parametrize("seed", range(3))
def test_classes_taught_in_pairs_are_known_as_if_shuffled(budget, seed):
    clouds = Clouds(8, 6, 2.5, seed)
    y = np.repeat([0, 2, 4, 6], 1000) + clouds.random.integers(0, 2, 4000)
    unseen, shuffled = clouds.mixed(2000), taught(budget, clouds.mixed(4000))
    assert score(taught(budget, (clouds.rows(y), y)), *unseen) > score(shuffled, *unseen) - 0.03


def test_person_after_person_is_known_as_if_shuffled():
    """Each of 12 people has clouds of their own for 7 classes, and shows each twice."""
    clouds = Clouds(84, 12, 1.2)
    order = np.repeat(np.tile(np.arange(84).reshape(12, 7), 2).ravel(), 30)
    (X, mixed), (unseen, truth) = clouds.mixed(len(order)), clouds.mixed(2000)
    shuffled = score(taught("30KiB", (X, mixed % 7)), unseen, truth % 7)
    in_turn = score(taught("30KiB", (clouds.rows(order), order % 7)), unseen, truth % 7)
    assert in_turn > shuffled - 0.02


@pytest.mark.parametrize("first", [True, False])
def test_a_fault_outlasts_300_000_normal_rows_without_false_alarms(first):
    clouds = Clouds(2, 6, 0)
    clouds.places[1, :3] = 5
    y = np.r_[np.zeros(0 if first else 1000, int), np.ones(50, int), np.zeros(300_000, int)]
    model = taught("8KiB", (clouds.rows(y), y))
    assert score(model, clouds.rows(np.ones(500, int)), 1) > 0.95
    normal = model.predict_proba_many(clouds.rows(np.zeros(20_000, int)))[:, model.classes.index(0)]
    assert normal.min() > 0.5
    assert -np.log(normal).mean() < 0.0005


def test_a_smaller_budget_keeps_every_class():
    clouds = Clouds(10, 6, 4)
    model = taught("128KiB", clouds.in_turn(300))
    model.set_budget("4KiB")
    assert score(model, *clouds.mixed(1000)) > 0.95


@budgets
def test_the_latest_label_counts_for_a_row_that_continues_it(budget):
    """Each run of a class wanders about a place of its own, which says nothing of the class."""
    random = np.random.default_rng(0)
    y = np.repeat(np.arange(100) % 3, 60)
    X = np.repeat(random.normal(size=(100, 5)), 60, axis=0) + 0.05 * random.normal(size=(6000, 5))
    model = Braid(budget=budget)
    assert np.mean(model.test_then_train(X, y) == y) > 0.95
    assert np.mean(model.predict_many(random.normal(size=(1000, 5))) == y[-1]) < 0.6


@budgets
def test_classes_that_swap_places_are_followed_and_stay_swapped(budget):
    clouds = Clouds(4, 5, 3)
    model = taught(budget, clouds.mixed(5000))
    X, y = clouds.mixed(1000)
    assert np.mean((model.test_then_train(X, (y + 1) % 4) == (y + 1) % 4)[200:]) > 0.95
    model.learn_many(clouds.rows(np.zeros(200, int)), np.ones(200, int))
    X, y = clouds.mixed(1000)
    assert score(model, X, (y + 1) % 4) > 0.85


@budgets
def test_a_class_whose_rows_get_another_name_gives_way(budget):
    clouds = Clouds(4, 5, 3)
    model = taught(budget, clouds.mixed(5000))
    X, y = clouds.mixed(600)
    model.learn_many(X, np.where(y == 0, 4, y))
    X, y = clouds.mixed(1000)
    assert score(model, X, np.where(y == 0, 4, y)) > 0.95


@budgets
def test_classes_taught_again_elsewhere_move(budget):
    clouds = Clouds(4, 5, 3)
    model = taught(budget, clouds.in_turn(100))
    clouds.places = np.roll(clouds.places, 1, axis=0)
    model.learn_many(*clouds.in_turn(100))
    assert score(model, *clouds.mixed(1000)) > 0.9


@budgets
@pytest.mark.parametrize("seed", range(3))
def test_200_flipped_labels_are_undone_within_500_rows(budget, seed):
    clouds = Clouds(2, 4, 0, seed)
    clouds.places[1, :2] = 3.5

    def rows(count):
        y = (clouds.random.random(count) < 0.05).astype(int)
        return clouds.rows(y), y

    model, (X, y), (unseen, truth) = taught(budget, rows(5000)), rows(200), rows(10_000)
    before = model.predict_many(unseen) == truth
    model.learn_many(X, 1 - y)
    model.learn_many(*rows(500))
    after = model.predict_many(unseen) == truth
    assert after.mean() > before.mean() - 0.005
    assert after[truth == 1].mean() > before[truth == 1].mean() - 0.08


@budgets
@pytest.mark.parametrize("each", [10, 200])
@pytest.mark.parametrize("kind", ["row number", "restarted", "time stamp", "coarse", "jittered"])
def test_a_column_that_only_rises_costs_little(budget, each, kind):
    clouds = Clouds(5, 4, 2.5)
    (X, y), (unseen, truth) = clouds.in_turn(each), clouds.mixed(2000)
    ticks = np.arange(len(y) + len(truth))
    column = {
        "row number": ticks,
        "restarted": np.r_[ticks[: len(y)], ticks[: len(truth)]],
        "time stamp": 1.7e9 + 0.1 * ticks + 3600 * np.minimum(ticks // each, 5),
        "coarse": ticks // (each // 10),
        "jittered": ticks + clouds.random.uniform(0, 1.2, len(ticks)),
    }[kind]
    model = taught(budget, (np.c_[X, column[: len(y)]], y))
    plain = score(taught(budget, (X, y)), unseen, truth)
    assert score(model, np.c_[unseen, column[len(y) :]], truth) > plain - 0.02


def test_a_signal_that_ends_on_a_rise_is_still_heeded():
    wave = np.sin(np.arange(2045) / 20)
    model = taught("8KiB", (wave[:, None], wave > 0))
    assert wave[-1] > wave[-30]
    assert score(model, wave[::7, None], wave[::7] > 0) > 0.97


def test_a_level_that_happens_to_rise_at_first_is_no_clock():
    noise = [0.1, 0.3, 0.4, 0.5, 0.7, 0.9, 0.2, 0.6] + [0.5, 0.2, 0.9, 0.1, 0.7, 0.4, 0.3, 0.6] * 2
    y = np.repeat(range(3), 8)
    model = taught("8KiB", ((100 * y + noise)[:, None], y))
    assert model.predict_many([[0.5], [100.5], [200.5]]).tolist() == [0, 1, 2]

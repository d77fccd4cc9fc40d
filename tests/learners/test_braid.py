"""What Braid claims beyond the promises that every learner keeps."""

import numpy as np
import pytest
from awkward import accuracy, cases, hasty, policies, slacks, two_blobs
from hypothesis import given, settings

import rillet
from rillet import Braid
from rillet.learners.anatomy import describe_model
from rillet.learners.registry import DEFAULT_LEARNER
from rillet.model.model import runner_of


def clusters(rows, features, classes, centres=None, noise=1.0, seed=0):
    """Round clouds, and the accuracy of choosing the nearest true centre."""
    random = np.random.default_rng(seed)
    places = random.normal(size=(centres or classes, features))
    cloud = random.integers(0, len(places), rows)
    X, y = places[cloud] + noise * random.normal(size=(rows, features)), cloud % classes
    nearest = np.argmax(X @ places.T - (places**2).sum(axis=1) / 2, axis=1)
    return X, y, np.mean(nearest % classes == y)


def board(rows):
    """Random labels on a grid of 512 cells, beside three features of noise."""
    X = np.random.default_rng(0).random((rows, 6))
    labels = np.random.default_rng(100).integers(0, 2, (8, 8, 8))
    return X, labels[tuple((8 * X[:, :3]).astype(int).T)]


@pytest.mark.parametrize("no_budget", [None, "none"])
def test_it_is_the_default_and_takes_no_budget_as_8_mib(no_budget):
    assert DEFAULT_LEARNER == "braid"
    model = Braid(budget=no_budget)
    model.learn_many(*two_blobs(100))
    assert model.resource_usage().budget_bytes == 8 * 2**20
    model.set_budget("8KiB")
    model.set_budget(no_budget)
    assert model.resource_usage().budget_bytes == 8 * 2**20


def test_a_large_budget_is_taken_only_as_rows_come():
    model, sizes = Braid(budget="1GiB"), []
    for rows in (100, 7000):
        model.learn_many(*two_blobs(rows, features=40))
        sizes.append(model.resource_usage().used_bytes)
    assert sizes[0] < 2**20 < sizes[1] < 4 * 2**20


@settings(max_examples=20)
@given(case=cases, slack=slacks, on_full=policies)
def test_it_never_runs_full(case, slack, on_full):
    model = hasty(Braid, case, 400 + slack, on_full=on_full)
    model.learn_many(*case.generate())
    assert (model.budget_events, model.frozen, model.rows_refused) == ([], False, 0)
    model.set_budget(runner_of(model).state.engine.least_budget())
    assert model.exhausted_at_row is None


def test_128_features_and_6_classes_fit_in_2_kib():
    X, y, _ = clusters(2000, 128, 6)
    model, order = Braid(budget="2KiB"), np.argsort(y, kind="stable")
    assert accuracy(model, X[order], y[order]) > 0.95
    assert len(model.classes) == 6


@pytest.mark.parametrize(("budget", "loss"), [("16KiB", 0.12), ("128KiB", 0.06)])
def test_100_classes_come_near_the_best_possible(budget, loss):
    X, y, best = clusters(15_000, 12, 100, noise=0.6)
    assert accuracy(Braid(budget=budget), X, y, last=3000) > best - loss


def test_more_classes_than_a_byte_holds():
    X, y, best = clusters(5000, 10, 300, noise=0.2)
    assert accuracy(Braid(), X, y, last=1000) > best - 0.03


@pytest.mark.parametrize("budget", ["32KiB", "1MiB"])
def test_ten_useful_features_are_found_among_1000(budget):
    X, y = two_blobs(4000, features=1000)
    X[:, 0] -= 4 * y
    X[:, 50::100] += 1.3 * y[:, None]
    assert accuracy(Braid(budget=budget), X, y, last=1000) > 0.9


@pytest.mark.parametrize("budget", ["2KiB", "8KiB", "128KiB"])
def test_a_class_of_one_percent_is_found(budget):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(30_000, 5)), random.random(30_000) < 0.01
    X[:, :2] += 3 * y[:, None]
    found = Braid(budget=budget).test_then_train(X, y)[10_000:].astype(bool)
    best = (X[10_000:, :2].sum(axis=1) * 3 - 9) > np.log(99)
    rare = y[10_000:]
    assert found[rare].mean() > best[rare].mean() - 0.08
    assert rare[found].mean() > rare[best].mean() - 0.08


@pytest.mark.parametrize("budget", ["8KiB", "128KiB"])
def test_rows_sorted_by_class_are_kept_and_do_no_lasting_harm(budget):
    X, y, best = clusters(9000, 6, 5, noise=0.7)
    model, order = Braid(budget=budget), np.argsort(y[:6000], kind="stable")
    model.learn_many(X[order], y[order])
    assert np.mean(model.predict_many(X[6000:]) == y[6000:]) > best - 0.04
    assert accuracy(model, X[6000:], y[6000:], last=2000) > best - 0.03


@pytest.mark.parametrize("budget", ["2KiB", "128KiB"])
def test_shuffled_labels_score_no_better_than_the_majority(budget):
    X, _, _ = clusters(20_000, 8, 3)
    y = np.random.default_rng(5).choice(3, len(X), p=[0.6, 0.3, 0.1])
    assert -0.02 < accuracy(Braid(budget=budget), X, y) - np.mean(y == 0) < 0.002


@pytest.mark.parametrize("budget", ["2KiB", "128KiB"])
def test_probabilities_are_near_the_true_ones(budget):
    random = np.random.default_rng(1)
    X = random.normal(size=(12_000, 4))
    odds = np.exp(X @ random.normal(size=(4, 3)))
    truth = odds / odds.sum(axis=1, keepdims=True)
    y = (random.random((len(X), 1)) > truth.cumsum(axis=1)).sum(axis=1)
    model = Braid(budget=budget, schema=rillet.Schema(["x0", "x1", "x2", "x3"], classes=[0, 1, 2]))
    model.learn_many(X[:10_000], y[:10_000])
    assert np.abs(model.predict_proba_many(X[10_000:]) - truth[10_000:]).mean() < 0.04


def test_only_the_ratios_of_weights_matter():
    X, y, _ = clusters(3000, 5, 3)
    plain = Braid().test_then_train(X, y)
    assert np.mean(Braid().test_then_train(X, y, np.full(len(y), 8.0)) == plain) > 0.99
    for weight in (1e-9, 1e9):
        weighted = Braid().test_then_train(X, y, np.full(len(y), weight))
        assert np.mean(weighted == y) > np.mean(plain == y) - 0.01


@pytest.mark.parametrize("budget", ["4KiB", "128KiB"])
def test_light_rows_with_wrong_labels_are_outweighed(budget):
    X, _ = board(12_000)
    y = (X[:, 0] > 0.5) ^ (X[:, 1] > 0.5)
    wrong = np.random.default_rng(1).random(len(y)) < 0.7
    model = Braid(budget=budget)
    model.learn_many(X[:10_000], (y ^ wrong)[:10_000], np.where(wrong, 0.01, 1)[:10_000])
    assert np.mean(model.predict_many(X[10_000:]) == y[10_000:]) > 0.93


def test_weights_can_balance_a_rare_class():
    random = np.random.default_rng(2)
    X, y = random.normal(size=(30_000, 3)), random.random(30_000) < 0.03
    X[:, 0] += 2 * y
    found = Braid().test_then_train(X, y, np.where(y, 97 / 3, 1))[10_000:].astype(bool)
    # The best rule for equal classes finds 84% of each.
    assert found[y[10_000:]].mean() > 0.74
    assert (~found[~y[10_000:]]).mean() > 0.8


def test_more_budget_buys_accuracy_on_a_long_steady_stream():
    X, y = board(70_000)
    small, usual, large = (
        accuracy(Braid(budget=budget), X, y, last=10_000) for budget in ("8KiB", "128KiB", "1MiB")
    )
    assert small + 0.05 < usual < large - 0.03


def test_a_concept_that_returns_is_remembered():
    def comeback(concepts, first_seed):
        model = Braid(budget="1MiB")
        for seed, concept in enumerate(concepts, first_seed):
            X = np.random.default_rng(seed).random((10_000, 4))
            y = (X @ np.eye(4)[concept] * 12).astype(int) % 2 ^ (X[:, 3] > 0.5)
            hits = model.test_then_train(X, y) == y
        return hits[:1000].mean()

    known, new = ([comeback(cs, seed) for seed in (0, 3, 6)] for cs in ([0, 1, 0], [2, 1, 0]))
    assert np.mean(known) > np.mean(new) + 0.1
    assert min(known) > 0.85


def test_a_new_budget_keeps_what_it_can():
    X, y, _ = clusters(9000, 8, 4, centres=12, noise=0.6)
    model = Braid(budget="128KiB")
    model.learn_many(X[:8000], y[:8000])

    def score():
        return np.mean(model.predict_many(X[8000:]) == y[8000:])

    before = score()
    for budget, loss in (("32KiB", 0.01), ("8KiB", 0.03), ("1MiB", 0.03)):
        model.set_budget(budget)
        model.learn_one(X[0], y[0])
        assert score() > before - loss
    assert model.resource_usage().used_bytes > 128 * 1024


def test_a_late_class_keeps_what_was_learned():
    X, y, _ = clusters(5000, 8, 2, centres=8, noise=0.6)
    model = Braid(budget="8KiB")
    model.learn_many(X[:4000], y[:4000])
    before = np.mean(model.predict_many(X[4000:]) == y[4000:])
    model.learn_many(X[:5] + 9, [2, 3, 4, 5, 6])
    assert np.mean(model.predict_many(X[4000:]) == y[4000:]) > before - 0.02


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("budget", ["8KiB", "128KiB"])
def test_a_late_class_leaves_a_noisy_linear_concept_alone(classes, budget):
    random = np.random.default_rng(0)
    X = random.normal(size=(7000, 20))
    y = (X @ random.normal(size=(20, classes)) + random.gumbel(size=(7000, classes))).argmax(1)
    model = Braid(budget=budget)
    model.learn_many(X[:6000], y[:6000])
    before = model.predict_many(X[6000:])
    model.learn_one(X[0], 99)
    assert np.mean(model.predict_many(X[6000:]) == before) > 0.95


@pytest.mark.parametrize(("rows", "weight", "after"), [(6, 1, 0), (30, 1, 200), (3000, 1e-3, 0)])
def test_a_burst_of_bad_labels_does_not_wipe_what_was_learned(rows, weight, after):
    X, y, _ = clusters(15_000, 6, 2, centres=200, noise=0.15)
    model = Braid()
    model.learn_many(X[:10_000], y[:10_000])
    before = np.mean(model.predict_many(X[-1000:]) == y[-1000:])
    model.learn_many(X[:rows], 1 - y[:rows], np.full(rows, weight))
    model.learn_many(X[10_000 : 10_001 + after], y[10_000 : 10_001 + after])
    assert np.mean(model.predict_many(X[-1000:]) == y[-1000:]) > before - 0.02


@pytest.mark.parametrize("budget", ["2KiB", "128KiB"])
def test_skewed_columns_are_learned_as_well_as_their_logarithms(budget):
    Z = np.random.default_rng(0).normal(size=(10_000, 4))
    y = Z[:, 0] + Z[:, 1] > -0.5
    plain, skewed = (accuracy(Braid(budget=budget), X, y, last=5000) for X in (Z, np.exp(4 * Z)))
    assert skewed > plain - 0.025


def test_small_and_large_codes_in_one_column_are_told_apart():
    ports = np.random.default_rng(0).choice([22, 25, 53, 80, 443, 8080, 50_000, 60_000], (8000, 1))
    assert accuracy(Braid(budget="8KiB"), ports, np.isin(ports[:, 0], [22, 53, 443]), 4000) > 0.97


@pytest.mark.parametrize("apart", [100, 100_000])
@pytest.mark.parametrize("budget", ["2KiB", "128KiB"])
def test_states_that_come_in_runs_and_lie_far_apart_are_all_known(budget, apart):
    random = np.random.default_rng(0)
    places = apart * random.normal(size=(4, 6))
    y = np.r_[np.arange(6000) // 300 % 4, random.integers(0, 4, 500)]
    X = random.normal(places[y])
    model = Braid(budget=budget)
    model.learn_many(X[:6000], y[:6000])
    assert np.mean(model.predict_many(X[6000:]) == y[6000:]) > 0.99


def test_more_categories_than_a_byte_holds():
    random = np.random.default_rng(0)
    X, labels = random.integers(0, 500, (12_000, 1)), random.integers(0, 2, 500)
    model = Braid(schema=rillet.Schema(1, nominal=["x0"]))
    assert accuracy(model, X, labels[X[:, 0]], last=2000) > 0.98


def test_more_budget_costs_little_on_sparse_wide_rows():
    random = np.random.default_rng(0)
    X = (random.random((8000, 300)) < 0.02) * random.exponential(size=(8000, 300))
    y = X @ random.normal(size=300) > 0
    scores = [accuracy(Braid(budget=size * 1024), X, y, last=4000) for size in (8, 16, 32)]
    assert min(scores) > scores[0] - 0.02


def test_a_lone_outlier_counts_as_missing():
    model = Braid()
    model.learn_many(*two_blobs(1000))
    shares = model.predict_proba_many([[value, 0, 0] for value in (np.nan, 1e9, -np.inf, 1e300)])
    assert (shares == shares[0]).all()


def test_a_cap_on_the_work_leaves_out_the_dear_parts():
    X, y = two_blobs(2000, features=10)
    capped, free = Braid(max_work=1500), Braid()
    assert accuracy(capped, X, y) > accuracy(free, X, y) - 0.01
    few, all_parts = (describe_model(model)["parts"] for model in (capped, free))
    assert few["groves"] == 0 < few["additive"]
    assert all_parts["store"] > 10 * few["store"] > 0 < all_parts["groves"]


@pytest.mark.parametrize("value", [0, -1, 1.5, "many"])
def test_a_bad_cap_is_named(value):
    with pytest.raises(rillet.RilletError, match="max_work"):
        Braid(max_work=value)


@pytest.mark.parametrize(("features", "budget"), [(6, "8KiB"), (6, "128KiB"), (400, "128KiB")])
def test_a_calm_mix_of_easy_classes_does_not_hide_an_absent_one(features, budget):
    random = np.random.default_rng(0)
    places = np.zeros((3, features))
    places[1, 0::3] = places[2, 1::3] = 20 / np.sqrt(features)
    y = np.r_[random.integers(3, size=300), random.integers(2, size=5000)]
    model = Braid(budget=budget)
    model.learn_many(random.normal(places[y]), y)
    truth = np.arange(600) % 3
    hits = model.predict_many(random.normal(places[truth])) == truth
    assert hits[truth == 2].mean() > 0.9
    assert hits.mean() > 0.95

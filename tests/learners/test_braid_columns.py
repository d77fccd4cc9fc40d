"""One byte for each value loses nothing that an ordinary column means."""

import numpy as np
import pytest
from awkward import accuracy

from rillet import Braid

ROWS = 3000


def with_sentinel(random, share, sentinel):
    t = np.where(random.random(ROWS) < share, sentinel, random.normal(20, 2, ROWS))
    return t, (t > 20) & (t != sentinel)


def mixture(random, first, second, rest):
    which = random.choice(3, ROWS, p=[0.25, 0.25, 0.5])
    return np.choose(which, [first, second, rest]), which == 0


def codes(random, values):
    which = random.integers(0, len(values), ROWS)
    return np.array(values)[which], which % 2


COLUMNS = {
    "a fifth are -9999": lambda random: with_sentinel(random, 0.2, -9999),
    "most are -9999": lambda random: with_sentinel(random, 0.6, -9999),
    "a third are 1e20": lambda random: with_sentinel(random, 0.3, 1e20),
    "ports": lambda random: mixture(random, 22, 25, random.integers(1024, 65_536, ROWS)),
    "zero or 0.01": lambda random: mixture(random, 0, 0.01, random.uniform(0, 1e4, ROWS)),
    "zero or tiny": lambda random: mixture(
        random, 0, random.uniform(0, 0.01, ROWS), random.lognormal(5, 3, ROWS)
    ),
    "five codes": lambda random: codes(random, [-7, 2, 3, 90, 40_000]),
    "long codes": lambda random: codes(random, [5, 100_001, 100_002, 100_003, 9_000_000]),
}


@pytest.mark.parametrize("budget", ["8KiB", "128KiB"])
@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("noise", [1, 8])
def test_a_column_keeps_its_meaning(kind, budget, noise):
    random = np.random.default_rng(0)
    x, y = COLUMNS[kind](random)
    X, model = np.c_[x, random.normal(size=(ROWS, noise))], Braid(budget=budget)
    assert accuracy(model, X[:2500], y[:2500]) > 0.95
    assert np.mean(model.predict_many(X[2500:]) == y[2500:]) > 0.97


@pytest.mark.parametrize("budget", ["8KiB", "128KiB"])
@pytest.mark.parametrize(
    "levels", [10 * np.arange(40), -(10.0 ** np.arange(1, 9)), [0, 20, 1e4, 1e7, -1e5, 40]]
)
def test_stored_rows_survive_each_new_level(budget, levels):
    random, levels = np.random.default_rng(0), np.array(levels)
    y, truth = np.repeat(np.arange(len(levels)), 12), random.integers(0, len(levels), 1000)
    model = Braid(budget=budget)
    model.learn_many(random.normal(levels[y])[:, None], y)
    assert np.mean(model.predict_many(random.normal(levels[truth])[:, None]) == truth) > 0.95


def test_a_budget_too_small_for_quantiles_keeps_the_order_of_values():
    random = np.random.default_rng(0)
    X = random.lognormal(sigma=3, size=(3000, 20))
    y, model = X[:, 0] > 1, Braid()
    model.learn_many(X[:2000], y[:2000])
    model.set_budget("3KiB")
    model.learn_many(X[2000:2500], y[2000:2500])
    assert np.mean(model.predict_many(X[2500:]) == y[2500:]) > 0.9

"""A lesson reuses the search of its row's prediction, and learns the same bytes as without."""

import numpy as np
import pytest

import rillet


def lesson(model, x, random):
    if isinstance(model, rillet.AnomalyDetector):
        return ()
    noisy = x["a"] + x["b"] + random.normal(0, 0.3)
    if isinstance(model, rillet.BraidRegressor):
        return (noisy,)
    return (int(noisy > 0) if random.random() < 0.99 else int(random.integers(2, 12)),)


@pytest.mark.parametrize("budget", [4096, 65_536])
@pytest.mark.parametrize("learner", [rillet.Braid, rillet.BraidRegressor, rillet.AnomalyDetector])
def test_no_prediction_changes_what_is_learned(learner, budget):
    asked, unasked, random = (
        learner(budget=budget),
        learner(budget=budget),
        np.random.default_rng(0),
    )
    for row in range(2500):
        x = {"a": random.normal(), "b": random.normal(), "c": f"c{random.integers(row // 50 + 2)}"}
        y, between = lesson(asked, x, random), random.integers(12)
        asked.predict_one(x)
        for model in (asked, unasked) if row else ():
            if between == 0:
                x["a"] = 3.0
            elif between == 1:
                model.learn_one(x, *y)
            elif between == 2 and row % 20 == 0:
                model.set_budget(budget * 3 // 4)
                model.set_budget(budget)
            elif between == 3:
                model.learn_many([x | {"b": 0.5}], *([each] for each in y))
            elif between == 4:
                asked.predict_one(x | {"b": -2.0})
        asked.learn_one(x, *y)
        unasked.learn_one(x, *y)
    assert asked.state_bytes() == unasked.state_bytes()


@pytest.mark.parametrize("budget", [2048, 8192])
def test_nor_does_one_whose_class_makes_the_store_give_way(budget):
    y = np.arange(4000) // 1000
    X = np.random.default_rng(0).normal(size=(4000, 4)) + y[:, None]
    asked, unasked = rillet.Braid(budget=budget), rillet.Braid(budget=budget)
    for x, label in zip(X, y, strict=True):
        asked.predict_one(x)
        asked.learn_one(x, label)
    unasked.learn_many(X, y)
    assert asked.state_bytes() == unasked.state_bytes()

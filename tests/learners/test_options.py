import pytest
from awkward import two_blobs

import rillet
from rillet import AdaptiveRandomForest, Schema


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("on_full", "stop"),
        ("seed", -1),
        ("schema", ["x"]),
        ("n_trees", 0),
        ("n_trees", 2.5),
        ("max_features", 1.5),
        ("lambda_param", float("nan")),
        ("grace_period", True),
        ("confidence", 1),
        ("leaf_prediction", "best"),
    ],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises(rillet.OptionError, match=name):
        AdaptiveRandomForest(**{name: value})


def test_the_number_of_trees_follows_the_budget():
    counts = [
        AdaptiveRandomForest(budget=budget, schema=Schema(8)).options["n_trees"]
        for budget in ("8KiB", "32KiB", "128KiB", "1MiB", None)
    ]
    assert counts == sorted(set(counts))
    assert counts[-1] == 100


def test_a_new_budget_chooses_the_number_again():
    model = AdaptiveRandomForest(budget="32KiB")
    model.learn_many(*two_blobs(5000))
    at_first = model.options["n_trees"]
    model.set_budget("256KiB")
    assert model.options["n_trees"] > at_first
    model.set_budget("4KiB")
    assert model.options["n_trees"] < at_first


def test_a_given_number_of_trees_is_never_lowered():
    model = AdaptiveRandomForest(n_trees=12)
    model.learn_many(*two_blobs(5000))
    with pytest.raises(rillet.BudgetError, match="lower n_trees") as refused:
        model.set_budget("2KiB")
    model.set_budget(refused.value.required_bytes)
    model.learn_many(*two_blobs(2000))
    assert model.options["n_trees"] == 12


def test_the_seed_decides_the_forest():
    images = []
    for seed in (1, 1, 2):
        model = AdaptiveRandomForest(seed=seed)
        model.learn_many(*two_blobs(100))
        images.append(model.state_bytes())
    assert images[0] == images[1] != images[2]

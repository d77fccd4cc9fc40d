"""How a model takes rows, labels and weights."""

import numpy as np
import pandas as pd
import pytest
from awkward import two_blobs

import rillet
from rillet import HoeffdingTree, NaiveBayes, Schema
from rillet._native.core import category_bucket


def test_labels_match_by_canonical_text_and_come_back_as_first_seen():
    model = NaiveBayes()
    for label in (1.0, 1, "1", np.int64(1), "b"):
        model.learn_one({"x": 0}, label)
    assert [(type(label), label) for label in model.classes] == [(float, 1.0), (str, "b")]


def test_names_match_in_any_order_and_nest():
    flat, nested = NaiveBayes(), NaiveBayes()
    flat.learn_one({"a": 1, "w.s": 2}, 0)
    flat.learn_one({"a": 3, "w.s": 4}, 1)
    nested.learn_one({"a": 1, "w": {"s": 2}}, 0)
    nested.learn_many(pd.DataFrame({"w.s": [4], "a": [3]}), [1])
    assert flat.state_bytes() == nested.state_bytes()


@pytest.mark.parametrize("batched", [False, True])
def test_the_first_learned_row_fixes_the_features(batched):
    rows = [{"z": 9}, {"b": 1, "a": 2}, {"a": 3, "c": 4}, {"d": 5}]
    arguments = rows, [0, 0, 1, 1], [0, 1, 1, 1]
    model = NaiveBayes()

    def learn():
        if batched:
            return model.learn_many(iter(rows), *arguments[1:])
        return list(map(model.learn_one, *arguments))

    with pytest.warns(rillet.RilletWarning, match="spare_features") as caught:
        learn()
    assert len(caught) == 1
    assert [feature.name for feature in model.schema.features] == ["b", "a"]
    assert model.rows_learned == 3


def test_a_new_name_takes_a_spare_slot():
    X, y = two_blobs(2000)
    rows = [{"old": old} | ({"new": new} if i > 500 else {}) for i, (new, old, _) in enumerate(X)]
    single, batched = (NaiveBayes(schema=Schema(["old"], spare_features=1)) for _ in range(2))
    list(map(single.learn_one, rows, y))
    batched.learn_many(rows, y)
    assert single.state_bytes() == batched.state_bytes()
    assert batched.predict_many([{"new": 0}, {"new": 4}]).tolist() == [0, 1]


def test_a_closed_class_list_refuses_other_classes():
    model = HoeffdingTree(schema=Schema(["x"], classes=["b", "a"]))
    model.learn_many([[1], [2], [3]], ["a", "other", "b"])
    model.learn_one([4], "other")
    assert (model.classes, model.rows_learned, model.rows_refused) == (["b", "a"], 2, 2)


def test_a_hashed_column_learns_without_names():
    model = NaiveBayes(schema=Schema(["w"], hashed=["w"]))
    model.learn_many([{"w": "ham"}, {"w": "spam"}] * 20, [0, 1] * 20)
    assert model.predict_many([{"w": "spam"}, {"w": "ham"}]).tolist() == [1, 0]
    assert model.resource_usage().metadata_bytes == len("w" + "0" + "1")


@pytest.mark.parametrize(
    ("text", "fnv1a"), [(b"", 0x811C9DC5), (b"a", 0xE40C292C), (b"foobar", 0xBF9CF968)]
)
def test_buckets_follow_the_published_hash(text, fnv1a):
    assert category_bucket(text) == fnv1a % 128


def test_a_heavy_row_outweighs_light_ones():
    model = HoeffdingTree(leaf_prediction="majority")
    model.learn_many([[0]] * 4, list("aaab"), [1, 1, 1, 9])
    assert model.predict_proba_one([0]) == pytest.approx({"a": 0.25, "b": 0.75}, abs=1e-3)


@pytest.mark.parametrize(
    ("row", "message"),
    [([1.0], "1 values, but the model has 2"), (np.ones((1, 2)), "_many"), ({"x0": "a"}, "'x0'")],
)
def test_a_bad_row_is_explained(row, message):
    with pytest.raises(rillet.StreamError, match=message):
        NaiveBayes(schema=Schema(2)).learn_one(row, 0)


@pytest.mark.parametrize("seed", range(8))
def test_a_leaf_that_drew_useless_features_draws_again(seed):
    X = np.zeros((3000, 4))
    X[:, 0] = np.random.default_rng(0).normal(size=3000)
    forest = rillet.AdaptiveRandomForest(n_trees=1, max_features=1, seed=seed)
    assert np.mean(forest.test_then_train(X, X[:, 0] > 0)[-500:] == (X[-500:, 0] > 0)) > 0.9


def test_an_array_at_an_odd_address_is_learned_like_any_other():
    X, y = np.arange(20.0).reshape(10, 2), [0, 1] * 5
    models = rillet.NaiveBayes(), rillet.NaiveBayes()
    models[0].learn_many(X, y)
    models[1].learn_many(np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(10, 2), y)
    assert models[0].state_bytes() == models[1].state_bytes()

"""Labels and categories of every type, through files, pickles and copies."""

import copy
import enum
import pickle
from collections import namedtuple
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from modelfiles import facts

import rillet


class Colour(enum.Enum):
    RED = object()


class Level(enum.IntEnum):
    HIGH = 3


class Mode(enum.StrEnum):
    IDLE = "idle"


class Custom:
    pass


Point = namedtuple("Point", "x y")

HELD = [
    *(True, -7, 2**53 + 1, 10**900, 1.0, 0.1, 1e300, float("inf"), -float("inf")),
    *(" padded ", "é\U0001f600", '\0\n"\\\x1b', "\ud83d\ude00", "NaN", b"\xff\0"),
    *(date(2024, 2, 29), datetime(2024, 1, 1, 5, 6, 7, 8), datetime(2024, 1, 1, tzinfo=UTC)),
    *(Decimal("1.50"), (), (1, ("a", None), b"b", 2.0)),
]
NOT_HELD = [
    *(Custom(), (Custom(),), Point(1, 2), frozenset([1]), 2j, Fraction(1, 3), UUID(int=5)),
    *(pd.Timestamp("2024-01-01"), time(12, 30), timedelta(-1, 2, 3), np.timedelta64(5, "ns")),
    *(np.datetime64("2024-01-01T00:00:00.000000001"), Colour.RED, Level.HIGH, Mode.IDLE),
]


def trained(label, declared=False):
    schema = rillet.Schema({"c": [label, "other"]}, classes=[label, "other"]) if declared else None
    model = rillet.NaiveBayes(schema=schema or rillet.Schema({"c": "nominal"}))
    for value in [label, "other"] * 3:
        model.learn_one({"c": value}, value)
    return model


def assert_same_rows_match(model, loaded, label):
    for each in (model, loaded):
        each.learn_one({"c": label}, label)
    assert loaded.state_bytes() == model.state_bytes()


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("label", HELD, ids=lambda label: ascii(label)[:20])
def test_a_label_comes_back_as_first_seen(path, label, declared):
    model = trained(label, declared)
    model.save(path)
    loaded = rillet.load(path)
    predicted = loaded.predict_one({"c": label})
    assert (type(predicted), repr(predicted)) == (type(label), repr(label))
    assert facts(loaded) == facts(model)
    assert_same_rows_match(model, loaded, label)


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("label", NOT_HELD, ids=lambda label: type(label).__name__)
def test_another_type_is_saved_with_a_warning_and_still_matches(path, label, declared):
    model = trained(label, declared)
    with pytest.warns(rillet.RilletWarning, match=f"{type(label).__name__}.*pickle") as caught:
        model.save(path)
    assert [each.filename for each in caught] == [__file__]
    loaded = rillet.load(path)
    loaded.learn_one({"c": loaded.classes[0]}, loaded.classes[0])
    model.learn_one({"c": label}, label)
    assert_same_rows_match(model, loaded, label)


NEW_REPR = repr(np.int64(1)) != "1"


@pytest.mark.skipif(not NEW_REPR, reason="NumPy 1 shows its scalars as plain values")
@pytest.mark.parametrize("label", [(np.int64(1), "a"), ("a", (2.5, np.int64(1)))])
def test_the_item_that_a_tuple_cannot_hold_is_named(path, label):
    model = trained(label)
    with pytest.warns(rillet.RilletWarning, match="the type int64 in a tuple, so"):
        model.save(path)
    assert_same_rows_match(model, rillet.load(path), label)


def test_numpy_items_are_converted_if_the_tuple_keeps_its_text(path):
    label = (np.int64(1), "a")
    with np.printoptions(legacy="1.21"):
        model = trained(label)
        model.save(path)
        loaded = rillet.load(path)
        assert loaded.classes[0] == (1, "a")
        assert_same_rows_match(model, loaded, label)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy])
@pytest.mark.parametrize("label", NOT_HELD, ids=lambda label: type(label).__name__)
def test_a_copy_keeps_any_label(clone, label):
    model = trained(label)
    assert clone(model).predict_one({"c": label}) is label
    assert_same_rows_match(model, clone(model), label)


@pytest.mark.parametrize("label", [frozenset([1]), 2j, pd.Timestamp("2024-01-01"), object()])
def test_a_pickle_keeps_any_label(label):
    model = trained(label)
    loaded = pickle.loads(pickle.dumps(model))
    assert type(loaded.predict_one({"c": label})) is type(label)
    assert_same_rows_match(model, loaded, label)

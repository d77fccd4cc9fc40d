"""The compiled way to read a row gives what the full rules give, or stands aside."""

import math
from types import MappingProxyType

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rillet
from rillet._native.core import known_code
from rillet.model.vocabulary import Vocabulary
from rillet.rows.cells import canonical

pytestmark = pytest.mark.filterwarnings("ignore::rillet.RilletWarning")

SCHEMA = rillet.Schema(
    {"a": "numeric", "b": ["x", 0, 1, 2.5, 2000], "c": "hashed"}, spare_features=1
)


class Renamed(str):
    def __str__(self):
        return "other"


values = st.sampled_from(
    [
        *(None, math.nan, math.inf, -0.0, 0, 1, 1.0, 2.5, True, False, 2000, 2**70, 10**400),
        *("x", " x", "1", "1.0", "TRUE", "2.50", "", "new", np.float64(1), np.float32(2.5)),
    ]
)
rows = st.dictionaries(st.sampled_from([*"abcd", Renamed("a")]), values)


def outcome(coding, row):
    names = []
    try:
        numbers = coding.encode_row(row, names)
    except rillet.StreamError as error:
        return str(error)
    for table, key, value in names:
        table[key] = value
    return [repr(float(number)) for number in numbers]


@given(st.lists(rows, max_size=12))
def test_dicts_read_as_any_other_mapping_does(stream):
    quick, full = Vocabulary(SCHEMA), Vocabulary(SCHEMA)
    for row in stream:
        assert outcome(quick, row) == outcome(full, MappingProxyType(row))


@given(st.lists(st.tuples(values, values, values), max_size=6))
def test_sequences_read_as_their_named_values_do(stream):
    quick, full = Vocabulary(SCHEMA), Vocabulary(SCHEMA)
    for row in stream:
        named = MappingProxyType(dict(zip("abc", row, strict=True)))
        assert outcome(quick, row) == outcome(full, named)


@given(st.lists(st.tuples(rows, values, st.sampled_from([0.0, 0.5, 1.0])), max_size=12))
def test_a_model_learns_dicts_as_it_does_any_other_mapping(stream):
    def history(wrap):
        model, seen = rillet.HoeffdingTree(schema=SCHEMA), []
        for x, y, weight in stream:
            try:
                seen.append(model.predict_one(wrap(x)))
                model.learn_one(wrap(x), y, weight)
            except rillet.StreamError as error:
                seen.append(str(error))
        return seen, model.classes, model.state_bytes()

    assert history(dict) == history(MappingProxyType)


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.longdouble, np.int8, np.bool_, object])
def test_arrays_of_any_kind(kind):
    coding = Vocabulary(rillet.Schema({"a": "numeric", "b": [1, 0]}))
    assert coding.encode_row(np.array([1, 0], kind), []) == [1, 1]


@given(values)
def test_a_known_code_is_that_of_the_canonical_text(value):
    codes = {"x": 0, "0": 1, "1": 2, "2.5": 3}
    assert known_code(codes, value) in (None, codes.get(canonical(value)))
